"""Keeping libraries from importing, at length, whatever they find installed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace


@contextmanager
def without(*packages: str) -> Iterator[None]:
    """These seem to be missing, unless they have been imported."""

    def refuse(name: str, *_: object) -> None:
        if name in packages:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    sys.meta_path.insert(0, finder := SimpleNamespace(find_spec=refuse))
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
