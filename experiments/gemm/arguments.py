"""The command line's options, and rocRoller's other spellings of them."""

import argparse
from pathlib import Path
from typing import Any

import engine
from experiments.errors import InvalidPoint
from experiments.gemm.errors import Unsupported
from experiments.gemm.options import Options, Shape, extents
from experiments.gemm.problem import SIDES
from experiments.gemm.solution import STANDARD, STORE_PATHS, TO_LDS, TO_VGPR, VIA_VGPR, Solution
from experiments.parameter import Parameter

GPU_OF_ARCH = {"gfx942": "mi300x", "gfx950": "mi355x"}
_PREFIX = "option:"
_ALIASES = {"M": ["-M"], "N": ["-N"], "K": ["-K"], "batch": ["--batch_count"]}
# Options that can be given a number at a time.
_PARTS = {
    "wgts": ("mac_m", "mac_n", "mac_k"),
    "mi": ("wave_m", "wave_n", "wave_k", "wave_b"),
    "wgs": ("workgroup_size_x", "workgroup_size_y"),
}
# For each family of load options, the shortcuts whose letters pick a path through LDS.
_PATH_SHORTCUTS = {
    "load": {"lds": VIA_VGPR, "d2lds": TO_LDS},
    "loadScale": {"mxlds": VIA_VGPR, "mxd2lds": TO_LDS},
}
_NOT_IMPLEMENTED = (
    "prefetchScale",
    "prefetchMixMemOps",
    "matchMemoryAccess",
    "unroll_x",
    "unroll_y",
)


def add_options(parser: argparse.ArgumentParser, *option_sets: type[Options]) -> None:
    """An option that two sets share is listed under the first."""
    added = {"arch"}  # one of the device's options
    for option_set in option_sets:
        group = parser.add_argument_group(option_set.__name__.lower())
        for name, parameter in option_set.parameters().items():
            if name not in added:
                _add_option(group, name, parameter)
                added.add(name)
    if Solution in option_sets:
        _add_shortcuts(parser.add_argument_group("other spellings"))


def add_device_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("device")
    group.add_argument("--arch", help="gfx942 (mi300x, the default) or gfx950 (mi355x)")
    group.add_argument("--gpu", help="a GPU by name or YAML file")


def add_run_options(parser: argparse.ArgumentParser, timed: bool = True) -> None:
    parser.add_argument("--yaml", type=Path, metavar="FILE", help="save the results")
    if timed:
        parser.add_argument(
            "--fidelity",
            choices=("auto", "sampled", "full"),
            default="auto",
            help="auto and sampled extrapolate costly work (default: auto)",
        )


def given_options(
    arguments: argparse.Namespace, base: dict[str, Any] | None = None
) -> dict[str, Any]:
    """The options that were typed, under their main names, on top of those in `base`."""
    typed = {
        name.removeprefix(_PREFIX): value
        for name, value in vars(arguments).items()
        if name.startswith(_PREFIX)
    }
    for name in _NOT_IMPLEMENTED:
        if name in typed:
            raise InvalidPoint(f"--{name} is not implemented")
    for family, shortcuts in _PATH_SHORTCUTS.items():
        _expand_paths(typed, family, shortcuts)
    for name, parts in _PARTS.items():
        _join_parts(typed, name, parts, base or {})
    return (base or {}) | typed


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
        _add(group, name, help=text, nargs="?", const=True, metavar="true|false")
    elif name == "streamK":
        _add(group, name, help=f"{text}; Standard if bare", nargs="?", const=STANDARD, metavar="X")
    else:
        _add(
            group, name, help=text, metavar=parameter.form if isinstance(parameter, Shape) else "X"
        )


def _add_shortcuts(group: Any) -> None:
    for name, parts in _PARTS.items():
        for part in parts:
            _add(group, part, metavar="X", help=f"one number of --{name}")
    for family, shortcuts in _PATH_SHORTCUTS.items():
        for name, path in shortcuts.items():
            text = f"--{family}_A and _B: {path} for those named, else {TO_VGPR}"
            letters = "ABD" if name == "lds" else "AB"
            _add(group, name, nargs="?", const=letters, metavar=letters, help=text)
    for name in _NOT_IMPLEMENTED:
        _add(group, name, nargs="?", help=argparse.SUPPRESS)


def _join_parts(
    typed: dict[str, Any], name: str, parts: tuple[str, ...], base: dict[str, Any]
) -> None:
    given = [part for part in parts if part in typed]
    if not given:
        return
    if name in typed:
        raise InvalidPoint(f"--{name} excludes --{given[0]}")
    others = extents(getattr(Solution.pick(base | typed), name))
    numbers = [typed.pop(part, other) for part, other in zip(parts, others, strict=True)]
    typed[name] = "x".join(map(str, numbers))


def _expand_paths(typed: dict[str, Any], family: str, shortcuts: dict[str, str]) -> None:
    given = {name: typed.pop(name).upper() for name in shortcuts if name in typed}
    if not given:
        return
    paths = dict.fromkeys((f"{family}_{side}" for side in SIDES), TO_VGPR)
    for name, letters in given.items():  # a direct load wins if both name an operand
        allowed = "ABD" if name == "lds" else "AB"
        if not set(letters) <= set(allowed):
            raise InvalidPoint(f"--{name} takes letters from {allowed}, not '{letters}'")
        paths |= {f"{family}_{side}": shortcuts[name] for side in SIDES if side in letters}
        if name == "lds":
            paths["store"] = STORE_PATHS[0 if "D" in letters else 1]
    for name, path in paths.items():
        if path in (TO_VGPR, STORE_PATHS[1]):
            typed.setdefault(name, path)
        elif typed.setdefault(name, path) != path:
            raise InvalidPoint(f"--{name} contradicts --{' and --'.join(given)}")
