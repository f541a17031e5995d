"""The runtime API, through a program that checks itself."""

import ctypes
import subprocess

import pytest

from engine.loader.toolchain import HEADERS
from engine.runtime.hip import abi, calls  # noqa: F401 (fills the table)
from engine.runtime.hip.calls.table import IMPLEMENTATIONS, entry
from engine.runtime.hip.library import IN_THE_PROGRAM
from tests.programs.running import HERE, cases_of, hipcc, run


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "api"
    hipcc(HERE / "api.hip", "-O1", "-Wall", "-Werror", "-lhiprtc", "-o", path)
    return path


@pytest.mark.parametrize("case", cases_of("api.hip"))
def test_the_api(program, case, tmp_path):
    assert run(program, case, tmp_path).err == ""


@pytest.fixture(scope="module")
def device_program(tmp_path_factory):
    path = tmp_path_factory.mktemp("device") / "device"
    hipcc(HERE / "device.hip", "-Wall", "-Werror", "-o", path)
    return path


@pytest.mark.parametrize("case", cases_of("device.hip"))
def test_device_code(device_program, case):
    assert run(device_program, case).err == ""


def test_each_declared_function_is_implemented_and_no_other():
    forwarded = {each.name: n for n, each in enumerate(abi.PROTOTYPES)}
    assert set(forwarded) - set(IN_THE_PROGRAM) == set(IMPLEMENTATIONS)
    assert all(entry(forwarded[name]) for name in IMPLEMENTATIONS)
    assert not set((abi.NATIVE / "lacking.txt").read_text().split()) & set(forwarded)


def test_the_headers_are_read_as_a_c_compiler_reads_them():
    facts = [f"(long){name} == {value}" for name, value in vars(abi.HIP).items()]
    for name in abi._STRUCTS:
        struct = abi.ctype(name)
        facts.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        facts += [
            f"offsetof({name}, {field}) == {getattr(struct, field).offset}"
            for field, _, *bits in struct._fields_
            if not bits
        ]
    source = "#include <hip/hip_runtime.h>\n#include <hip/hiprtc.h>\n"
    source += "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    command = ["gcc", f"-I{HEADERS}", "-fsyntax-only", "-x", "c", "-"]
    assert subprocess.run(command, input=source, text=True).returncode == 0
    assert len(facts) > 500
