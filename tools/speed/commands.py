"""Wall times of the commands that start no sweep, from the shell's point of view."""

from collections.abc import Iterator

from tools.speed.measure import ROOT, empty_folder, warm_seconds
from tools.speed.table import Figure

SAXPY = str(ROOT / "examples" / "saxpy" / "saxpy.hip")
FP8_CUBE = "--arch gfx950 --type_A fp8 --type_B fp8 -M 1024 -N 1024 -K 1024"
BF16 = "--type_A bf16 --type_B bf16 --type_C bf16 --type_D bf16 --trans_A T"
# Each with the exit status that it gets.
MISTAKES = {
    "engine": (["run", SAXPY, "--gpu", "mi300"], 2),
    "experiments.gemm": (["validate", "--type_A", "fp9"], 1),
    "orchestrator": (["+sweep=fp32", "grid.num_block=1"], 2),
}


def run_saxpy(elements: int, fidelity: str) -> list[str]:
    vector = f"f32:{elements}"
    options = f"--fidelity {fidelity} --grid {elements // 256} --block 256"
    arguments = f"--args zeros:{vector} f32:2 ones:{vector} ones:{vector} i32:{elements}"
    return ["engine", "run", SAXPY, *options.split(), *arguments.split()]


def gemm(words: str) -> list[str]:
    return ["experiments.gemm", *words.split()]


# Each with its limit in seconds, if it has one.
COMMANDS: dict[str, tuple[list[str], float | None]] = {
    "`engine info`": (["engine", "info", SAXPY], None),
    "`engine disasm`": (["engine", "disasm", SAXPY], None),
    "`engine run`, saxpy of 1,024, full": (run_saxpy(1024, "full"), 1.5),
    "`engine run`, saxpy of 2^24, full": (run_saxpy(2**24, "full"), None),
    "`engine run`, saxpy of 2^24, sampled": (run_saxpy(2**24, "sampled"), None),
    "`engine run`, saxpy of 2^24, functional": (run_saxpy(2**24, "functional"), None),
    "`experiments.gemm generate`": (gemm("generate --co kernel.co"), None),
    "`experiments.gemm validate`, 64^3 fp32": (gemm("validate -M 64 -N 64 -K 64"), 1.5),
    "`experiments.gemm validate`, 1024^3 fp8": (gemm(f"validate {FP8_CUBE}"), None),
    "`experiments.gemm benchmark`, 4096^3 bf16": (
        gemm(f"benchmark {BF16} -M 4096 -N 4096 -K 4096"),
        5,
    ),
    "`orchestrator list`": (["orchestrator", "list"], None),
}


def command_lines() -> Iterator[Figure]:
    with empty_folder() as folder:
        for module, (mistake, status) in MISTAKES.items():
            seconds = warm_seconds(folder, module, "--help")
            yield Figure(f"`{module} --help`", seconds, "s", at_most=0.7)
            seconds = warm_seconds(folder, module, *mistake, status=status)
            yield Figure(f"`{module}`, a config error", seconds, "s", at_most=0.7)
        for what, (arguments, limit) in COMMANDS.items():
            yield Figure(what, warm_seconds(folder, *arguments), "s", at_most=limit)
