"""The `key=value` words of a command line."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from orchestrator.errors import BadInput

MAX_RANGE_VALUES = 1_000_000
# Hydra's grammar would refuse the brackets, commas and accents that paths and names may hold.
TEXT_KEYS = (
    "sweep",
    "gpu",
    "gpu.base",
    "name",
    "baseline",
    "output_dir",
    "ground_truth",
    "ray.address",
    "mlflow.tracking_uri",
    "mlflow.experiment",
)
# A comma, unless it is inside an interpolation.
_SEPARATOR = re.compile(r",(?![^{]*})")
# A list of values for one of these stays within a sweep.
_LIST_KEYS = ("grid", "gpu.", "cases", "designs", "accept", "hydra.", "output_dir")


def split_override(text: str) -> tuple[str, str]:
    key, equals, value = text.lstrip("+").partition("=")
    if not equals:
        raise BadInput(f"'{text}' is not an override of the form key=value")
    return key, value


def list_items(text: str) -> list[str]:
    """The names in `[a, b]` or `a,b`."""
    items = (item.strip(" '\"") for item in _SEPARATOR.split(text.strip("[]")))
    return [item for item in items if item]


def multirun_jobs(overrides: Sequence[str]) -> list[list[str]]:
    """The overrides of each sweep, where `--multirun` varies what cannot be an axis."""
    return [list(job) for job in itertools.product(*map(_alternatives, overrides))]


def _alternatives(override: str) -> list[str]:
    if override.startswith("~"):
        return [override]
    key, value = split_override(override)
    if key.startswith(_LIST_KEYS) or value.startswith(("'", '"')):
        return [override]
    if key in TEXT_KEYS:
        return [f"{key}={item}" for item in list_items(value)] or [override]
    _, parsed = parse_override(override)
    return [f"{key}={item}" for item in parsed] if isinstance(parsed, list) else [override]


def parse_override(text: str) -> tuple[str, Any]:
    """A key needs no `+`, since validation finds misspelt ones. `~key` sets it to null."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    if text.startswith("~"):
        return text[1:].partition("=")[0], None
    key, value = split_override(text)
    if key in TEXT_KEYS:
        return key, None if value in ("", "null") else value.strip("'\"")
    if key in ("grid.benchmark", "grid.gpu"):
        return key, list_items(value)
    try:
        override = OverridesParser.create().parse_override(f"{key}={value}")
        if not override.is_sweep_override():
            return key, override.value()
        values = []
        for item in override.sweep_iterator():
            values.append(item)
            if len(values) > MAX_RANGE_VALUES:
                raise BadInput(f"{text} has more than {MAX_RANGE_VALUES:,} values")
    except (HydraException, ValueError, ArithmeticError) as error:
        cause = str(error).splitlines()[0]
        raise BadInput(f"cannot parse {text}: {cause}. A list is written [1,2].") from error
    return key, values
