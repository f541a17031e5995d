"""Compiler errors, the choice of compiler, and the cache."""

import subprocess

import pytest

from engine.errors import CompileError
from engine.loader import assemble, compile_hip, load_code_object
from engine.loader.toolchain import COMPILER_VARIABLE, zig

SIZED = '#include "size.h"\n__device__ char data[SIZE];'
EMPTY_KERNEL = "__attribute__((global)) void k() {}"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WAVESWEEP_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def size_of_data(path, options=()):
    return load_code_object(path, options=options).variable("data")[1]


def test_errors_show_the_users_file_and_line(tmp_path):
    path = tmp_path / "mine.hip"
    path.write_text("#include <hip/hip_runtime.h>\n\n__global__ void k(int* x) { *x = 1 }")
    with pytest.raises(CompileError, match=r"mine\.hip:3:\d+: error: expected ';'"):
        load_code_object(path)
    with pytest.raises(CompileError, match=r"mine\.s:2:\d+: error: invalid instruction"):
        assemble("s_nop 0\nv_nonsense v0", "gfx942", filename="mine.s")


def test_a_function_that_is_never_defined_is_named():
    with pytest.raises(CompileError, match=r"undefined .*helper\(\)"):
        compile_hip("__device__ void helper(); __global__ void k() { helper(); }", "gfx942")


def test_a_second_compilation_starts_no_process(monkeypatch):
    first = compile_hip(EMPTY_KERNEL, "gfx942")
    monkeypatch.delattr(subprocess, "run")
    assert compile_hip(EMPTY_KERNEL, "gfx942") == first


def test_editing_an_included_file_compiles_again(tmp_path):
    folder = tmp_path / 'my "best" kernels é'
    folder.mkdir()
    (folder / "k.hip").write_text(SIZED)
    for size in (3, 5):
        (folder / "size.h").write_text(f"#define SIZE {size}")
        assert size_of_data(folder / "k.hip") == size


def test_options_and_the_folder_that_they_refer_to_count(tmp_path, monkeypatch):
    (tmp_path / "k.hip").write_text(SIZED)
    for size in (3, 5):
        (tmp_path / f"{size}/headers").mkdir(parents=True)
        (tmp_path / f"{size}/headers/size.h").write_text(f"#define SIZE ({size} * FACTOR)")
        monkeypatch.chdir(tmp_path / f"{size}")
        for factor in (1, 2):
            options = ["-Iheaders", f"-DFACTOR={factor}"]
            assert size_of_data(tmp_path / "k.hip", options) == size * factor


def test_a_damaged_cache_entry_is_replaced(cache):
    first = compile_hip(EMPTY_KERNEL, "gfx942")
    (entry,) = cache.glob("kernels*/*")
    for damaged in (b"", entry.read_bytes().replace(b"ELF", b"elf")):
        entry.write_bytes(damaged)
        assert compile_hip(EMPTY_KERNEL, "gfx942") == first


@pytest.mark.parametrize(("name", "own_flags"), [("clang", ""), ("hipcc", "-nogpulib -nogpuinc")])
def test_the_setting_picks_another_compiler(tmp_path, monkeypatch, name, own_flags):
    source = """
    __attribute__((device)) char data[SIZE];
    #ifdef __WS_DEVICE
    __device__ int has_our_headers;
    #endif"""
    compiler = tmp_path / name
    compiler.write_text(f'#!/bin/sh\nexec "{zig()}" clang {own_flags} -DSIZE=7 "$@"')
    compiler.chmod(0o755)
    monkeypatch.setenv(COMPILER_VARIABLE, str(compiler))
    code = load_code_object(compile_hip(source, "gfx942"))
    assert code.variable("data")[1] == 7
    assert ("has_our_headers" in code.variables) == (name == "clang")


def test_a_compiler_that_does_not_exist(monkeypatch):
    monkeypatch.setenv(COMPILER_VARIABLE, "no-such-clang")
    with pytest.raises(CompileError, match="WAVESWEEP_COMPILER names 'no-such-clang'"):
        compile_hip(EMPTY_KERNEL, "gfx942")
