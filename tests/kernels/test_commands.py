"""python -m engine info|disasm|run."""

import subprocess
import sys

import numpy as np
import pytest

from engine.commands.cli import main
from engine.loader import assemble, load_code_object

SOURCE = """
#include <hip/hip_runtime.h>
__device__ float bias[3];
__global__ void scale(float* x, float factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = x[i] * factor + bias[i % 3];
}
#ifdef SECOND
__global__ void other() {}
#endif
"""
RUN = "run scale.hip --grid 2 --block 4 --fidelity functional"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "scale.hip").write_text(SOURCE)
    (tmp_path / "empty.npy").touch()
    monkeypatch.chdir(tmp_path)


def test_info_lists_kernels_arguments_and_variables(capsys):
    assert main(["info", "scale.hip", "-DSECOND", "--gpu", "mi355x"]) == 0
    text = capsys.readouterr().out
    assert "gfx950, 2 kernel(s)" in text
    assert "kernel scale(float*, float, int)" in text
    assert "args[2]    4-byte value at offset 12" in text
    assert "variable bias: 12 bytes" in text


def test_the_disassembly_assembles_to_the_same_code(capsys):
    assert main(["disasm", "scale.hip", "-O1", "-DSECOND", "--kernel", "scale"]) == 0
    again = load_code_object(assemble(capsys.readouterr().out, "gfx942"))
    code = load_code_object("scale.hip", options=["-O1", "-DSECOND"])
    start, size = code.functions[code.kernel("scale").name]
    assert again.image(0)[slice(*again.text)] == code.image(0)[start : start + size]


def test_run_reads_prints_and_saves_arrays(capsys):
    np.save("in.npy", np.arange(8, dtype=np.float32))
    assert main(f"{RUN} --args in.npy f32:-2 int32:0x6 --print 0 --save 0=out.npy".split()) == 0
    assert np.load("out.npy").tolist() == [0, -2, -4, -6, -8, -10, 6, 7]
    assert "-10." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("fill", "expected"),
    [
        ("zeros", np.zeros((2, 4))),
        ("ones", np.ones((2, 4))),
        ("arange", np.arange(8).reshape(2, 4)),
        ("random", np.random.default_rng(5).random((2, 4))),
    ],
)
def test_generated_buffers(fill, expected):
    assert main(f"{RUN} --seed 5 --args {fill}:f32:2x4 f32:2 i32:8 --save 0=out.npy".split()) == 0
    np.testing.assert_array_equal(np.load("out.npy"), np.float32(2 * expected), strict=True)


@pytest.mark.parametrize(
    ("gpu", "backing"), [("mi300a", "measurements"), ("my.yaml", "no measurements")]
)
def test_a_time_says_whether_measurements_back_it(capsys, tmp_path, gpu, backing):
    (tmp_path / "my.yaml").write_text("base: mi300a\nxcds: 2")
    assert main(f"run scale.hip --gpu {gpu} --args zeros:f32:64 f32:2 i32:64".split()) == 0
    assert f"ms ({backing} back this GPU's times)" in capsys.readouterr().out


def test_a_timed_run_prints_counters_and_a_profile(capsys):
    words = "run scale.hip --grid 3 --block 128 --args ones:f32:384 f32:2 i32:384 --listing"
    assert main(words.split()) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line]
    by_label = {row[0]: row[1] for row in rows}
    assert 0 < float(by_label["time"]) < 0.1
    assert "bottleneck" in by_label
    executions = [int(row[1]) for row in rows if row[0].startswith("0x")]
    assert set(executions) == {6}
    assert sum(executions) == int(by_label["instructions"])


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("info gone.hsaco", 2, "No such file"),
        ("disasm empty.npy", 2, "not a code object"),
        ("info scale.hip --kernel scael", 2, "did you mean 'scale'"),
        ("info scale.hip --flag=-Dfactor=1", 2, "scale.hip:4"),
        (f"{RUN} -DSECOND", 2, "choose a kernel"),
        (f"{RUN} --gpu mi300z", 2, "mi300"),
        (f"{RUN} --profile", 2, "needs timing"),
        (f"{RUN} --args zeros:f32:8 2 8", 2, "write a scalar as"),
        (f"{RUN} --args zeros:float:8", 2, "unknown type 'float'"),
        (f"{RUN} --args u8:256", 2, "out of bounds"),
        (f"{RUN} --args empty.npy", 2, "empty.npy"),
        (f"{RUN} --args zeros:f32:8", 2, "takes 3 arguments"),
        (f"{RUN} --args zeros:f32:8 f32:2 i32:8 --print 1", 2, "not a buffer"),
        (f"{RUN} --args zeros:f32:8 f32:2 i32:8 --save 0=no/out.npy", 2, "cannot save"),
        (f"{RUN} --args zeros:f32:7 f32:2 i32:8", 1, "out-of-bounds"),
    ],
)
def test_errors_name_their_cause(capsys, words, status, message):
    assert main(words.split()) == status
    assert message in capsys.readouterr().err


def test_help_does_not_load_the_simulator(pytestconfig):
    command = [sys.executable, "-X", "importtime", "-m", "engine", "run", "--help"]
    result = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert "--profile" in result.stdout
    assert "numba" not in result.stderr
