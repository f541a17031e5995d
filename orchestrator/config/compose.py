"""Composing conf/config.yaml, a GPU, a sweep file and the command line."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

import engine
from engine.gpu.versions import current_name, migrate
from orchestrator.config import designs
from orchestrator.config.defaults import CONFIG_FOLDER, merge_defaults
from orchestrator.config.dotted_keys import flatten
from orchestrator.config.overrides import list_items, parse_override
from orchestrator.config.sweep_file import find_gpu, find_sweep, read_sweep
from orchestrator.errors import BadInput
from orchestrator.point import GPU_PREFIX


@dataclass
class Composed:
    """Values by dotted key, such as `grid.num_blocks`. Nothing has been validated yet."""

    values: dict[str, Any]
    gpu: engine.GpuConfig
    """`values` holds the changes to it, as `gpu.NAME`."""
    replaced_benchmarks: list[str] = field(default_factory=list)
    """The sweep file's benchmarks, if the command line named others."""
    typed_keys: Sequence[str] = ()
    """The keys that the command line set."""


def known_keys() -> list[str]:
    """Every key of config.yaml."""
    return [key for key in flatten(read_sweep(CONFIG_FOLDER / "config.yaml")) if key != "defaults"]


def compose_config(
    overrides: Sequence[str],
    config_dirs: Sequence[Path] = (),
    sections: dict[str, Any] | None = None,
) -> Composed:
    """`sections` are overrides that a script gives as data."""
    typed = _with_current_names((sections or {}) | dict(map(parse_override, overrides)))
    searched = [Path(uri.removeprefix("file://")) for uri in typed.pop("hydra.searchpath", [])]
    folders = [*config_dirs, *searched]
    sweep = typed.pop("sweep", None)
    file = find_sweep(sweep, folders) if sweep else None
    values, default_gpu = merge_defaults(file, folders)
    values["name"] = values.get("name") or (file.stem if file else "sweep")
    migrate({"version": values.pop("gpu.version")} if "gpu.version" in values else {})
    values = _with_current_names(values)

    typed_gpus, file_gpus = _pop_gpu_choice(typed), _pop_gpu_choice(values)
    whole_gpu = {} if file_gpus else _pop_whole_gpu(values)
    replaced = values.get("grid.benchmark") if "grid.benchmark" in typed else None
    _apply_designs(typed, values)
    _apply(typed, values)
    folders += [file.parent] if file else []
    chosen = typed_gpus or file_gpus
    if len(chosen) > 1:
        if any(key.startswith(designs.PREFIX) for key in values):
            raise BadInput("a list of GPUs cannot go with designs. Give each design a `base`.")
        values |= flatten(designs.spelt_out(chosen), designs.PREFIX)
    if chosen or not whole_gpu:
        name = _interpolate(values | {"choice": [*chosen, default_gpu][0]}, None, ["choice"])
        gpu = engine.load_gpu(find_gpu(str(name["choice"]), folders))
    else:
        gpu = engine.load_gpu(whole_gpu)
    values |= _interpolate(values, gpu, list(values))
    for key, value in values.items():
        if key.startswith(designs.PREFIX) and key.endswith((".base", ".gpu")) and value:
            values[key] = find_gpu(str(value), folders)
    return Composed(values, gpu, as_list(replaced), list(typed))


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _with_current_names(values: dict[str, Any]) -> dict[str, Any]:
    current = {}
    for key, value in values.items():
        section, prefix, name = key.partition(GPU_PREFIX)
        if not prefix or section not in ("", "grid."):
            current[key] = value
        elif new_name := current_name(name):
            current[section + prefix + new_name] = value
    return current


def _pop_gpu_choice(values: dict[str, Any]) -> list[str]:
    """Several GPUs are the designs of a study."""
    choices = [values.pop(key, None) for key in ("grid.gpu", "gpu", "gpu.base")]
    choice = next(filter(None, choices), None)
    is_only_named = "gpu.arch" not in values and values.get("gpu.name") in engine.gpu_names()
    if choice is None and is_only_named:
        return [values.pop("gpu.name")]
    if isinstance(choice, str) and not Path(choice).exists():
        return list_items(choice)
    return list(map(str, as_list(choice)))


def _apply_designs(typed: dict[str, Any], values: dict[str, Any]) -> None:
    """Takes out of `typed` what adds or drops whole designs, as `~designs.NAME` does."""
    for key in [key for key in typed if key.split(".")[0] == designs.SECTION]:
        name, value = key.removeprefix(designs.PREFIX), typed[key]
        members = [each for each in values if each.startswith(f"{key}.")]
        if "." in name and not (members or isinstance(value, dict)):
            continue  # one parameter of a design
        del typed[key]
        if value is None or key == designs.SECTION:
            if not members and key != designs.SECTION:
                raise BadInput(f"there is no design '{name}' to drop")
            for member in members:
                del values[member]
        if value is not None:
            added = value if key == designs.SECTION else {name: value}
            values |= flatten(designs.spelt_out(added), designs.PREFIX)


def _pop_whole_gpu(values: dict[str, Any]) -> dict[str, Any]:
    """A stored config lists a whole GPU. Its axes and interpolations stay behind as changes."""
    if "gpu.arch" not in values:
        return {}
    fixed = [
        key
        for key, value in values.items()
        if key.startswith(GPU_PREFIX) and not isinstance(value, list) and "${" not in str(value)
    ]
    return {key.removeprefix(GPU_PREFIX): values.pop(key) for key in fixed}


def _apply(typed: dict[str, Any], values: dict[str, Any]) -> None:
    for key, value in flatten(typed).items():
        if key.startswith(("gpu.", "grid.gpu.")):
            parameter = key.removeprefix("grid.")
            values.pop(parameter, None)
            values.pop(f"grid.{parameter}", None)
        if value is None and key.split(".")[0] in ("gate", "grid"):
            for inner in [name for name in values if name.startswith(f"{key}.")]:
                values[inner] = None
        values[key] = value


def _interpolate(
    values: dict[str, Any], gpu: engine.GpuConfig | None, keys: Sequence[str]
) -> dict[str, Any]:
    """The values of `keys`, with each `${...}` replaced by what the finished sweep has."""
    resolved = {key: values[key] for key in keys}
    pending = [key for key in keys if "${" in str(values[key])]
    if not pending:
        return resolved
    config = OmegaConf.create({"gpu": gpu.to_dict() if gpu else {}})
    try:
        for key, value in values.items():
            if value is not None or OmegaConf.select(config, key) is None:
                OmegaConf.update(config, key, value, merge=False)
        for key in pending:
            value = OmegaConf.select(config, key)
            is_nested = OmegaConf.is_config(value)
            resolved[key] = OmegaConf.to_container(value, resolve=True) if is_nested else value
    except OmegaConfBaseException as error:
        raise BadInput(f"cannot resolve {key}: {str(error).splitlines()[0]}") from error
    return resolved
