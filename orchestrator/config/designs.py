"""The designs of a study: named GPUs, and the baseline among them."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import engine
from engine.gpu import stored_form
from engine.gpu.versions import current_name
from engine.support.spelling import parse_quantity
from orchestrator.errors import BadInput, unknown_name
from orchestrator.point import DESIGN, GPU_PREFIX, Value

SECTION = "designs"
PREFIX = f"{SECTION}."
MAX_DESIGNS = 1000


def spelt_out(designs: object) -> dict[str, Any]:
    """Every design as a mapping with a key, since an empty one would be lost among dotted keys."""
    if isinstance(designs, list) and all(isinstance(name, str) for name in designs):
        stems = [_stem(name) for name in designs]
        names = stems if len(set(stems)) == len(set(designs)) else designs
        designs = dict(zip(names, designs, strict=True))
    if not isinstance(designs, Mapping):
        raise BadInput("designs must hold lines such as `large_l2: {l2_bytes: 8MiB}`")
    return {
        str(name): design if design and isinstance(design, Mapping) else {"base": design or None}
        for name, design in designs.items()
    }


def _stem(gpu: str) -> str:
    return gpu.rpartition("/")[2].removesuffix(".yaml").removesuffix(".yml")


def parse_designs(
    values: Mapping[str, Any],
    gpu: engine.GpuConfig,
    common: Mapping[str, Value],
    axes: Sequence[str],
) -> tuple[dict[str, engine.GpuConfig], dict[str, Any]]:
    """Each design's GPU, and the designs as a stored config has them.

    `gpu` is the sweep's. It has the `common` changes, which a design of another base gets too.
    """
    written: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in values.items():
        if key.startswith(PREFIX):
            name, _, field = key.removeprefix(PREFIX).rpartition(".")
            design = written[name.removesuffix(".gpu")]
            if value is not None and (field := current_name(field) or ""):
                design["base" if field == "gpu" else field] = value
    gpus: dict[str, engine.GpuConfig] = {}
    stored, seen = {}, set()
    for name, design in written.items():
        try:
            start = _take_base(design, gpu, common)
            if clash := [field for field in design if GPU_PREFIX + field in axes]:
                raise BadInput(f"it sets {clash[0]}, which is also an axis of the grid")
            lists = (value for value in design.values() if isinstance(value, list))
            if len(gpus) + math.prod(map(len, lists)) > MAX_DESIGNS:
                raise BadInput(f"a study may have {MAX_DESIGNS:,} designs")
            for suffix, changes in _variants(design):
                chip = start.replace(**changes)
                if not (suffix and chip in seen):
                    seen.add(chip)
                    gpus[name + suffix] = chip
                    whole = stored_form(chip)
                    own = {field: whole[field] for field in changes}
                    stored[name + suffix] = own if start is gpu else whole
        except (engine.ConfigError, BadInput) as error:
            raise BadInput(f"the design '{name}': {error}") from None
    return gpus, stored


def _take_base(
    design: dict[str, Any], gpu: engine.GpuConfig, common: Mapping[str, Value]
) -> engine.GpuConfig:
    """Leaves only the design's changes in it. A stored one that had a base lists a whole GPU."""
    if "arch" in design and "base" not in design:
        whole = engine.load_gpu(dict(design))
        design.clear()
        return whole.replace(**common)
    base = design.pop("base", None)
    return gpu if base is None else engine.load_gpu(str(base)).replace(**common)


def _variants(design: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A list gives a design for each value, which is added to its name."""
    lists = {field: value for field, value in design.items() if isinstance(value, list)}
    if empty := [field for field, values in lists.items() if not values]:
        raise BadInput(f"{empty[0]} has no value")
    for values in itertools.product(*lists.values()):
        suffix = "".join(f" {str(value).rpartition('/')[2]}" for value in values)
        yield suffix, {**design, **dict(zip(lists, values, strict=True))}


def choose_baseline(
    text: str | None,
    designs: Mapping[str, Mapping[str, Any]],
    gpu: Mapping[str, Any],
    axes: Mapping[str, Sequence[Value]],
) -> dict[str, Value]:
    """The baseline's columns. `text` is a design's name, `parameter=value`, or several of those.

    By default it is the first design. On each axis it has that GPU's own value, or else the first.
    """
    chosen: dict[str, Value] = {}
    text = text or ""
    for word in [text] if text in designs else map(str.strip, text.split(",")):
        name, equals, value = word.partition("=")
        column = GPU_PREFIX + name.strip().removeprefix(GPU_PREFIX)
        if word in designs:
            chosen[DESIGN] = word
        elif equals and column in axes:
            chosen[column] = _among(axes[column], value.strip(), column)
        elif word and not (designs or axes):
            raise BadInput("a baseline needs designs, several GPUs or an axis of a GPU parameter")
        elif word:
            examples = [f"{key.removeprefix(GPU_PREFIX)}={each[0]}" for key, each in axes.items()]
            raise unknown_name("baseline", word, [*designs, *examples])
    if designs:
        gpu = designs[str(chosen.setdefault(DESIGN, next(iter(designs))))]
    for column, values in axes.items():
        own: Any = gpu.get(column.removeprefix(GPU_PREFIX))
        chosen.setdefault(column, own if own in values else values[0])
    return chosen


def _among(values: Sequence[Value], text: str, column: str) -> Value:
    try:
        wanted: Any = float(parse_quantity(text))
    except ValueError:
        wanted = text
    for value in values:
        if value == wanted or str(value).endswith(f"/{text}"):
            return value
    raise BadInput(f"the baseline has {column}={text}, which is not among {list(values)}")
