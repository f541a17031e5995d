import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.support.imports import without


def test_a_package_is_hidden_from_one_thread_and_for_a_while(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("hidden_one", "hidden_two"):
        (tmp_path / f"{name}.py").write_text("VALUE = 7")
    finders = list(sys.meta_path)
    with without("hidden_one", "hidden_two"), ThreadPoolExecutor() as other:
        with pytest.raises(ModuleNotFoundError):
            importlib.import_module("hidden_one")
        assert other.submit(importlib.import_module, "hidden_two").result().VALUE == 7
    assert importlib.import_module("hidden_one").VALUE == 7
    assert sys.meta_path == finders
