"""Reading and writing the YAML and MessagePack files that libraries and states come in."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgpack
import pydantic
import yaml

from engine.support import disk_cache
from engine.support.files import write_atomically
from experiments.kit.errors import InvalidPoint

_YAML_SUFFIXES = (".yaml", ".yml")
_ERRORS_SHOWN = 3
# YAML of this size is kept in the cache as MessagePack, which loads thirty times as fast.
_SLOW_YAML_BYTES = 1 << 19
_CACHE_SECTION = "library-yaml"


class LibraryError(InvalidPoint):
    """A library or a solution state is missing or malformed."""


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Report bad data as a LibraryError that says where it is, down to the key."""
    try:
        yield
    except pydantic.ValidationError as error:
        faults = "; ".join(_describe(fault) for fault in error.errors()[:_ERRORS_SHOWN])
        raise LibraryError(f"{where}: {faults}") from None
    except (ValueError, RecursionError) as error:
        raise LibraryError(f"{where}: {error}") from None


def _describe(fault: Any) -> str:
    key = ".".join(str(part) for part in fault["loc"] if part != "[key]")
    message = fault["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message


def load(path: Path) -> Any:
    """The content of a file: YAML if its suffix says so, else MessagePack."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise LibraryError(f"cannot read {path}: {error.strerror}") from None
    try:
        if _is_yaml(path):
            return _load_yaml(data)
        return msgpack.unpackb(data, strict_map_key=False)
    except yaml.YAMLError as error:
        raise LibraryError(f"{path} is not valid YAML: {error}") from None
    except (ValueError, TypeError) as error:
        raise LibraryError(
            f"{path} is not valid MessagePack ({error}); the name of a YAML file ends in .yaml"
        ) from None


def _load_yaml(text: bytes) -> Any:
    if len(text) < _SLOW_YAML_BYTES:
        return yaml.load(text, yaml.CSafeLoader)
    key = disk_cache.digest(text)
    if packed := disk_cache.read(_CACHE_SECTION, key):
        return msgpack.unpackb(packed, strict_map_key=False)
    document = yaml.load(text, yaml.CSafeLoader)
    with suppress(TypeError, ValueError, OverflowError):  # what MessagePack cannot hold
        disk_cache.write(msgpack.packb(document), _CACHE_SECTION, key)
    return document


def save(document: Any, path: Path) -> None:
    """The counterpart of `load`. A write that fails leaves an earlier file as it was."""
    if _is_yaml(path):
        data = yaml.dump(
            document, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None
        ).encode()
    else:
        data = msgpack.packb(document)
    write_atomically(path, data)


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in _YAML_SUFFIXES
