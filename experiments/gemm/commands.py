"""What the client's commands do and print."""

import argparse
import dataclasses
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import engine
from engine.spelling import suggestion
from experiments.errors import InvalidPoint, WrongResult
from experiments.gemm import files, rules, run
from experiments.gemm.arguments import chosen_gpu, given_options
from experiments.gemm.instructions import INSTRUCTIONS, peak_tflops
from experiments.gemm.kernel import GemmKernel, generate
from experiments.gemm.problem import Problem, ProblemType
from experiments.gemm.run import Protocol
from experiments.gemm.solution import Solution

_OPTION_NAMES = {*Problem.parameters(), *Solution.parameters(), *Protocol.parameters()}


def generate_files(arguments: argparse.Namespace) -> None:
    options = _all_options(arguments)
    solution = _solution(arguments, options)
    if options.keys() & (Problem.parameters().keys() - ProblemType.parameters().keys()):
        _check_rules(solution, Problem.pick(options), arguments)
    kernel = generate(solution)
    _print_kernel(kernel)
    for path in files.save_kernel(kernel, arguments.asm, arguments.co, arguments.yaml):
        show("saved", path)


def validate(arguments: argparse.Namespace) -> None:
    kernel, options = _kernel_and_options(arguments)
    if Protocol.pick(options).noCheck:
        raise InvalidPoint("--noCheck leaves validate nothing to do")
    problem = Problem.pick(options)
    introduce(kernel, problem, arguments)
    validate_kernel(kernel, problem, arguments)


def benchmark(arguments: argparse.Namespace) -> None:
    kernel, options = _kernel_and_options(arguments)
    problem = Problem.pick(options)
    introduce(kernel, problem, arguments)
    benchmark_kernel(kernel, problem, arguments, Protocol.pick(options))


def info(arguments: argparse.Namespace) -> None:
    kernel = _kernel_and_options(arguments)[0] if arguments.load else None
    gpu = chosen_gpu(arguments, kernel.solution.arch) if kernel else chosen_gpu(arguments)
    show("gpu", f"{gpu.name} ({gpu.arch}), {gpu.compute_units} CUs at {gpu.clock_mhz:g} MHz")
    show("LDS of a CU", f"{gpu.lds_bytes} bytes")
    _print_calibration(gpu)
    for instruction in INSTRUCTIONS:
        if gpu.arch in instruction.architectures:
            peaks = [
                f"{name} {peak_tflops(instruction, name, name, gpu):.0f}"
                for name in instruction.types
            ]
            show(f"mi {instruction.shape}", f"peak TFLOP/s: {', '.join(peaks)}")
    if kernel:
        _print_kernel(kernel)


def example(arguments: argparse.Namespace) -> None:
    solution = _solution(arguments, _all_options(arguments))
    _write_example(solution.to_options(), arguments)


def example_problem(arguments: argparse.Namespace) -> None:
    problem = Problem.pick(_all_options(arguments))
    rules.check_problem(problem)
    _write_example(problem.to_options(), arguments)


def introduce(kernel: GemmKernel, problem: Problem, arguments: argparse.Namespace) -> None:
    gpu = chosen_gpu(arguments, kernel.solution.arch)
    _print_kernel(kernel)
    show("problem", f"{problem.spell('M', 'N', 'K', 'batch', 'alpha', 'beta')} on {gpu.name}")


def validate_kernel(kernel: GemmKernel, problem: Problem, arguments: argparse.Namespace) -> None:
    gpu = chosen_gpu(arguments, kernel.solution.arch)
    with _saving(kernel, problem, gpu, arguments) as results:
        run.validate(kernel, problem, gpu)
        results["verified"] = True
        show("validation", "passed")


def benchmark_kernel(
    kernel: GemmKernel,
    problem: Problem,
    arguments: argparse.Namespace,
    protocol: Protocol | None = None,
) -> None:
    gpu = chosen_gpu(arguments, kernel.solution.arch)
    protocol = protocol or Protocol.pick(given_options(arguments))
    with _saving(kernel, problem, gpu, arguments) as results:
        measured = run.benchmark(kernel, problem, gpu, protocol, arguments.fidelity)
        results |= {"calibrated": gpu.calibrated, "protocol": protocol.to_options()}
        results |= dataclasses.asdict(measured)
        show("time", f"{measured.time_ms:.6f} ms ({'sampled' if measured.sampled else 'full'})")
        show("rate", f"{measured.tflops:.4g} TFLOP/s, {measured.share_of_peak:.1%} of peak")
        show("bottleneck", measured.counters["bottleneck"])
        _print_calibration(gpu)
        reason = "--noCheck" if protocol.noCheck else "too large for a sampled run; use validate"
        show("validation", "passed" if measured.verified else f"NOT validated ({reason})")


@contextmanager
def _saving(
    kernel: GemmKernel, problem: Problem, gpu: engine.GpuConfig, arguments: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    """Saves what a run adds to the results, or that it was wrong."""
    results = {
        "kernel": kernel.name,
        "gpu": gpu.name,
        "problem": problem.to_options(),
        "solution": kernel.solution.to_options(),
        "resources": _resources(kernel),
    }
    try:
        yield results
    except WrongResult as error:
        _save_results(results | {"verified": False, "error": str(error)}, arguments)
        raise
    _save_results(results, arguments)


def _save_results(results: dict[str, Any], arguments: argparse.Namespace) -> None:
    if arguments.yaml:
        files.write_file(arguments.yaml, files.to_yaml(results).encode())


def _all_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those of the --config files in turn, and then the command line's."""
    options: dict[str, Any] = {}
    for path in arguments.config:
        options |= files.read_options(path)
        for name in options.keys() - _OPTION_NAMES:
            hint = suggestion(name, _OPTION_NAMES)
            raise InvalidPoint(f"{path}: unknown option '{name}'; {hint}")
    return given_options(arguments, options)


def _solution(arguments: argparse.Namespace, options: dict[str, Any]) -> Solution:
    gpu = chosen_gpu(arguments, str(options.get("arch", "gfx942")))
    solution = Solution.pick(options | {"arch": gpu.arch})
    rules.check_solution(solution)
    return solution


def _check_rules(solution: Solution, problem: Problem, arguments: argparse.Namespace) -> None:
    rules.check_problem(problem)
    rules.check_fit(solution, problem, chosen_gpu(arguments, solution.arch))


def _kernel_and_options(arguments: argparse.Namespace) -> tuple[GemmKernel, dict[str, Any]]:
    options = _all_options(arguments)
    if arguments.load is None:
        solution = _solution(arguments, options)
        _check_rules(solution, Problem.pick(options), arguments)
        return generate(solution), options
    kernel = files.load_kernel(arguments.load)
    saved = kernel.solution.to_options()
    for name, value in Solution.pick(saved | options).to_options().items():
        if value == saved[name]:
            continue
        if name not in ProblemType.parameters():
            raise InvalidPoint(f"{name}={value}: --load has a kernel with {name}={saved[name]}")
        print(f"note: the loaded {name}={saved[name]} overrides {value}", file=sys.stderr)
    return kernel, options | saved


def _write_example(options: dict[str, Any], arguments: argparse.Namespace) -> None:
    if arguments.file is None:
        print(files.to_yaml(options), end="")
    else:
        files.write_file(arguments.file, files.to_yaml(options).encode())


def _resources(kernel: GemmKernel) -> dict[str, int]:
    names = ("vgprs", "sgprs", "lds_bytes", "scratch_bytes")
    return {name: getattr(kernel.info, name) for name in names}


def _print_kernel(kernel: GemmKernel) -> None:
    used = kernel.info
    spills = f", {used.scratch_bytes} bytes spilled per lane" if used.scratch_bytes else ""
    show("kernel", kernel.name)
    show("registers", f"{used.vgprs} VGPRs, {used.sgprs} SGPRs{spills}")
    show("LDS", f"{used.lds_bytes} bytes")


def _print_calibration(gpu: engine.GpuConfig) -> None:
    if not gpu.calibrated:
        show("note", f"no measurements back the timing of {gpu.name}")


def show(label: str, value: object) -> None:
    print(f"{label + ':':<17}{value}")
