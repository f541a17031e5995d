"""What tells a sweep from others of its name, in words and as its table's metadata."""

from typing import Any

import engine
from orchestrator.config.settings import GRID_PREFIX, Settings
from orchestrator.report import wording

MAX_NAMED_CHANGES = 4
MAX_VALUE_LENGTH = 40
_TELLING_KEYS = (GRID_PREFIX, "gate.", "fidelity", "check", "ground_truth", "baseline")


def describe(settings: Settings) -> dict[str, Any]:
    designs = {
        name: {"description": _chip(gpu, settings.gpu), "gpu": gpu.to_dict()}
        for name, gpu in settings.designs.items()
    }
    metadata = {"title": title_of(settings), "config": settings.resolved}
    return metadata | {"gpu": settings.gpu.to_dict()} | ({"designs": designs} if designs else {})


def described_designs(settings: Settings) -> list[str]:
    return [f"{name}: {_chip(gpu, settings.gpu)}" for name, gpu in settings.designs.items()]


def chips_of(settings: Settings) -> str:
    count = len(settings.designs)
    return wording.plural(count, "design") if count else settings.gpu.name


def title_of(settings: Settings) -> str:
    """Such as `smoke on mi300a, clock_mhz=1700`."""
    gpu = settings.gpu
    changes = {name: getattr(gpu, name) for name in _changed(gpu, gpu)}
    for column in settings.gpu_changes:  # of a GPU that is not shipped
        changes[_short(column)] = getattr(gpu, _short(column))
    changes |= {_short(column): values for column, values in settings.gpu_axes.items()}
    for key, value in settings.typed.items():
        if key.startswith(_TELLING_KEYS) and (key, value) != ("grid.benchmark", None):
            changes.setdefault(_short(key), value)
    return _with_changes(f"{settings.name} on {chips_of(settings)}", changes)


def _chip(gpu: engine.GpuConfig, usual: engine.GpuConfig) -> str:
    return _with_changes(gpu.name, {name: getattr(gpu, name) for name in _changed(gpu, usual)})


def _changed(gpu: engine.GpuConfig, usual: engine.GpuConfig) -> list[str]:
    """Against the shipped GPU of its name, if there is one."""
    stock = engine.load_gpu(gpu.name) if gpu.name in engine.gpu_names() else usual
    names = [name for name in gpu.to_dict() if name not in ("name", "calibrated")]
    return [name for name in names if getattr(gpu, name) != getattr(stock, name)]


def _short(key: str) -> str:
    return key.removeprefix(GRID_PREFIX).removeprefix("gpu.")


def _with_changes(start: str, changes: dict[str, Any]) -> str:
    words = [f"{name}={_value(name, value)}" for name, value in changes.items()]
    return wording.some([start, *words], MAX_NAMED_CHANGES + 1)


def _value(name: str, value: Any) -> str:
    if not isinstance(value, list):
        return wording.brief(name, value) or "null"
    items = [wording.brief(name, item) for item in value]
    is_long = len(items) > 3 and len(",".join(items)) > MAX_VALUE_LENGTH
    return f"[{','.join([items[0], '…', items[-1]] if is_long else items)}]"
