"""Keeping libraries from importing, at length, whatever they find installed."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace


@contextmanager
def without(*packages: str) -> Iterator[None]:
    """To this thread these seem to be missing, unless they have been imported."""
    thread = threading.get_ident()

    def refuse(name: str, *_: object) -> None:
        if name in packages and threading.get_ident() == thread:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    finder = SimpleNamespace(find_spec=refuse)
    sys.meta_path = [finder, *sys.meta_path]  # another thread may be going through the old list
    try:
        yield
    finally:
        sys.meta_path = [each for each in sys.meta_path if each is not finder]
