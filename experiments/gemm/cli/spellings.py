"""From the spellings of rocRoller's client, in its several versions, to our options.

Options come in layers: each --config file, and then the command line.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from engine.support.spelling import suggestion
from experiments.gemm.cli.output import note
from experiments.gemm.generator import files
from experiments.gemm.generator.solution import (
    STANDARD,
    STORE_PATHS,
    TO_LDS,
    TO_VGPR,
    VIA_VGPR,
    Solution,
)
from experiments.gemm.problem.definition import SIDES, Problem
from experiments.gemm.problem.options import NONE, extents
from experiments.gemm.run import Protocol
from experiments.kit.errors import InvalidPoint
from experiments.kit.parameter import Parameter

Layer = dict[str, Any]

# Options that can be given a number at a time.
PARTS = {
    "wgts": ("mac_m", "mac_n", "mac_k"),
    "mi": ("wave_m", "wave_n", "wave_k", "wave_b"),
    "wgs": ("workgroup_size_x", "workgroup_size_y"),
}
# For each family of load options, the shortcuts whose letters pick a path through LDS.
PATH_SHORTCUTS = {
    "load": {"lds": VIA_VGPR, "d2lds": TO_LDS},
    "loadScale": {"mxlds": VIA_VGPR, "mxd2lds": TO_LDS},
}
SWITCHES = {
    **{f"loadLDS_{side}": f"load {side} through LDS" for side in SIDES},
    **{f"direct2LDS_{side}": f"load {side} straight into LDS" for side in SIDES},
    **{f"loadLDSScale_{side}": f"load {side}'s scales through LDS" for side in SIDES},
    "storeLDS_D": "store D through LDS",
    "streamKTwoTile": "with --streamK: --streamK TwoTile",
}
# What we lack, with the values that do not ask for it.
MISSING = {
    "unroll_x": ("0", "1"),
    "unroll_y": ("0", "1"),
    **{f"workgroup_cluster_size_{axis}": ("0", "1") for axis in "xyz"},
    "matchMemoryAccess": ("true", "1"),
    "match_memory_access": ("true", "1"),
    "visualize": ("false", "0"),
    "schedulerCost": ("linearweighted",),
}
# Values that stand for "not given".
_UNSET = {
    **dict.fromkeys(PARTS["mi"], ("-1",)),
    **{f"scaleType_{side}": ("none",) for side in SIDES},
    "scaleBlockSize": ("-1", "0"),
    "workgroupMappingValue": ("-1",),
    "workgroupRemapXCCValue": ("-1",),
    "prefetchInFlight": ("0",),
    "sts": ("0x0/0x0",),
    "arch": ("gfxunknown", ""),
}
# What a bare flag or "true" means, for options that once were switches.
MEANING_OF_TRUE = {"streamK": STANDARD, "scaleSkipPermlane": "PreSwizzleScale"}
_FIRST_SWIZZLE_TILES = "64x4/64x4"
_HGEMM = {f"type_{matrix}": "half" for matrix in "ABCD"} | {"type_acc": "float"}
# rocRoller derives these from other keys of its files.
_DERIVED_KEYS = ("version", "scaleShuffleTileA", "scaleShuffleTileB")

_TRUTH = Parameter(False)
_NAMES = {
    name.lower(): name
    for names in (
        *(options.parameters() for options in (Problem, Solution, Protocol)),
        *PARTS.values(),
        *PATH_SHORTCUTS.values(),
        SWITCHES,
        MISSING,
        ("hgemm", "workgroupMapping"),
    )
    for name in names
}


def read_config(path: Path) -> Layer:
    """A file of our options, or one of rocRoller's, which nests the target and the types."""
    keys = files.read_options(path)
    if isinstance(keys.get("types"), dict):
        keys |= keys.pop("types")
    if isinstance(keys.get("architecture"), dict):
        keys["arch"] = keys.pop("architecture").get("ArchString") or ""
    layer: Layer = {}
    for key, value in keys.items():
        if key in _DERIVED_KEYS:
            continue
        if (name := _NAMES.get(str(key).lower())) is None:
            hint = suggestion(key, _NAMES.values())
            raise InvalidPoint(f"{path}: unknown option '{key}'; {hint}")
        if name in layer:
            raise InvalidPoint(f"{path}: '{name}' is set twice")
        layer[name] = NONE if value is None else value  # refused, unless None is a choice
    return layer


def merged(layers: Iterable[Mapping[str, Any]]) -> Layer:
    """The options under their main names. A later layer overrides an earlier one."""
    options: Layer = {}
    for given in layers:
        layer = _translated(dict(given))
        for family, shortcuts in PATH_SHORTCUTS.items():
            _expand_letters(layer, family, shortcuts)
        _expand_switches(layer, options)
        for name, parts in PARTS.items():
            if name in layer:
                if clash := next((part for part in parts if part in layer), None):
                    raise InvalidPoint(f"--{name} excludes --{clash}")
                options = {key: value for key, value in options.items() if key not in parts}
        options |= layer
    # The numbers that are not given can depend on the types, in whichever layer those are.
    for name, parts in PARTS.items():
        if not options.keys().isdisjoint(parts):
            others = extents(getattr(Solution.pick(options | {"arch": None}), name))
            numbers = [options.pop(part, other) for part, other in zip(parts, others, strict=True)]
            options[name] = "x".join(map(str, numbers))
    return options


def _word(value: object) -> str:
    return str(value).strip().lower()


def _switch(layer: Layer, name: str) -> bool | None:
    """Takes it out of the layer. None if it is not there."""
    try:
        return _TRUTH.parse(layer.pop(name)) if name in layer else None
    except ValueError as error:
        raise InvalidPoint(f"{name}: {error}") from None


def _translated(layer: Layer) -> Layer:
    if "workgroupMapping" in layer:
        dimension, _, value = str(layer.pop("workgroupMapping")).strip("[]()").partition(",")
        layer |= {"workgroupMappingDim": dimension, "workgroupMappingValue": value}
    for name, harmless in MISSING.items():
        if name in layer and (value := _word(layer.pop(name))) not in harmless:
            raise InvalidPoint(f"{name}={value} is not implemented; only {harmless[0]} is")
    layer = {
        name: value for name, value in layer.items() if _word(value) not in _UNSET.get(name, ())
    }
    if _switch(layer, "hgemm"):
        layer |= _HGEMM
    for name, meaning in MEANING_OF_TRUE.items():
        if _word(layer.get(name)) in ("true", "false", "1", "0"):
            layer[name] = meaning if _switch(layer, name) else NONE
            if layer[name] == "PreSwizzleScale":
                layer.setdefault("sts", _FIRST_SWIZZLE_TILES)
    return layer


def _expand_letters(layer: Layer, family: str, shortcuts: dict[str, str]) -> None:
    given = {name: str(layer.pop(name)).upper() for name in shortcuts if name in layer}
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
            layer.setdefault(name, path)
        else:
            _settle(layer, name, path, " and --".join(given))


def _expand_switches(layer: Layer, earlier: Layer) -> None:
    def current(name: str) -> str:
        return _word((earlier | layer).get(name, Solution.parameters()[name].default))

    for side in SIDES:
        name = f"load_{side}"
        through, direct = _switch(layer, f"loadLDS_{side}"), _switch(layer, f"direct2LDS_{side}")
        is_direct = current(name) == _word(TO_LDS)
        if direct:
            _settle(layer, name, TO_LDS, f"direct2LDS_{side}")
        elif through is False:
            _settle(layer, name, TO_VGPR, f"loadLDS_{side}")
        elif (through and "lds" not in current(name)) or (direct is False and is_direct):
            _settle(layer, name, VIA_VGPR, f"loadLDS_{side} or --direct2LDS_{side}")
        name = f"loadScale_{side}"
        through = _switch(layer, f"loadLDSScale_{side}")
        if through not in (None, "lds" in current(name)):
            _settle(layer, name, VIA_VGPR if through else TO_VGPR, f"loadLDSScale_{side}")
    through = _switch(layer, "storeLDS_D")
    if through not in (None, "lds" in current("store")):
        _settle(layer, "store", STORE_PATHS[0 if through else 1], "storeLDS_D")
    if _switch(layer, "streamKTwoTile"):
        if current("streamK") == _word(NONE):
            note("streamKTwoTile is ignored: it needs streamK")
        elif current("streamK") == _word(STANDARD):
            layer["streamK"] = "TwoTile"


def _settle(layer: Layer, name: str, value: str, cause: str) -> None:
    if _word(layer.setdefault(name, value)) != _word(value):
        raise InvalidPoint(f"--{name} contradicts --{cause}")
