"""A GPU's choice of a policy: one that is shipped, or a file of the user's."""

import ast
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import ConfigError
from engine.gpu.versions import note
from engine.support.disk_cache import digest
from engine.support.spelling import suggestion

# What is stored names a file together with the digest of what it held.
_FILE = re.compile(r"(.+\.py)(?:@([0-9a-f]{12}))?", re.IGNORECASE | re.DOTALL)


class PolicyFile(str):
    """A file's name as it was given. It carries the text, so the file is read only once."""

    path: str
    stamp: str
    source: str | None  # None if a stored GPU names a file that is gone

    @property
    def stored(self) -> str:
        return f"{self.path}@{self.stamp}"

    def __repr__(self) -> str:
        return repr(self.stored)

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other) is True and self.stamp == getattr(other, "stamp", self.stamp)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


@dataclass(frozen=True)
class GpuPolicy:
    """The first that is shipped is built into the model. A file must define the `functions`."""

    meaning: str
    shipped: tuple[str, ...]
    functions: tuple[str, ...]

    def check(self, name: str, value: Any) -> str:
        if isinstance(value, PolicyFile):
            return self._complete(name, value)
        text = os.fspath(value) if isinstance(value, os.PathLike) else str(value).strip()
        if match := _FILE.fullmatch(text):
            return self._complete(name, _read(name, match[1], match[2]))
        if text.lower() not in self.shipped:
            hint = suggestion(text, self.shipped)
            raise ConfigError(f"gpu.{name} is neither shipped nor a .py file: {text!r}; {hint}")
        return text.lower()

    def _complete(self, name: str, file: PolicyFile) -> PolicyFile:
        if file.source is None:
            return file
        try:
            statements = ast.parse(file.source, file).body
        except (SyntaxError, ValueError) as error:
            raise ConfigError(f"gpu.{name}: {file} is not Python: {error}") from None
        defined = [each.name for each in statements if isinstance(each, ast.FunctionDef)]
        if missing := [each for each in self.functions if each not in defined]:
            raise ConfigError(f"gpu.{name}: {file} must define {' and '.join(missing)}")
        return file


def beside(folder: Path, value: Any) -> Any:
    """A policy's file is looked for beside the file that names it."""
    is_file = isinstance(value, str) and _FILE.fullmatch(value.strip())
    return str(folder / Path(value.strip()).expanduser()) if is_file else value


def _read(name: str, given: str, stored_stamp: str | None) -> PolicyFile:
    file = PolicyFile(given)
    file.path = os.path.abspath(os.path.expanduser(given))
    try:
        file.source = Path(file.path).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        if not stored_stamp:
            raise ConfigError(f"gpu.{name}: cannot read {file.path}: {error.strerror}") from None
        file.source, file.stamp = None, stored_stamp
        return file
    file.stamp = digest(file.source)[:12]
    if stored_stamp not in (None, file.stamp):
        note(f"gpu.{name}: {given} has changed since this GPU was stored")
    return file
