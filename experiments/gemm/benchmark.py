"""A generated GEMM kernel on the matrix cores; every option of the client is a parameter."""

from experiments import Benchmark, Host, Point
from experiments.gemm.errors import Unsupported
from experiments.gemm.generator import rules
from experiments.gemm.generator.instructions import ARCHITECTURES
from experiments.gemm.generator.kernel import generate
from experiments.gemm.generator.solution import Solution
from experiments.gemm.problem.definition import Problem
from experiments.gemm.run import Protocol, run_protocol

_FLOPS_PER_INSTRUCTION = 4096


def _parts(point: Point) -> tuple[Solution, Problem]:
    if point.gpu.arch not in ARCHITECTURES:
        raise Unsupported(f"no kernels are generated for {point.gpu.arch}")
    return Solution.pick(vars(point) | {"arch": point.gpu.arch}), Problem.pick(vars(point))


def check(point: Point) -> None:
    solution, problem = _parts(point)
    rules.check_problem(problem)
    rules.check_solution(solution)
    rules.check_fit(solution, problem, point.gpu)


def run(host: Host, point: Point) -> float:
    solution, problem = _parts(point)
    protocol = Protocol.pick(vars(point))
    time_ms, host.verified = run_protocol(host.gpu, generate(solution), problem, protocol)
    return time_ms


_PARAMETERS = {**Problem.parameters(), **Solution.parameters(), **Protocol.parameters()}
del _PARAMETERS["arch"]  # the sweep's GPU decides

BENCHMARK = Benchmark(
    run,
    _PARAMETERS,
    can_sample=True,
    check=check,
    work=lambda point: Problem.pick(vars(point)).flops / _FLOPS_PER_INSTRUCTION,
    footprint=lambda point: rules.device_bytes(*_parts(point), point.gpu),
    small={"M": 96, "N": 80, "K": 72},
    busy={"M": 1536, "N": 1536, "K": 512},
)
