"""Finding and reading a sweep's YAML file, shipped or the user's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from orchestrator.errors import BadInput, unknown_name

SHIPPED_FOLDER = Path(__file__).parent / "conf" / "sweep"
SUFFIXES = (".yaml", ".yml")


def _complaint(key: yaml.Node, problem: str) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=f"'{key.value}' {problem}", problem_mark=key.start_mark)


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key or an empty axis, and reads neither `010` as 8 nor `1:30` as 90."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                raise _complaint(key, "is set twice")
            seen.add(str(key.value))
            if key.value in ("grid", "gpu") and isinstance(value, yaml.MappingNode):
                for name, setting in value.value:
                    if setting.value == "":
                        raise _complaint(name, "has no value")
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int | str:
        return int(node.value) if node.value.removeprefix("-").isdecimal() else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def shipped_sweeps() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED_FOLDER.glob("*.yaml"))}


def find_sweep(name: str, config_dirs: Sequence[Path] = ()) -> Path:
    """A path, or a name in a --config-dir, among the shipped sweeps or in the current folder."""
    path = Path(name).expanduser()
    if path.suffix.lower() in SUFFIXES and path.is_file():
        return path
    stem = path.with_suffix("") if path.suffix.lower() in SUFFIXES else path
    own = [folder for root in config_dirs for folder in (root / "sweep", root)]
    for folder in (*own, SHIPPED_FOLDER, Path(), Path("sweep"), Path("conf", "sweep")):
        for suffix in SUFFIXES:
            if (file := folder / f"{stem}{suffix}").is_file():
                return file
    if str(path) != path.stem:
        raise BadInput(f"the sweep file {name} does not exist")
    raise unknown_name("sweep", name, shipped_sweeps())


def read_sweep(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = yaml.load(file, _Loader)
    except (OSError, yaml.YAMLError) as error:
        raise BadInput(f"cannot read the sweep file {path}: {error}") from error
    if not isinstance(content, dict):
        raise BadInput(f"the sweep file {path} must hold `key: value` lines, such as a `grid:`")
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
    if (names_file or key == "ground_truth") and (folder / value).exists():
        return str(folder / value)
    return value
