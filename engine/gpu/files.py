"""Reading a GPU from its file, and what to store so that it can be read again."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from engine.errors import ConfigError
from engine.gpu.config import GPU_PARAMETERS, GPU_POLICIES, GpuConfig
from engine.gpu.policy import beside
from engine.gpu.versions import VERSION, migrate, note
from engine.support.disk_cache import digest
from engine.support.settings_file import SUFFIXES, read_settings
from engine.support.spelling import suggestion

GPU_FOLDER = Path(__file__).parents[1] / "gpus"
_ROOT_GPU = "mi300x"  # the one shipped file that has every parameter


def gpu_names() -> list[str]:
    return sorted(path.stem for path in GPU_FOLDER.glob("*.yaml"))


def load_gpu(gpu: "str | os.PathLike[str] | Mapping[str, Any] | GpuConfig") -> GpuConfig:
    """A shipped GPU by name, or one from a YAML file or its contents.

    The key `base` names the GPU, shipped or in a file, that supplies the values left out.
    """
    if isinstance(gpu, GpuConfig):
        return gpu
    if isinstance(gpu, Mapping):
        return _from_values(gpu, ())
    return _read(Path(gpu), ()) if _is_file_name(gpu) else _shipped(str(gpu))


def stored_form(gpu: GpuConfig) -> dict[str, Any]:
    """What a file must hold for any later release to read the GPU."""
    values = gpu.to_dict()
    return (
        {"version": VERSION} | values | ({"checksum": _checksum(values)} if gpu.calibrated else {})
    )


def _checksum(values: Mapping[str, Any]) -> str:
    """Tells a calibrated GPU from an edited copy. It covers no name, as names may change."""
    numbers = [value for key, value in values.items() if key in GPU_PARAMETERS | GPU_POLICIES]
    texts = (str(float(each) if type(each) is int else each) for each in numbers)
    return f"x{digest(*sorted(texts))[:8]}"  # YAML could take bare digits for a number


def _is_file_name(name: "str | os.PathLike[str]") -> bool:
    return Path(name).suffix.lower() in SUFFIXES


@functools.cache
def _shipped(name: str) -> GpuConfig:
    if name == _ROOT_GPU:
        return GpuConfig(**migrate(read_settings(GPU_FOLDER / f"{name}.yaml", "GPU file")))
    if name in gpu_names():
        return _read(GPU_FOLDER / f"{name}.yaml", ())
    if name.lower() in gpu_names():
        return _shipped(name.lower())
    if of_arch := _shipped_of(name.lower()):
        raise ConfigError(f"{name} is an architecture, not a GPU; name {' or '.join(of_arch)}")
    raise ConfigError(f"unknown GPU {name!r}; {suggestion(name, gpu_names())}")


def _shipped_of(arch: object) -> list[str]:
    """Calibrated ones first."""
    names = [name for name in gpu_names() if _shipped(name).arch == arch]
    return sorted(names, key=lambda name: not _shipped(name).calibrated)


def _read(path: Path, referrers: tuple[Path, ...]) -> GpuConfig:
    place = path.expanduser().resolve()
    if place in referrers:
        raise ConfigError(f"the GPU file {path} is its own base")
    values = read_settings(path.expanduser(), "GPU file")
    return _from_values({"name": path.stem} | values, (*referrers, place))


def _from_values(stored: Mapping[str, Any], files: tuple[Path, ...]) -> GpuConfig:
    """`files` holds the one that the values come from, after those that have it as their base."""
    values = migrate(stored)
    base, checksum = values.pop("base", None), values.pop("checksum", None)
    start = _nearest_shipped(values) if base is None else _base(str(base), files)
    policies = [key for key in values if key in GPU_POLICIES and files]
    gpu = start.replace(**values | {key: beside(files[-1].parent, values[key]) for key in policies})
    if checksum is not None:
        is_edited = checksum != _checksum(values)
    else:
        is_edited = "version" in stored and _is_edited_copy(gpu, files)
    return gpu.replace(calibrated=False) if is_edited else gpu


def _is_edited_copy(gpu: GpuConfig, files: tuple[Path, ...]) -> bool:
    """Whether it comes from a shipped file that was copied and changed, but not renamed."""
    if gpu.name not in gpu_names() or (files and files[-1].parent == GPU_FOLDER.resolve()):
        return False
    return not gpu.is_same_chip(_shipped(gpu.name))


def _base(name: str, files: tuple[Path, ...]) -> GpuConfig:
    """A file is looked for beside the one that names it. Without a suffix, a shipped GPU wins."""
    folder = files[-1].parent if files else Path()
    if _is_file_name(name):
        return _read(folder / Path(name).expanduser(), files)
    own = [file for suffix in SUFFIXES if (file := folder / f"{name}{suffix}").is_file()]
    return _read(own[0], files) if own and name.lower() not in gpu_names() else _shipped(name)


def _nearest_shipped(values: Mapping[str, Any]) -> GpuConfig:
    """A file without a base lists a whole GPU, but not the parameters that came after it."""
    if "arch" not in values:
        _shipped(_ROOT_GPU).replace(**values)  # a misspelt key is the likelier slip
        raise ConfigError("the GPU has no base; `base: mi300x` takes the rest from that GPU")
    of_arch = _shipped_of(values["arch"])
    kin = [name for name in (values.get("name"), _ROOT_GPU) if name in of_arch]
    nearest = _shipped([*kin, *of_arch, _ROOT_GPU][0])
    if missing := [key for key in nearest.to_dict() if key not in values]:
        note(f"the GPU does not set {', '.join(missing)}: the values of {nearest.name} are used")
    return nearest
