"""What to fit and on which points, from a recipe file and the command line."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import engine
import experiments
from engine.gpu.versions import current_name
from engine.support.settings_file import SUFFIXES
from orchestrator.calibrate.knob import Knob, is_structure, make_knob, stock_chip
from orchestrator.config.compose import known_keys
from orchestrator.config.dotted_keys import flatten
from orchestrator.config.overrides import list_items, split_override
from orchestrator.config.settings import Settings, load_settings
from orchestrator.config.sweep_file import SHIPPED_FOLDER, read_sweep
from orchestrator.errors import BadInput, unknown_name
from orchestrator.point import GPU_PREFIX

RECIPE_FOLDER = SHIPPED_FOLDER.parent / "calibration"
DEFAULT_MAX_POINTS = 8
# By default there are enough trials for this many rounds of probes and steps.
DEFAULT_ROUNDS = 4
TYPICAL_STEPS = 6

_BOUNDS_PREFIX = "bounds."
_OWN_KEYS = ("recipe", "parameters", "hold_out", "max_points", "trials")
# These say where a calibration runs, and may hold a password.
_PLACE_KEYS = ("output_dir", "workers", "ray.", "mlflow.")
_COUNT = experiments.Parameter(1, low=1)
_NUMBER = experiments.Parameter(1.0)


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    """The sweep over the measured rows that the points come from."""
    knobs: list[Knob]
    hold_out: list[str] | None
    max_points: int | None
    trials: int
    values: dict[str, str]
    """What decides the fit, as the contents of a recipe file."""


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPE_FOLDER.glob("*.yaml"))


def load_recipe(overrides: Sequence[str], config_dirs: Sequence[Path] = ()) -> Recipe:
    typed = dict(map(split_override, overrides))
    values = (_read_recipe(typed.pop("recipe")) if "recipe" in typed else {}) | typed
    recorded = {key: text for key, text in values.items() if not key.startswith(_PLACE_KEYS)}
    own = {key: values.pop(key) for key in list(values) if _is_own(key)}
    _check_keys(values)
    values = {"name": "calibration", **values, "measured_rows": "true"}
    settings = load_settings([f"{key}={value}" for key, value in values.items()], config_dirs)
    if settings.fidelity == "functional":
        raise BadInput("a functional run has no times to fit. Choose another fidelity.")
    if settings.designs:
        raise BadInput("a calibration fits one GPU, not several designs")
    if settings.gpu_axes:
        raise BadInput(f"{', '.join(settings.gpu_axes)} must have one value in a calibration")

    knobs = _make_knobs(own, settings)
    if not settings.ground_truth:
        _check_is_the_measured_chip(settings.gpu, knobs)
    trials = _count("trials", own.get("trials", "null"))
    if trials is not None and trials <= len(knobs):
        raise BadInput(f"trials must be above the number of parameters, which is {len(knobs)}")
    return Recipe(
        settings,
        knobs,
        hold_out=list_items(own["hold_out"]) if own.get("hold_out", "null") != "null" else None,
        max_points=_count("max_points", own.get("max_points", str(DEFAULT_MAX_POINTS))),
        trials=trials or DEFAULT_ROUNDS * (len(knobs) + TYPICAL_STEPS),
        values=recorded,
    )


def _check_is_the_measured_chip(gpu: engine.GpuConfig, knobs: Sequence[Knob]) -> None:
    """Or the fit would make up for the change, and the result would pass for calibrated."""
    stock, fitted = stock_chip(gpu), {knob.name for knob in knobs}
    for name in filter(is_structure, engine.GPU_PARAMETERS):
        if not (gpu.calibrated or name in fitted or getattr(gpu, name) == getattr(stock, name)):
            raise BadInput(
                f"the shipped measurements are of a chip with {name}={getattr(stock, name)}. "
                f"Name your own with ground_truth=, or insist with ground_truth={gpu.name}."
            )


def _is_own(key: str) -> bool:
    return key in _OWN_KEYS or key.startswith(_BOUNDS_PREFIX)


def _check_keys(values: dict[str, str]) -> None:
    """Here, so that the nearest valid name may be one of calibration's own."""
    valid = [*known_keys(), "gpu", "sweep"]
    for key in values:
        if "." not in key and key not in valid:
            raise unknown_name("key", key, [*_OWN_KEYS, *valid])


def _read_recipe(name: str) -> dict[str, str]:
    """The file's values as they would be typed."""
    if Path(name).suffix.lower() in SUFFIXES:
        path = Path(name).expanduser()
    elif name in recipe_names():
        path = RECIPE_FOLDER / f"{name}.yaml"
    else:
        raise unknown_name("recipe", name, recipe_names())
    return {key: _as_typed(value) for key, value in flatten(read_sweep(path)).items()}


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_as_typed, value))}]"
    return "null" if value is None else str(value)


def _count(key: str, text: str) -> int | None:
    try:
        return None if text == "null" else _COUNT.parse(text)
    except ValueError as error:
        raise BadInput(f"{key}: {error}") from None


def _make_knobs(own: dict[str, str], settings: Settings) -> list[Knob]:
    names = [name.removeprefix(GPU_PREFIX) for name in list_items(own.get("parameters", ""))]
    names = list(filter(None, map(current_name, names)))
    if not names:
        raise BadInput(
            "nothing to fit. Name parameters, as in parameters=[launch_us,hbm_gbps], or a recipe, "
            f"as in recipe={settings.gpu.name}. `calibrate --help` lists both."
        )
    bounds = {
        name: _bounds(key, text)
        for key, text in own.items()
        if key.startswith(_BOUNDS_PREFIX)
        and (name := current_name(key.removeprefix(_BOUNDS_PREFIX)))
    }
    if unused := [name for name in bounds if name not in names]:
        raise BadInput(f"bounds.{unused[0]} is set, but {unused[0]} is not among the parameters")
    return [make_knob(name, settings.gpu, bounds.get(name)) for name in dict.fromkeys(names)]


def _bounds(key: str, text: str) -> tuple[float, float]:
    try:
        low, high = map(_NUMBER.parse, list_items(text))
    except ValueError:
        raise BadInput(f"{key} must be two numbers, as in [1,10], not {text}") from None
    return low, high
