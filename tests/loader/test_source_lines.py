"""From an instruction to its line of source."""

from pathlib import Path

import pytest

import engine
from engine.isa import decode
from engine.loader import compile_hip, load_code_object
from tests.loader import containers

SOURCE = """#include <hip/hip_runtime.h>
__device__ void bump(int* x) {
  atomicAdd(x, 1);
}
extern "C" __global__ void k(int* x, float* y) {
  bump(x + threadIdx.x);
  y[threadIdx.x] = sqrtf(y[64]);
}
"""


def offset_of(code, prefix):
    start, size = code.functions["k"]
    instructions = decode(code.image(0), start, start + size, code.arch)
    return next(each.offset for each in instructions if each.name.startswith(prefix))


@pytest.mark.parametrize("options", [[], ["-gdwarf-4"], ["-g"]])
def test_inlined_library_code_belongs_to_the_users_line(options):
    code = load_code_object(compile_hip(SOURCE, "gfx942", options, "mine.hip"))
    atomic = offset_of(code, "global_atomic")
    frames = [(Path(file).name, line) for file, line in code.lines.frames(atomic)]
    assert frames[0][0] == "atomics.h" and frames[1:] == [("mine.hip", 3), ("mine.hip", 6)]
    assert str(code.lines.at(atomic)) == "mine.hip:3"
    assert code.lines.at(offset_of(code, "v_sqrt")) == ("mine.hip", 7)


def test_each_bundle_of_a_program_has_its_own_lines(tmp_path):
    parts = [compile_hip(containers.SOURCE, "gfx942"), compile_hip("\n" + SOURCE, "gfx942")]
    bundles = [containers.bundle({"gfx942": part}) for part in parts]
    code = load_code_object(containers.host_library(tmp_path, bundles))
    assert code.lines.at(offset_of(code, "global_atomic")).line == 4


def test_line_tables_leave_the_machine_code_unchanged():
    path = Path(__file__).parents[1] / "kernels" / "user" / "learning.hip"
    codes = [load_code_object(path, options=options) for options in ([], ["-g0"])]
    with_tables, without = (code.image(0)[slice(*code.text)] for code in codes)
    assert with_tables == without
    assert [code.lines.at(code.text[0]) is None for code in codes] == [False, True]


def test_a_fault_gives_its_line():
    kernel = engine.Device("mi300x", "functional").compile(SOURCE)["k"]
    with pytest.raises(engine.MemoryFault, match=r"at kernel\.hip:3\n") as caught:
        kernel.launch(1, 64, [None, None])
    assert caught.value.source_line == ("kernel.hip", 3)
