"""Generate, validate and benchmark GEMM kernels on a simulated GPU: D = alpha A B + beta C.

Without a command, a kernel is generated and benchmarked. Exit status: 0 success; 1 bad options or
no kernel generated; 2 wrong result; 3 unsupported on this GPU, or no solution in a library.
"""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from engine.errors import KernelFault, SimulationError
from engine.spelling import nearest_name
from experiments.errors import InvalidPoint, WrongResult
from experiments.gemm import commands, select_command
from experiments.gemm.arguments import add_device_options, add_options, add_run_options
from experiments.gemm.errors import Unsupported
from experiments.gemm.problem import Problem
from experiments.gemm.run import Protocol
from experiments.gemm.solution import Solution

# The first that matches counts.
_EXIT_STATUS: dict[type[Exception], int] = {
    Unsupported: 3,
    WrongResult: 2,
    KernelFault: 2,
    InvalidPoint: 1,
    SimulationError: 1,
    OSError: 1,
    UnicodeError: 1,
}
_INTERRUPTED = 130
# argparse takes -0.5 for a value, but -5e-1 for an option.
_NEGATIVE_WITH_EXPONENT = re.compile(r"-[\d.]+e[-+]?\d+", re.IGNORECASE)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse would exit with 2, which means a wrong result here."""
        raise InvalidPoint(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str]) -> int:
    try:
        arguments = _parse(list(argv))
        return arguments.command(arguments) or 0
    except tuple(_EXIT_STATUS) as error:
        kind = "wrong result" if isinstance(error, WrongResult) else "error"
        print(f"{kind}: {error}", file=sys.stderr)
        return next(status for cause, status in _EXIT_STATUS.items() if isinstance(error, cause))
    except KeyboardInterrupt:
        return _INTERRUPTED


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="python -m experiments.gemm", description=__doc__)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    _add_commands(subparsers)
    # As in rocRoller, options may come before the command.
    command = next((word for word in words if word in subparsers.choices), None)
    if command:
        words.remove(command)
    elif {"-h", "--help"} & set(words):
        parser.epilog = "COMMAND --help lists the options."
        return parser.parse_args(["--help"])
    return _parse_options(subparsers.choices[command or "benchmark"], words)


def _parse_options(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    spaced = [f" {word}" if _NEGATIVE_WITH_EXPONENT.fullmatch(word) else word for word in words]
    arguments, unknown = parser.parse_known_args(spaced)
    if unknown:
        flag = unknown[0].partition("=")[0]
        nearest = nearest_name(flag, parser._option_string_actions)
        parser.error(f"unknown option {flag}" + (f"; did you mean {nearest}?" if nearest else ""))
    return arguments


def _file(text: str) -> Path:
    if Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' is a folder, not a file")
    return Path(text)


def _add_commands(subparsers: Any) -> None:
    def add(name: str, command: Callable[..., int | None], text: str) -> argparse.ArgumentParser:
        parser = subparsers.add_parser(name, help=text, description=text, allow_abbrev=False)
        parser.set_defaults(command=command)
        return parser

    generate = add("generate", commands.generate_files, "save a kernel's source, code and solution")
    generate.add_argument("--asm", type=_file, metavar="FILE", help="where the assembly goes")
    generate.add_argument("--co", type=_file, metavar="FILE", help="where the code object goes")
    generate.add_argument("--yaml", type=_file, metavar="FILE", help="a copy of the solution")
    validate = add("validate", commands.validate, "run a kernel once and check its result")
    add_run_options(validate, timed=False)
    benchmark = add("benchmark", commands.benchmark, "time a kernel")
    add_run_options(benchmark)
    info = add("info", commands.info, "describe the GPU and its matrix instructions")
    loaders = [validate, benchmark, info]
    for parser in loaders:
        parser.add_argument("--load", type=_file, metavar="FILE", help="a file that generate saved")
    select_command.add_arguments(add("select", select_command.run, "pick a kernel from a library"))
    examples = [
        add("example", commands.example, "write a solution for --config"),
        add("exampleProblem", commands.example_problem, "write a problem for --config"),
    ]
    for parser in examples:
        parser.add_argument("file", type=Path, nargs="?", help="default: print it")
    for parser in (generate, *loaders, *examples):
        parser.add_argument(
            "--config", type=Path, action="append", default=[], metavar="FILE", help="YAML options"
        )
        add_device_options(parser)
        add_options(parser, Problem, Solution, Protocol)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
