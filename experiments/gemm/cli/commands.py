"""What the client's commands do and print."""

import argparse
import time
from pathlib import Path
from typing import Any

from engine import CheckError, loader
from engine.check.findings import report
from engine.commands.checking import refuse_bad_options, save_if_asked
from engine.commands.profiling import deliver, what_is_wanted
from experiments.gemm import run
from experiments.gemm.cli.arguments import chosen_gpu, given_options
from experiments.gemm.cli.output import note, show
from experiments.gemm.cli.results import Results, save_results, save_timers
from experiments.gemm.generator import files, rules
from experiments.gemm.generator.instructions import INSTRUCTIONS, peak_tflops
from experiments.gemm.generator.kernel import GemmKernel, generate
from experiments.gemm.generator.solution import Solution
from experiments.gemm.problem.definition import Problem, ProblemType
from experiments.gemm.run import Protocol
from experiments.kit.errors import InvalidPoint, WrongResult

Given = dict[str, Any]

# rocRoller takes these when it launches a kernel, so they may differ from those of a saved one.
_RUN_PARAMETERS = ("numWGs", "workgroupMappingValue")


def run_steps(arguments: argparse.Namespace) -> None:
    """generate, validate and benchmark: those that were named, in that order."""
    options, steps = given_options(arguments), arguments.steps
    runs = steps != ["generate"]
    if "validate" in steps and "benchmark" not in steps and Protocol.pick(options).noCheck:
        raise InvalidPoint("--noCheck leaves validate nothing to do")
    if not runs and (arguments.check or arguments.accept or arguments.findings):
        raise InvalidPoint("the checker needs a run: add validate")
    if not runs and any(what_is_wanted(arguments)):
        raise InvalidPoint("a profile needs a run: add benchmark")
    start_ns = time.perf_counter_ns()
    if arguments.load:
        kernel = _loaded_kernel(arguments.load, options)
    else:
        kernel = generate(_checked_solution(arguments, options, runs))
    generate_ns = time.perf_counter_ns() - start_ns
    problem = Problem.pick(options | kernel.solution.problem_type.to_options())
    results = Results(kernel, problem, chosen_gpu(arguments, kernel.solution.arch), generate_ns)
    print_kernel(kernel.info)
    if "generate" in steps and (arguments.asm or arguments.co or not runs):
        paths = [path if isinstance(path, Path) else None for path in (arguments.asm, arguments.co)]
        for path in files.save_kernel(kernel, paths[0], paths[1], None if runs else arguments.yaml):
            show("saved", path)
    if runs:
        protocol = Protocol.pick(options) if "benchmark" in steps else None
        run_kernel(results, arguments, "validate" in steps, protocol)
    else:
        save_timers(results, arguments)


def run_kernel(
    results: Results, arguments: argparse.Namespace, validates: bool, protocol: Protocol | None
) -> None:
    """Validates if asked to, and times if there is a protocol. Saves a wrong result too."""
    problem, gpu = results.problem, results.gpu
    show("problem", f"{problem.spell('M', 'N', 'K', 'batch', 'alpha', 'beta')} on {gpu.name}")
    checks = validates if arguments.check is None else arguments.check
    refuse_bad_options(arguments, checks)
    wanted, findings = what_is_wanted(arguments), []
    try:
        if validates or checks:
            findings = run.validate(results.kernel, problem, gpu, checks, arguments.accept)
            results.verified, results.checked = True, checks
        if protocol:
            _benchmark(results, protocol, arguments.fidelity)
    except WrongResult as error:
        results.verified, results.error = False, str(error)
        save_results(results, arguments)
        raise
    except CheckError as error:
        results.error = str(error)
        save_results(results, arguments)
        save_if_asked(arguments, error.findings)
        raise
    is_skipped = protocol and protocol.noCheck
    reason = "--noCheck" if is_skipped else "too large for a sampled run; use validate"
    show("validation", "passed" if results.verified else f"NOT validated ({reason})")
    show("races, waits", report(findings) if checks else "not looked for (--check does that)")
    save_if_asked(arguments, findings)
    save_results(results, arguments)
    save_timers(results, arguments)
    if any(wanted):
        recording = run.profile(results.kernel, problem, gpu, arguments.fidelity, *wanted)
        print(f"\n{deliver(recording, arguments)}")


def info(arguments: argparse.Namespace) -> None:
    path = arguments.file or arguments.load
    if path and not files.has_solution(path):
        for described in loader.load_code_object(path).kernels.values():
            print_kernel(described)
        return
    kernel = _loaded_kernel(path, given_options(arguments)) if path else None
    gpu = chosen_gpu(arguments, kernel.solution.arch) if kernel else chosen_gpu(arguments)
    show("gpu", f"{gpu.name} ({gpu.arch}), {gpu.compute_units} CUs at {gpu.clock_mhz:g} MHz")
    show("LDS of a CU", f"{gpu.lds_bytes} bytes")
    show("timing", run.backing(gpu.name, gpu.calibrated))
    for instruction in INSTRUCTIONS:
        if gpu.arch in instruction.architectures:
            peaks = [
                f"{name} {peak_tflops(instruction, name, name, gpu):.0f}"
                for name in instruction.types
            ]
            show(f"mi {instruction.shape}", f"peak TFLOP/s: {', '.join(peaks)}")
    if kernel:
        print_kernel(kernel.info)
        show("solution", kernel.solution.label)


def example(arguments: argparse.Namespace) -> None:
    """An example is there to be edited, so it may break a rule."""
    solution = _solution(arguments, given_options(arguments))
    try:
        rules.check_solution(solution)
    except InvalidPoint as error:
        note(f"this solution cannot be generated: {error}")
    _write_example(solution.to_options(), arguments)


def example_problem(arguments: argparse.Namespace) -> None:
    problem = Problem.pick(given_options(arguments))
    rules.check_problem(problem)
    _write_example(problem.to_options(), arguments)


def print_kernel(kernel: loader.KernelInfo) -> None:
    spills = f", {kernel.scratch_bytes} bytes spilled per lane" if kernel.scratch_bytes else ""
    show("kernel", kernel.name)
    show("registers", f"{kernel.vgprs} VGPRs, {kernel.sgprs} SGPRs{spills}")
    show("LDS", f"{kernel.lds_bytes} bytes")


def _benchmark(results: Results, protocol: Protocol, fidelity: str) -> None:
    gpu = results.gpu
    timed = protocol.replace(noCheck=True) if results.verified else protocol
    measured = run.benchmark(results.kernel, results.problem, gpu, timed, fidelity)
    results.protocol, results.measurement = protocol, measured
    results.verified = results.verified or measured.verified
    show("time", f"{measured.time_ms:.6f} ms ({'sampled' if measured.sampled else 'full'})")
    show("rate", f"{measured.tflops:.4g} TFLOP/s, {measured.share_of_peak:.1%} of peak")
    show("bottleneck", measured.counters["bottleneck"])
    show("timing", run.backing(gpu.name, gpu.calibrated))


def _solution(arguments: argparse.Namespace, options: Given) -> Solution:
    gpu = chosen_gpu(arguments, str(options.get("arch", "gfx942")))
    return _without_idle_options(Solution.pick(options | {"arch": gpu.arch}))


def _without_idle_options(solution: Solution) -> Solution:
    """rocRoller ignores them, and rrperf passes every option whether it counts or not."""
    while idle := rules.idle_options(solution):
        for name, condition in idle.items():
            note(f"{solution.spell(name)} is ignored: it needs {condition}")
        solution = solution.replace(**dict.fromkeys(idle))
    return solution


def _checked_solution(arguments: argparse.Namespace, options: Given, runs: bool) -> Solution:
    """A problem that does not fit is refused before the compiler is started."""
    solution = _solution(arguments, options)
    rules.check_solution(solution)
    if runs or options.keys() & (Problem.parameters().keys() - ProblemType.parameters().keys()):
        problem = Problem.pick(options | solution.problem_type.to_options())
        rules.check_problem(problem)
        rules.check_fit(solution, problem, chosen_gpu(arguments, solution.arch))
    return solution


def _loaded_kernel(path: Path, options: Given) -> GemmKernel:
    kernel = files.load_kernel(path)
    saved = kernel.solution
    asked = Solution.pick(saved.to_options() | options)
    for name in ProblemType.parameters():
        if (value := getattr(asked, name)) != getattr(saved, name):
            note(f"the loaded {saved.spell(name)} overrides {value}")
    asked = _without_idle_options(asked.replace(**saved.problem_type.to_options()))
    for name in Solution.parameters().keys() - _RUN_PARAMETERS:
        if getattr(asked, name) != getattr(saved, name):
            raise InvalidPoint(f"{asked.spell(name)}: --load has a kernel with {saved.spell(name)}")
    if asked.workgroupMappingValue == saved.workgroupMappingValue:
        return GemmKernel(asked, kernel.code_object)
    if kernel.code != generate(saved).code:
        raise InvalidPoint(
            f"{asked.spell('workgroupMappingValue')}: this is compiled in, and {path} cannot be "
            "generated again because it was edited or comes from another version"
        )
    return generate(asked)


def _write_example(options: Given, arguments: argparse.Namespace) -> None:
    if arguments.file is None:
        print(files.to_yaml(options), end="")
    else:
        files.write_file(arguments.file, files.to_yaml(options).encode())
