"""Reading the YAML files in which users keep settings."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from engine.errors import ConfigError

SUFFIXES = (".yaml", ".yml")
_DECIMAL = re.compile(r"-?\d{1,4000}")  # Python refuses to convert much longer ones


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
        return int(node.value) if _DECIMAL.fullmatch(node.value) else node.value


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def read_settings(path: Path, kind: str) -> dict[str, Any]:
    """`kind` says in errors what the file is for."""
    try:
        with path.open("rb") as file:
            content = yaml.load(file, _Loader)
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise ConfigError(f"cannot read the {kind} {path}: {error}") from None
    if not isinstance(content, dict):
        raise ConfigError(f"the {kind} {path} must hold `key: value` lines")
    for key, count in Counter(_dotted_keys(content)).items():
        if count > 1:
            raise ConfigError(f"cannot read the {kind} {path}: '{key}' is set twice")
    return content


def _dotted_keys(content: dict[Any, Any]) -> Iterator[str]:
    """`a: {b: 1}` and `a.b: 1` set the same."""
    for key, value in content.items():
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _dotted_keys(value))
        else:
            yield str(key)
