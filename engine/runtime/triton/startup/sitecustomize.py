"""Every Python under `wavesweep exec` runs this as it starts, so it does next to nothing until the
program imports torch or triton. It must load in any Python 3, with or without wavesweep."""

import importlib.machinery
import importlib.util
import os
import pkgutil
import sys
from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))
_ROOT = os.path.normpath(os.path.join(_HERE, *[os.pardir] * 4))


def _load(spec: Any) -> Any:
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _attach() -> None:
    """Programs often have an `engine` of their own. Ours is needed only to find its parts."""
    ours: Any = importlib.machinery.PathFinder.find_spec("engine", [_ROOT])
    found: Any = importlib.util.find_spec("engine")
    is_taken = bool(found) and os.path.realpath(found.origin or "") != os.path.realpath(ours.origin)
    theirs = sys.modules.pop("engine", None) if is_taken else None
    try:
        engine = sys.modules.get("engine") or _load(ours)
        for part in pkgutil.iter_modules(engine.__path__, "engine.") if is_taken else ():
            if part.ispkg and part.name != "engine.commands":
                importlib.import_module(part.name)
        activation = importlib.import_module("engine.runtime.triton.activation")
    finally:
        if is_taken:
            del sys.modules["engine"]
        if theirs:
            sys.modules["engine"] = theirs
    activation.attach_to_exec()


class _Trigger:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in ("torch", "triton") or "WAVESWEEP_TRITON_SOCKET" not in os.environ:
            return None
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        problem = None
        if not (importlib.util.find_spec("torch") and importlib.util.find_spec("triton")):
            problem = "it needs both torch and triton"
        elif sys.version_info < (3, 11):  # noqa: UP036
            problem = "it is older than 3.11"
        else:
            try:
                _attach()
            except (ImportError, OSError) as error:
                problem = str(error)
        if problem and importlib.util.find_spec(name):
            advice = "Install wavesweep there, with its `triton` extra."
            words = f"warning: {sys.executable} gets no simulated GPU: {problem}. {advice}"
            print(words, file=sys.stderr)
        return importlib.util.find_spec(name)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _Trigger())
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
    _hidden = importlib.machinery.PathFinder.find_spec(__name__)
    if _hidden:
        _load(_hidden)
