import random

import pytest

import engine
from experiments.gemm import run
from experiments.gemm.cli.main import main
from experiments.gemm.generator.kernel import generate
from experiments.gemm.generator.solution import Solution
from experiments.gemm.library import Library, Request, Winner, read_library, write_library
from experiments.gemm.problem.definition import Problem

BF16 = {"type_A": "bf16", "type_B": "bf16", "trans_A": "T"}
MX = {"type_A": "fp8", "type_B": "fp4", "trans_A": "T", "scale_A": "Separate"}
MX_BOTH = MX | {"scale_B": "Separate"}
GFX950 = {"arch": "gfx950", "mi": "16x16x128", "wgts": "32x32x128"}

# Near neighbours that cannot stand in for each other, and the sizes that they "won".
SOLUTIONS = [
    ((64, 64, 64), BF16 | {"tailLoops": False}),
    ((32, 32, 512), BF16 | {"wgts": "32x32x32", "streamK": "Standard", "numWGs": 5}),
    ((200, 200, 30), BF16 | {"wgts": "32x64x16", "workgroupMappingDim": 0}),
    ((64, 64, 64), BF16 | {"type_C": "half"}),
    ((64, 64, 64), BF16 | {"pretileB": "32x16"}),
    ((64, 64, 256), MX_BOTH | GFX950 | {"swizzleScale": True}),
    ((150, 20, 40), MX_BOTH | GFX950),
]
NEIGHBOURS = [{"trans_B": "T"}, {"type_C": "half"}, {"pretileB": "32x16"}, {"type_D": "bf16"}]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    winners = [
        Winner((m, n, 1, k), generate(Solution.from_options(options)), 1.0)
        for (m, n, k), options in SOLUTIONS
    ]
    path = tmp_path_factory.mktemp("library") / "library.msgpack"
    write_library(Library.of_winners(winners, engine.load_gpu("mi300x")), path)
    return path


def random_request(rng):
    kind, gpu = rng.choice(
        [(BF16, "mi300x"), (BF16, "mi300a"), (MX_BOTH, "mi355x")] * 3
        + [
            (BF16, "mi355x"),
            (MX, "mi355x"),
        ]
    )
    options = kind | (rng.choice(NEIGHBOURS) if rng.random() < 0.4 else {})
    for name in "MNK":
        options[name] = rng.choice([rng.randint(1, 200), 64 * rng.randint(1, 4)])
    options |= {"batch": rng.choice([1, 1, 2]), "beta": rng.choice([0, 0.5])}
    if kind is MX_BOTH:
        options |= {f"scaleLayout_{side}": rng.choice(["packed", "padded"]) for side in "AB"}
    workspace = rng.choice([0, 1 << 20])
    return Request(Problem.from_options(options), engine.load_gpu(gpu), workspace=workspace)


def test_whatever_is_selected_runs_and_verifies(path):
    library, rng = read_library(path), random.Random(2)
    answers = set()
    for request in (random_request(rng) for _ in range(150)):
        selection = library.select(request)
        answers.add(selection and selection.entry.record.index)
        if selection:
            assert selection.entry.workspace_bytes(request) <= request.workspace
            run.validate(selection.entry.kernel, request.problem, request.gpu)
    assert answers == {None, *range(len(SOLUTIONS))}


def test_one_command_selects_validates_and_benchmarks(path, capsys):
    words = f"select --library {path} --type_A bf16 --type_B bf16 --trans_A T -M 64 -N 64 -K 60"
    assert main([*words.split(), "--validate", "--benchmark", "--explain"]) == 0
    output = capsys.readouterr().out
    assert "BoundSizeMultiple[-1] 64 fails: K is 60" in output
    assert "passed" in output and "TFLOP/s" in output
    assert "TFLOP/s (simulated; measurements back the timing of mi300x)" in output
