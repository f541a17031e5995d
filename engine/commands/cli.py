"""The options of each command, and its exit status."""

import argparse
import importlib
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from engine.commands.checking import add_findings_options
from engine.commands.profiling import add_profile_options
from engine.errors import CheckError, KernelFault, SimulationError

SUMMARIES = {
    "hipcc": "build a whole HIP program, as ROCm's hipcc does",
    "exec": "run a command, with its HIP programs and Triton kernels on a simulated GPU",
    "run": "launch a kernel once, and print its time and counters",
    "info": "list the kernels of a file, with their arguments and resources",
    "disasm": "disassemble a file",
}
_RUN_HELP = """\
kernel arguments, in order:
  i32:1024  f32:0.5      a scalar (i8 to i64, u8 to u64, f16, bf16, f32, f64, bool)
  zeros:f32:64x64        a buffer (zeros, ones, arange or random), with its type and shape
  input.npy              a buffer that holds a saved array

example:
  wavesweep run scale.hip --grid 4 --block 256 --args arange:f32:1024 f32:2 i32:1024 \\
      --print 0"""
_EXEC_HELP = """\
The command keeps its standard streams and its exit status. The summary goes to standard error.

examples:
  wavesweep exec -- ./program --size 1024
  wavesweep exec --profile -- python triton_script.py
  wavesweep exec --gpu mi300a --report out -- make run"""
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


def main(words: Sequence[str]) -> int:
    """0 on success, 1 for a fault or a finding, 2 for bad input and 130 if interrupted.

    `hipcc` gives 1 for a failed build, and `exec` its command's status.
    """
    try:
        if list(words[:1]) == ["hipcc"]:  # its options are clang's
            return importlib.import_module("engine.commands.hipcc").run(words[1:])
        options = _parser().parse_args(words)
        return importlib.import_module(f"engine.commands.{options.command}").execute(options) or 0
    except BrokenPipeError:
        raise
    except (SimulationError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1 if isinstance(error, KernelFault | CheckError) else 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130


def sizes(text: str) -> tuple[int, ...]:
    """64, 16x16 or 16,16."""
    return tuple(int(size) for size in re.split("[x,]", text.lower()))


def byte_count(text: str) -> int:
    """4096, 64K, 2MB or 1GiB."""
    match = re.fullmatch(r"(\d+) ?(?:([kmg])i?)?b?", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 4096, 64K or 2M")
    return int(match[1]) * _UNITS[match[2] or ""]


def destination(text: str) -> tuple[int, Path]:
    position, path = text.split("=", 1)
    return int(position), Path(path)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("wavesweep", description="Build, inspect or run GPU code.")
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, epilog: str | None = None) -> argparse.ArgumentParser:
        summary, layout = SUMMARIES[name], argparse.RawDescriptionHelpFormatter
        return commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, formatter_class=layout
        )

    for name in ("info", "disasm"):
        command = add_command(name)
        _add_file_options(command)
        command.add_argument("--gpu", help="the GPU to build for (default: the file's own target)")
        if name == "info":
            _add_check_options(command, "look for missing waits and wait states, on every path")

    run = add_command("run", _RUN_HELP)
    _add_file_options(run)
    _add_device_options(run)
    _add_run_options(run)
    add_command("hipcc")
    execute = add_command("exec", _EXEC_HELP)
    _add_device_options(execute)
    _add_exec_options(execute)
    return parser


def _add_device_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--gpu", default="mi300x", help="a name or a YAML file (default: mi300x)")
    command.add_argument("--fidelity", default="full", help="full (default), sampled or functional")
    command.add_argument(
        "--threads", type=int, metavar="N", help="host threads for each launch (default: all cores)"
    )
    _add_check_options(command, "look for races, missing waits and uninitialised data")
    add_profile_options(command)


def _add_check_options(command: argparse.ArgumentParser, summary: str) -> None:
    command.add_argument("--check", action="store_true", help=summary)
    add_findings_options(command)


def _add_exec_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--report", type=Path, metavar="DIR", help="write a row for each dispatch into this folder"
    )
    command.add_argument(
        "--pad",
        type=byte_count,
        default=0,
        metavar="SIZE",
        help="let kernels overrun each allocation by this much, as in 2M",
    )
    command.add_argument(
        "words", nargs=argparse.REMAINDER, metavar="-- COMMAND ...", help="any command"
    )


def _add_file_options(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "file", type=Path, help="HIP source, assembly, a code object, a bundle or an executable"
    )
    command.add_argument("--kernel", help="a plain, demangled or mangled name")
    for flag, value in (("-O", "LEVEL"), ("-D", "NAME=VALUE"), ("-I", "FOLDER")):
        command.add_argument(
            flag,
            dest="flags",
            action="append",
            default=[],
            type=flag.__add__,
            metavar=value,
            help="as for clang",
        )
    command.add_argument(
        "--flag",
        dest="flags",
        action="append",
        metavar="FLAG",
        help="any other compiler flag, as in --flag=-ffast-math",
    )


def _add_run_options(run: argparse.ArgumentParser) -> None:
    run.add_argument("--grid", type=sizes, default=(1,), help="workgroups, as 4 or 4x2 (default 1)")
    run.add_argument("--block", type=sizes, default=(64,), help="threads in each (default 64)")
    run.add_argument("--lds-bytes", type=int, default=0, help="dynamic LDS of each workgroup")
    run.add_argument("--args", nargs="*", action="extend", default=[], help="see below")
    run.add_argument(
        "--print",
        type=int,
        nargs="+",
        action="extend",
        default=[],
        metavar="N",
        help="print the buffer that is argument N, counting from 0",
    )
    run.add_argument(
        "--save",
        type=destination,
        nargs="+",
        action="extend",
        default=[],
        metavar="N=FILE.npy",
        help="save the buffer that is argument N",
    )
    run.add_argument("--seed", type=int, default=0, help="for random buffers")
