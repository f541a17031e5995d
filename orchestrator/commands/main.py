"""The `wavesweep` command, which hands over to a subcommand."""

import importlib
import sys
from typing import NoReturn

from engine.commands.cli import SUMMARIES as ENGINE_COMMANDS
from engine.support.entry import run_and_exit
from engine.support.tables import columns
from orchestrator.errors import (
    EXIT_BAD_INPUT,
    EXIT_INCOMPLETE,
    EXIT_INTERRUPTED,
    EXIT_OK,
    BadInput,
    SweepError,
    unknown_name,
)
from orchestrator.passwords import hide_passwords_in_arguments

# Each command's module, whose `main` takes its arguments, and what it is for.
_GROUPS = {
    "Kernels": {
        **{name: ("engine.commands.cli", summary) for name, summary in ENGINE_COMMANDS.items()},
        "gemm": ("experiments.gemm.cli.main", "generate, validate, time or select a GEMM kernel"),
    },
    "Sweeps": {
        "sweep": ("orchestrator.commands.sweep", "simulate a grid of points and report on it"),
        "list": ("orchestrator.commands.listing", "show the sweeps, benchmarks and GPUs"),
        "examples": ("orchestrator.commands.examples", "copy the examples into a folder"),
        "report": ("orchestrator.commands.report", "write a report again, or save its figures"),
        "compare": ("orchestrator.commands.compare", "show what changed between two sweeps"),
        "match": ("orchestrator.commands.match", "hold a program's launches against rocprofv3's"),
        "ui": ("orchestrator.commands.ui", "browse the sweeps in MLflow"),
        "calibrate": ("orchestrator.commands.calibrate", "fit a GPU's parameters to measurements"),
    },
}
_MODULES = {name: module for group in _GROUPS.values() for name, (module, _) in group.items()}
_FIRST_STEPS = {
    "wavesweep sweep +sweep=smoke": "a few points, held against real hardware",
    "wavesweep run mine.hip --grid 4 --block 256 --args zeros:f32:1024": "your own kernel",
    "wavesweep COMMAND --help": "a command's options",
}


def console_script() -> NoReturn:
    hide_passwords_in_arguments()
    run_and_exit(main)


def main(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except (BadInput, SweepError) as error:
        print(f"error: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT if isinstance(error, BadInput) else EXIT_INCOMPLETE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def _dispatch(arguments: list[str]) -> int:
    if arguments in ([], ["-h"], ["--help"], ["help"]):
        print(_help(), file=sys.stdout if arguments else sys.stderr)
        return EXIT_OK if arguments else EXIT_BAD_INPUT
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"wavesweep {version('wavesweep')}")
        return EXIT_OK
    if arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    name, *rest = arguments if arguments[0].isalpha() else ["sweep", *arguments]
    if name not in _MODULES:
        raise unknown_name("command", name, _MODULES)
    command = importlib.import_module(_MODULES[name])
    return command.main(arguments if name in ENGINE_COMMANDS else rest)


def _help() -> str:
    blocks = [
        "usage: wavesweep COMMAND [ARGUMENT ...]",
        "Run AMD Instinct machine code on this CPU, and predict its time on the GPU.",
    ]
    width = max(map(len, _MODULES))
    for title, group in _GROUPS.items():
        rows = [(name.ljust(width), summary) for name, (_, summary) in group.items()]
        blocks.append(f"{title}:\n{columns(rows)}")
    return "\n\n".join([*blocks, f"First steps:\n{columns(_FIRST_STEPS.items())}"])
