"""The files that --yaml and --timers ask for."""

import argparse
import csv
import dataclasses
import io
from dataclasses import dataclass
from typing import Any

import yaml

import engine
from experiments.gemm.cli.spellings import PARTS
from experiments.gemm.generator import files
from experiments.gemm.generator.kernel import GemmKernel
from experiments.gemm.generator.solution import STANDARD, TO_LDS, TO_VGPR, Solution
from experiments.gemm.problem.definition import SIDES, Problem
from experiments.gemm.problem.options import NONE, extents
from experiments.gemm.run import Measurement, Protocol, backing

ROCROLLER = "rocRoller"
YAML_FORMATS = ("wavesweep", ROCROLLER)

_NS_PER_MS = 1_000_000
# Options that rrperf knows by our names.
_SHARED_PROBLEM = ("M", "N", "K", "alpha", "beta", "scaleValue_A", "scaleValue_B")
_SHARED_SOLUTION = (
    "workgroupMappingDim",
    "workgroupRemapXCC",
    "prefetch",
    "prefetchInFlight",
    "prefetchLDSFactor",
    "prefetchMixMemOps",
    "prefetchScale",
    "swizzleScale",
    "scheduler",
    "numWGs",
)


@dataclass
class Results:
    """What a command found out about a kernel."""

    kernel: GemmKernel
    problem: Problem
    gpu: engine.GpuConfig
    generate_ns: int = 0
    """On the host's clock."""
    protocol: Protocol | None = None
    measurement: Measurement | None = None
    verified: bool | None = None
    checked: bool = False
    """Whether the checker watched the validation, and had no finding."""
    error: str | None = None

    @property
    def launch_ns(self) -> list[int]:
        """A simulation has no noise, so each timed launch is given the mean."""
        if not (self.measurement and self.protocol):
            return []
        count = self.protocol.num_outer * self.protocol.num_inner
        return [round(self.measurement.time_ms * _NS_PER_MS)] * count

    @property
    def source_of_times(self) -> str:
        return f"simulated; {backing(self.gpu.name, self.gpu.calibrated)}"


def save_results(results: Results, arguments: argparse.Namespace) -> None:
    if arguments.yaml and arguments.yamlFormat == ROCROLLER:
        # rrperf refuses keys that it does not know, so the source goes into a comment.
        text = yaml.safe_dump(_for_rrperf(results), sort_keys=False)
        comment = " ".join(f"# kernelExecute is {results.source_of_times}".split())
        files.write_file(arguments.yaml, f"{comment}\n{text}".encode())
    elif arguments.yaml:
        files.write_file(arguments.yaml, files.to_yaml(_ours(results)).encode())


def save_timers(results: Results, arguments: argparse.Namespace) -> None:
    if not arguments.timers:
        return
    rows = [
        ("timer", "nanoseconds", "source"),
        ("CommandKernel::generateKernel", results.generate_ns, "the host's clock"),
    ]
    if results.launch_ns:
        rows.append(("GEMM", sum(results.launch_ns), results.source_of_times))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    files.write_file(arguments.timers, text.getvalue().encode())


def _ours(results: Results) -> dict[str, Any]:
    kernel = results.kernel
    resources = ("vgprs", "sgprs", "lds_bytes", "scratch_bytes")
    saved = {
        "kernel": kernel.name,
        "gpu": results.gpu.name,
        "problem": results.problem.to_options(),
        "solution": kernel.solution.to_options(),
        "resources": {name: getattr(kernel.info, name) for name in resources},
    }
    if results.measurement and results.protocol:
        saved["protocol"] = results.protocol.to_options()
        saved |= dataclasses.asdict(results.measurement)
    failure = {"error": results.error} if results.error else {}
    return saved | {"verified": results.verified, "checked": results.checked} | failure


def _for_rrperf(results: Results) -> dict[str, Any]:
    problem, solution = results.problem, results.kernel.solution
    protocol = results.protocol or Protocol.from_options({"num_warmup": 0})
    return {
        "resultType": "GEMM",
        **{name: getattr(problem, name) for name in _SHARED_PROBLEM},
        "types": _rrperf_types(problem),
        "architecture": {"ArchString": solution.arch, "Xnack": False, "Sramecc": False},
        **_rrperf_solution(solution),
        "numWarmUp": protocol.num_warmup,
        "numOuter": protocol.num_outer,
        "numInner": protocol.num_inner,
        "kernelGenerate": results.generate_ns,
        "kernelAssemble": 0,
        "kernelExecute": results.launch_ns,
        "checked": results.verified is not None,
        "correct": results.verified is not False,
    }


def _rrperf_types(problem: Problem) -> dict[str, Any]:
    types: dict[str, Any] = {
        f"type_{each}": problem.element_type(each) for each in (*"ABCD", "acc")
    }
    for side in SIDES:
        mode = getattr(problem, f"scale_{side}")
        types[f"trans_{side}"] = getattr(problem, f"trans_{side}")
        types[f"scale_{side}"] = mode
        types[f"scaleType_{side}"] = NONE if mode == NONE else getattr(problem, f"scaleType_{side}")
    has_blocks = any(map(problem.has_block_scales, SIDES))
    block_size = problem.scaleBlockSize if has_blocks else -1
    return types | {"scaleBlockSize": block_size, "scaleSkipPermlane": problem.is_preswizzled}


def _rrperf_solution(solution: Solution) -> dict[str, Any]:
    keys = {name: getattr(solution, name) for name in _SHARED_SOLUTION}
    for name, parts in PARTS.items():
        keys |= zip(parts, extents(getattr(solution, name)), strict=True)
    for side in SIDES:
        keys[f"loadLDS_{side}"] = solution.route(f"load_{side}") != TO_VGPR
        keys[f"direct2LDS_{side}"] = solution.route(f"load_{side}") == TO_LDS
        keys[f"loadLDSScale_{side}"] = solution.route(f"loadScale_{side}") != TO_VGPR
    is_mapped, is_remapped = solution.workgroupMappingDim >= 0, solution.workgroupRemapXCC
    return keys | {
        "workgroupMappingValue": solution.workgroupMappingValue if is_mapped else -1,
        "workgroupRemapXCCValue": solution.workgroupRemapXCCValue if is_remapped else -1,
        "storeLDS_D": solution.stores_via_lds,
        "betaInFma": solution.betaInFMA,
        "streamK": solution.is_stream_k,
        "streamKTwoTile": solution.streamK not in (NONE, STANDARD),
    }
