"""Merging conf/config.yaml, a sweep file and all that its `defaults` list names, with Hydra."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from orchestrator.config.dotted_keys import flatten
from orchestrator.config.sweep_file import SHIPPED_FOLDER, find_in, find_sweep, read_sweep
from orchestrator.errors import BadInput

CONFIG_FOLDER = SHIPPED_FOLDER.parent
# Hydra would merge a GPU's name, or a second GPU, into the values of the default one.
_GPU_KEY = "_gpu"
_GLOBAL_HEADER = "@package _global_"


def merge_defaults(file: Path | None, folders: Sequence[Path]) -> tuple[dict[str, Any], str]:
    """Values by dotted key, with interpolations as they were written, and the default GPU."""
    try:
        chosen = [f"+sweep={_Registry(folders).add(file, ())}"] if file else []
        with initialize_config_dir(str(CONFIG_FOLDER.resolve()), version_base="1.3"):
            config = compose("config", chosen)
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error.__cause__ or error).partition("\n\n")[0]
        raise BadInput(f"cannot use the sweep file {file}: {cause}") from error
    merged: Any = OmegaConf.to_container(config)
    default_gpu = merged.pop("gpu")["name"]
    return flatten(merged | {"gpu": merged.pop(_GPU_KEY, {})}), default_gpu


class _Registry:
    """Hands Hydra the files, wherever they lie, as our own stricter reader has read them."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._numbers = itertools.count()

    def add(self, file: Path, referrers: tuple[Path, ...], section: str | None = None) -> str:
        """Returns its name in Hydra's store. The contents go under `section`, if one is given."""
        if file.resolve() in referrers:
            raise BadInput(f"the sweep file {file} is among its own defaults")
        content = read_sweep(file)
        listed = content.pop("defaults", None) or []
        entries = listed if isinstance(listed, list) else [listed]
        names = [self._entry(entry, file, (*referrers, file.resolve())) for entry in entries]
        return self._store({section: content} if section else content, list(filter(None, names)))

    def _entry(self, entry: Any, file: Path, referrers: tuple[Path, ...]) -> str | None:
        if entry == "_self_":
            return entry
        if entry in ("config", "/config"):
            return None  # every sweep starts from it
        group, option = _group_and_option(entry, file)
        folders = [file.parent, *self._folders, file.parent.parent]
        if option is None:
            return None
        if group == "gpu":
            own = find_in([folder / "gpu" for folder in folders], option)
            return self._store({"gpu": str(own or option)}, [])
        if group == "sweep":
            return self.add(find_sweep(option, folders[:-1], passing_over=file), referrers)
        member = find_in([folder / group for folder in folders], option)
        if member is None:
            raise BadInput(f"{file} has {group}/{option} among its defaults, which does not exist")
        is_global = _GLOBAL_HEADER.encode() in member.read_bytes()
        return self.add(member, referrers, None if is_global else group)

    def _store(self, content: dict[str, Any], defaults: list[str]) -> str:
        gpu = content.pop("gpu", None) or {}
        gpu = dict(gpu) if isinstance(gpu, dict) else {"base": gpu}
        for key in [key for key in content if str(key).startswith("gpu.")]:
            gpu[key.removeprefix("gpu.")] = content.pop(key)
        if "_self_" not in defaults:
            defaults = [*defaults, "_self_"]
        name = f"_file{next(self._numbers)}"
        node = {"defaults": defaults, _GPU_KEY: gpu, **content}
        ConfigStore.instance().store(name, node, group="sweep", package="_global_")
        return name


def _group_and_option(entry: Any, file: Path) -> tuple[str, str | None]:
    """For `NAME`, `/GROUP/NAME`, `GROUP: NAME` or `override /GROUP: NAME`."""
    if isinstance(entry, dict) and len(entry) == 1:
        [(group, option)] = entry.items()
        name = str(group).split()[-1].partition("@")[0].strip("/")
        return name, None if option is None else str(option)
    if not isinstance(entry, str):
        raise BadInput(f"{file} has {entry!r} among its defaults, which is no name of a file")
    for group in ("gpu", "sweep"):
        if entry.startswith(f"/{group}/"):
            return group, entry.removeprefix(f"/{group}/").partition("@")[0]
    return "sweep", entry.removesuffix("@_here_").removesuffix("@_global_")
