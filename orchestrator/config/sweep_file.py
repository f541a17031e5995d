"""Finding and reading a sweep's YAML file, shipped or the user's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import engine
from engine.errors import ConfigError
from engine.support.settings_file import SUFFIXES, read_settings
from orchestrator.config import designs
from orchestrator.errors import BadInput, unknown_name

SHIPPED_FOLDER = Path(__file__).parents[1] / "conf" / "sweep"


def shipped_sweeps() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED_FOLDER.glob("*.yaml"))}


def find_sweep(
    name: str, config_dirs: Sequence[Path] = (), passing_over: Path | None = None
) -> Path:
    """A path, or a name in a --config-dir, among the shipped sweeps or in the current folder.

    `passing_over` lets a file build on the shipped sweep whose name it shares.
    """
    path = Path(name).expanduser()
    if _has_suffix(path) and path.is_file() and not passing_over:
        return path
    own = [folder for root in config_dirs for folder in (root / "sweep", root)]
    for folder in (*own, SHIPPED_FOLDER, Path(), Path("sweep"), Path("conf", "sweep")):
        if (file := find_in([folder], name)) and not (passing_over and file.samefile(passing_over)):
            return file
    if str(path) != path.stem:
        raise BadInput(f"the sweep file {name} does not exist")
    raise unknown_name("sweep", name, shipped_sweeps())


def find_gpu(name: str, config_dirs: Sequence[Path]) -> str:
    """What engine.load_gpu takes: the user's file of that name, or else the name itself."""
    folders = [root / "gpu" for root in config_dirs]
    if name.lower() not in engine.gpu_names():
        folders += [*config_dirs, Path("gpu"), Path("conf", "gpu")]
    return name if Path(name).is_file() else str(find_in(folders, name) or name)


def find_in(folders: Sequence[Path], name: str) -> Path | None:
    """The first YAML file of that name, which may come with a suffix or without."""
    path = Path(name).expanduser()
    stem = path.with_suffix("") if _has_suffix(path) else path
    spellings = [path] * _has_suffix(path) + [f"{stem}{suffix}" for suffix in SUFFIXES]
    files = (folder / spelling for folder in folders for spelling in spellings)
    return next((file for file in files if file.is_file()), None)


def _has_suffix(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_sweep(path: Path) -> dict[str, Any]:
    try:
        content = read_settings(path, "sweep file")
    except ConfigError as error:
        raise BadInput(str(error)) from None
    if content.get(designs.SECTION):
        content[designs.SECTION] = designs.spelt_out(content[designs.SECTION])
    return _anchor_paths(content, path.resolve().parent)


def describe_sweep(path: Path) -> str:
    """The file's first comment, apart from Hydra's header."""
    lines = path.read_text(encoding="utf-8").splitlines()
    comments = (line[1:].strip() for line in lines if line.startswith("#"))
    return next((comment for comment in comments if not comment.startswith("@")), "")


def _anchor_paths(value: Any, folder: Path, key: object = None) -> Any:
    """Makes the paths of files that lie beside the sweep file work from any folder."""
    if isinstance(value, dict):
        return {name: _anchor_paths(item, folder, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_anchor_paths(item, folder, key) for item in value]
    if not isinstance(value, str):
        return value
    names_file = key in ("benchmark", "gpu", "base") and Path(value).suffix in (".py", *SUFFIXES)
    names_file |= str(key).rpartition(".")[2] in engine.GPU_POLICIES and value.endswith(".py")
    if (names_file or key == "ground_truth") and (folder / value).exists():
        return str(folder / value)
    return value
