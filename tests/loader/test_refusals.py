"""Files that cannot be loaded are refused with the reason."""

import contextlib
import random

import pytest

from engine.errors import CodeObjectError
from engine.loader import compile_hip, hip_to_assembly, load_code_object
from tests.loader.containers import SOURCE, bundle, compressed, host_library, relocatable


@pytest.fixture(scope="module")
def files(linked, tmp_path_factory):
    plain = bundle({"gfx942": linked})
    return {
        "linked": linked,
        "relocatable": relocatable(hip_to_assembly(SOURCE, "gfx942")),
        "bundle": plain,
        "zlib": compressed(plain, 2, "zlib"),
        "zstd": compressed(plain, 3, "zstd"),
        "library": host_library(tmp_path_factory.mktemp("library"), [plain]).read_bytes(),
    }


KINDS = ["linked", "relocatable", "bundle", "zlib", "zstd", "library"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_cut_short_anywhere_is_refused(files, kind):
    data = files[kind]
    for length in [*range(70), *range(70, len(data), 97), len(data) - 1]:
        with pytest.raises(CodeObjectError, match="truncated"):
            load_code_object(data[:length], "gfx942")


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_file_is_refused_or_loads_consistently(files, kind):
    source = random.Random(kind)
    positions = [position for position, byte in enumerate(files[kind]) if byte]
    refusals = attempts = 40 if kind == "relocatable" else 150
    for _ in range(attempts):
        damaged = bytearray(files[kind])
        for position in source.choices(positions, k=source.choice([1, 2, 8])):
            damaged[position - source.randrange(4)] = source.choice([0, 255, source.randrange(256)])
        with contextlib.suppress(CodeObjectError):
            code = load_code_object(damaged, "gfx942")
            refusals -= 1
            assert code.text[1] <= len(code.image(1 << 40)) <= code.image_bytes
            assert all(code.text[0] <= each.entry < code.text[1] for each in code.kernels.values())
    assert refusals > attempts // 10


def test_a_wrong_target_is_named(tmp_path):
    code = compile_hip(SOURCE, "gfx90a")
    (tmp_path / "old.s").write_text(hip_to_assembly(SOURCE, "gfx90a"))
    for file in (code, bundle({"gfx90a": code}), tmp_path / "old.s"):
        with pytest.raises(CodeObjectError, match="built for gfx90a, but the GPU is gfx942"):
            load_code_object(file, "gfx942")


def test_newer_formats_are_refused(linked, files):
    with pytest.raises(CodeObjectError, match="version 7 is not supported"):
        load_code_object(linked[:8] + b"\5" + linked[9:])
    with pytest.raises(CodeObjectError, match="version 4 is not supported"):
        load_code_object(b"CCOB\4" + files["zstd"][5:])


def test_a_program_without_gpu_code(tmp_path):
    with pytest.raises(CodeObjectError, match=r"libapp\.so: .* has no GPU code"):
        load_code_object(host_library(tmp_path, []))


def test_a_missing_file(tmp_path):
    with pytest.raises(CodeObjectError, match=r"gone\.hsaco: .*No such file"):
        load_code_object(tmp_path / "gone.hsaco")


def test_an_object_that_needs_a_function_from_elsewhere():
    source = "__device__ int other(); __global__ void k(int* x) { *x = other(); }"
    with pytest.raises(CodeObjectError, match=r"undefined .*other\(\)"):
        load_code_object(relocatable(hip_to_assembly(source, "gfx942")))
