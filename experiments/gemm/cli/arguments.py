"""The command line's options."""

import argparse
from pathlib import Path
from typing import Any

import engine
from engine.commands.checking import add_findings_options
from engine.commands.profiling import add_profile_options
from experiments.gemm.cli import spellings
from experiments.gemm.cli.results import YAML_FORMATS
from experiments.gemm.errors import Unsupported
from experiments.gemm.generator.solution import TO_VGPR, Solution
from experiments.gemm.problem.options import Options, Shape
from experiments.kit.errors import InvalidPoint
from experiments.kit.parameter import Parameter

GPU_OF_ARCH = {"gfx942": "mi300x", "gfx950": "mi355x"}
_PREFIX = "option:"
_ALIASES = {
    **{size: [f"-{size}"] for size in "MNK"},
    "batch": ["--batch_count"],
    "noCheck": ["--no-check"],
}
_SWITCH: dict[str, Any] = {"nargs": "?", "const": True, "metavar": "true|false"}


def add_options(parser: argparse.ArgumentParser, *option_sets: type[Options]) -> None:
    """An option that two sets share is listed under the first."""
    added = {"arch"}  # one of the device's options
    for option_set in option_sets:
        group = parser.add_argument_group(option_set.__name__.lower())
        for name, parameter in option_set.parameters().items():
            if name not in added:
                _add_option(group, name, parameter)
                added.add(name)
    group = parser.add_argument_group("other spellings")
    _add(group, "hgemm", help="half for A, B, C and D, and float for the sums", **_SWITCH)
    if Solution in option_sets:
        _add_shortcuts(group)


def add_device_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("device")
    group.add_argument("--arch", help="gfx942 (mi300x, the default) or gfx950 (mi355x)")
    group.add_argument("--gpu", help="a GPU by name or YAML file")
    group.add_argument("--device", type=int, metavar="N", help="ignored: all are alike")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--yaml", type=file_path, metavar="FILE", help="save the results")
    add("--yamlFormat", choices=YAML_FORMATS, help="rocRoller: save them as rrperf reads them")
    add("--timers", type=file_path, metavar="FILE", help="save the times as CSV")
    add(
        "--fidelity",
        choices=("auto", "sampled", "full"),
        default="auto",
        help="of a benchmark; auto and sampled extrapolate costly work (default: auto)",
    )
    add(
        "--check",
        type=Parameter(False).parse,
        help="look for races, missing waits and uninitialised data (default: true for validate)",
        **_SWITCH,
    )
    add_findings_options(parser)
    add_profile_options(parser)


def file_path(text: str) -> Path:
    if Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' is a folder, not a file")
    return Path(text)


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those of the --config files in turn, and then the command line's, under their main names."""
    typed = {
        name.removeprefix(_PREFIX): value
        for name, value in vars(arguments).items()
        if name.startswith(_PREFIX)
    }
    configs = map(spellings.read_config, getattr(arguments, "config", ()))
    return spellings.merged([*configs, typed])


def chosen_gpu(arguments: argparse.Namespace, default_arch: str = "gfx942") -> engine.GpuConfig:
    # A target id may carry features, as in gfx942:sramecc+.
    arch = (arguments.arch or default_arch).lower().partition(":")[0]
    gpu = engine.load_gpu(arguments.gpu) if arguments.gpu else None
    if gpu and arguments.arch and gpu.arch != arch:
        raise InvalidPoint(f"--gpu {arguments.gpu} is {gpu.arch}, not --arch {arch}")
    arch = gpu.arch if gpu else arch
    if arch not in GPU_OF_ARCH:
        if arch in engine.gpu_names() and engine.load_gpu(arch).arch != arch:
            raise InvalidPoint(f"{arch} is a GPU, not an architecture; write --gpu {arch}")
        raise Unsupported(f"arch={arch}: kernels are generated for {' and '.join(GPU_OF_ARCH)}")
    return gpu or engine.load_gpu(GPU_OF_ARCH[arch])


def _add(group: Any, name: str, **settings: Any) -> None:
    flags = [*_ALIASES.get(name, []), f"--{name}"]
    group.add_argument(*flags, dest=_PREFIX + name, default=argparse.SUPPRESS, **settings)


def _add_option(group: Any, name: str, parameter: Parameter) -> None:
    default = "follows from other options" if parameter.derive else parameter.default
    choices = f": {', '.join(map(str, parameter.choices))}" if parameter.choices else ""
    text = f"{parameter.meaning}{choices} (default: {default})"
    if parameter.type is bool:
        _add(group, name, help=text, **_SWITCH)
    elif bare := spellings.MEANING_OF_TRUE.get(name):
        _add(group, name, help=f"{text}; {bare} if bare", nargs="?", const=True, metavar="X")
    else:
        _add(
            group, name, help=text, metavar=parameter.form if isinstance(parameter, Shape) else "X"
        )


def _add_shortcuts(group: Any) -> None:
    for name, parts in spellings.PARTS.items():
        for part in parts:
            _add(group, part, metavar="X", help=f"one number of --{name}")
    for family, shortcuts in spellings.PATH_SHORTCUTS.items():
        for name, path in shortcuts.items():
            text = f"--{family}_A and _B: {path} for those named, else {TO_VGPR}"
            letters = "ABD" if name == "lds" else "AB"
            _add(group, name, nargs="?", const=letters, metavar=letters, help=text)
    for name, meaning in spellings.SWITCHES.items():
        _add(group, name, help=meaning, **_SWITCH)
    _add(group, "workgroupMapping", metavar="DIM,VALUE", help="both options of that name")
    for name in spellings.MISSING:
        _add(group, name, nargs="?", const=True, help=argparse.SUPPRESS)
