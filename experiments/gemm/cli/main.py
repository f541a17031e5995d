"""Generate, validate and benchmark GEMM kernels on a simulated GPU: D = alpha A B + beta C.

Without a command, a kernel is generated and benchmarked. generate, validate and benchmark can be
given together. Exit status: 0 success; 1 bad options, no kernel generated, or a finding of the
checker; 2 wrong result; 3 unsupported on this GPU, or no solution in a library.
"""

import argparse
import functools
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from engine.errors import KernelFault, SimulationError
from engine.support.spelling import nearest_name
from experiments.gemm.cli import commands, select_command
from experiments.gemm.cli.arguments import (
    add_device_options,
    add_options,
    add_run_options,
    file_path,
)
from experiments.gemm.errors import Unsupported
from experiments.gemm.generator.solution import Solution
from experiments.gemm.problem.definition import Problem
from experiments.gemm.run import Protocol
from experiments.kit.errors import InvalidPoint, WrongResult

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
# The function of each command, and its help.
_COMMANDS = {
    "generate": (commands.run_steps, "save a kernel's source, code and solution"),
    "validate": (commands.run_steps, "run a kernel once and check its result"),
    "benchmark": (commands.run_steps, "time a kernel"),
    "info": (commands.info, "describe the GPU and its matrix instructions, and a saved kernel"),
    "select": (select_command.run, "pick a kernel from a library"),
    "example": (commands.example, "write a solution for --config"),
    "exampleProblem": (commands.example_problem, "write a problem for --config"),
}
_STEPS = {"generate", "validate", "benchmark"}
# The word after one of these is a name, even if it is that of a command.
_TAKE_NAMES = ("--config", "--gpu", "--library", "--load", "--loadrunparams", "--timers", "--yaml")
# argparse takes -0.5 for a value, but -5e-1 and -1,-1 for options.
_NEGATIVE = re.compile(r"-[\d.]+(e[-+]?\d+|,-?\d+)", re.IGNORECASE)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse would exit with 2, which means a wrong result here."""
        raise InvalidPoint(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str]) -> int:
    try:
        arguments = _parse(list(argv))
        return arguments.command(arguments) or 0
    except BrokenPipeError:
        raise
    except tuple(_EXIT_STATUS) as error:
        kind = "wrong result" if isinstance(error, WrongResult) else "error"
        print(f"{kind}: {error}", file=sys.stderr)
        return next(status for cause, status in _EXIT_STATUS.items() if isinstance(error, cause))
    except KeyboardInterrupt:
        return _INTERRUPTED


def _parse(words: list[str]) -> argparse.Namespace:
    """As in rocRoller, commands and options come in any order."""
    names: list[str] = []
    options: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        is_command = word in _COMMANDS and before.lower() not in _TAKE_NAMES
        (names if is_command else options).append(word)
    if not names and {"-h", "--help"} & set(words):
        return _overview().parse_args(["--help"])
    parser = _parser_of(list(dict.fromkeys(names or ["benchmark"])))
    arguments, unknown = parser.parse_known_args(_respelt(options, parser))
    if unknown:
        flag = unknown[0].partition("=")[0]
        nearest = nearest_name(flag, parser._option_string_actions)
        parser.error(f"unknown option {flag}" + (f"; did you mean {nearest}?" if nearest else ""))
    return arguments


def _respelt(words: list[str], parser: argparse.ArgumentParser) -> list[str]:
    """Words that argparse reads as rocRoller does: options in any letter case, for one."""
    actions = parser._option_string_actions
    flags = {flag.lower(): flag for flag in actions}
    respelt: list[str] = []
    for word in words:
        flag, equals, value = word.partition("=")
        before = actions.get(respelt[-1]) if respelt else None
        if flag.lower() in flags:
            respelt.append(flags[flag.lower()] + equals + value)
        elif _NEGATIVE.fullmatch(word):
            respelt.append(f" {word}")
        elif before and before.const is True and before.type is None and "." in word:
            respelt.insert(0, word)  # a file name, and not the value of the switch before it
        else:
            respelt.append(word)
    return respelt


def _overview() -> argparse.ArgumentParser:
    epilog = "COMMAND --help lists the options."
    parser = _Parser(prog="wavesweep gemm", description=__doc__, epilog=epilog)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (_, text) in _COMMANDS.items():
        subparsers.add_parser(name, help=text)
    return parser


def _parser_of(names: list[str]) -> argparse.ArgumentParser:
    if len(names) > 1 and not set(names) <= _STEPS:
        raise InvalidPoint(f"{' and '.join(names)} do not go together (see wavesweep gemm --help)")
    text = "; ".join(_COMMANDS[name][1] for name in names)
    parser = _Parser(prog=f"wavesweep gemm {' '.join(names)}", description=text, allow_abbrev=False)
    parser.set_defaults(command=_COMMANDS[names[0]][0], steps=names, load=None)
    if names == ["select"]:
        select_command.add_arguments(parser)
        return parser
    add = functools.partial(parser.add_argument, type=file_path, metavar="FILE")
    if "generate" in names:
        add("--asm", nargs="?", const=True, help="where the assembly goes")
        add("--co", nargs="?", const=True, help="where the code object goes")
    elif names[0] in ("example", "exampleProblem"):
        add("file", nargs="?", help="default: print it")
    else:
        add("--load", help="a file that generate saved")
    if names == ["info"]:
        add("file", nargs="?", help="the same as --load")
    add("--config", "--loadRunParams", action="append", default=[], help="YAML options")
    add_run_options(parser)
    add_device_options(parser)
    add_options(parser, Problem, Solution, Protocol)
    return parser
