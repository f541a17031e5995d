"""Composing conf/config.yaml, a GPU, a sweep file and the command line with Hydra."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

import engine
from orchestrator.dotted_keys import flatten
from orchestrator.errors import BadInput
from orchestrator.sweep_file import SHIPPED_FOLDER, find_sweep, read_sweep

CONFIG_FOLDER = SHIPPED_FOLDER.parent
MAX_RANGE_VALUES = 1_000_000
# Hydra's grammar would refuse the brackets, commas and accents that paths and names may hold.
TEXT_KEYS = (
    "sweep",
    "gpu",
    "gpu.base",
    "name",
    "output_dir",
    "ground_truth",
    "ray.address",
    "mlflow.tracking_uri",
    "mlflow.experiment",
)


@dataclass
class Composed:
    """Values by dotted key, such as `grid.num_blocks`. Nothing has been validated yet."""

    values: dict[str, Any]
    gpu: str | Mapping[str, Any]
    """What engine.load_gpu takes. `values` holds the changes to it, as `gpu.NAME`."""
    replaced_benchmarks: list[str] = field(default_factory=list)
    """The sweep file's benchmarks, if the command line named others."""
    typed_keys: Sequence[str] = ()
    """The keys that the command line set."""


def known_keys() -> list[str]:
    """Every key of config.yaml."""
    return [key for key in flatten(read_sweep(CONFIG_FOLDER / "config.yaml")) if key != "defaults"]


def compose_config(overrides: Sequence[str], config_dirs: Sequence[Path] = ()) -> Composed:
    typed = dict(map(_parse_override, overrides))
    searched = [Path(uri.removeprefix("file://")) for uri in typed.pop("hydra.searchpath", [])]
    sweep = typed.pop("sweep", None)
    file = find_sweep(sweep, [*config_dirs, *searched]) if sweep else None
    content = read_sweep(file) if file else {}
    # Hydra would merge a GPU's name, or a second GPU, into the values of the default one.
    file_gpu = flatten({"gpu": content.pop("gpu", None) or {}})
    file_gpu |= {key: content.pop(key) for key in list(content) if str(key).startswith("gpu.")}
    composed = _compose(content, file)
    group_gpu = composed.pop("gpu")
    values = flatten(composed) | file_gpu
    values["name"] = values.get("name") or (file.stem if file else "sweep")

    typed_gpu = _pop_gpu_choice(typed)
    if typed_gpu and "gpu.arch" in values:
        # The file describes a whole GPU, as a stored config does, and the command line another.
        values = {key: value for key, value in values.items() if not key.startswith("gpu.")}
    named_gpu = _pop_gpu_choice(values)
    replaced = values.get("grid.benchmark") if "grid.benchmark" in typed else None
    for key, value in flatten(typed).items():
        if key.startswith(("gpu.", "grid.gpu.")):
            parameter = key.removeprefix("grid.")
            values.pop(parameter, None)
            values.pop(f"grid.{parameter}", None)
        if value is None and key.split(".")[0] in ("gate", "grid"):
            for inner in [name for name in values if name.startswith(f"{key}.")]:
                values[inner] = None
        values[key] = value
    return Composed(values, typed_gpu or named_gpu or group_gpu, as_list(replaced), list(typed))


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _pop_gpu_choice(values: dict[str, Any]) -> str | None:
    choice = values.pop("gpu", None) or values.pop("gpu.base", None)
    if isinstance(choice, list) or str(choice).startswith("[") or "grid.gpu" in values:
        raise BadInput("a sweep runs on one GPU. Run one for each gpu=NAME, then `compare` them.")
    if choice is None and values.get("gpu.name") in engine.gpu_names():
        return values.pop("gpu.name")
    return None if choice is None else str(choice)


def _compose(content: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """Goes through Hydra, so that a sweep file may use a defaults list and interpolation."""
    try:
        ConfigStore.instance().store("_chosen", content, group="sweep", package="_global_")
        with initialize_config_dir(str(CONFIG_FOLDER.resolve()), version_base="1.3"):
            config = compose("config", ["+sweep=_chosen"], return_hydra_config=True)
        gpu_name = config.hydra.runtime.choices.gpu
        keys = [str(key) for key in config if key != "hydra"]
        composed: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, keys), resolve=True)
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error.__cause__ or error).partition("\n\n")[0].replace("_chosen", "")
        raise BadInput(f"cannot use the sweep file {file}: {cause}") from error
    if isinstance(composed["gpu"], dict):
        composed["gpu"] = {"name": gpu_name} | composed["gpu"]
    return composed


def _parse_override(text: str) -> tuple[str, Any]:
    """A key needs no `+`, since validation finds misspelt ones. `~key` sets it to null."""
    key, equals, value = text.lstrip("+").partition("=")
    if key.startswith("~"):
        return key[1:], None
    if not equals:
        raise BadInput(f"'{text}' is not an override of the form key=value")
    if key in TEXT_KEYS:
        return key, None if value in ("", "null") else value.strip("'\"")
    if key == "grid.benchmark":
        return key, [name.strip(" '\"") for name in value.strip("[]").split(",") if name.strip()]
    try:
        override = OverridesParser.create().parse_override(f"{key}={value}")
        if not override.is_sweep_override():
            return key, override.value()
        values = []
        for item in override.sweep_iterator():
            values.append(item)
            if len(values) > MAX_RANGE_VALUES:
                raise BadInput(f"{text} has more than {MAX_RANGE_VALUES:,} values")
    except HydraException as error:
        cause = str(error).splitlines()[0]
        raise BadInput(f"cannot parse {text}: {cause}. A list is written [1,2].") from error
    return key, values
