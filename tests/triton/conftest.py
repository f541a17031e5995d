from importlib.util import find_spec

import pytest

import engine


class WithoutTheExtra(pytest.Module):
    def collect(self):
        pytest.skip("needs the `triton` extra: make install-triton")


def pytest_pycollect_makemodule(module_path, parent):
    if not (find_spec("torch") and find_spec("triton")):
        return WithoutTheExtra.from_parent(parent, path=module_path)


@pytest.fixture(autouse=True)
def repeatable(monkeypatch, cache):
    import torch

    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")  # Triton 3.9 warns without it
    # Triton would hand out another checkout's kernels, with that one's paths in their line tables.
    monkeypatch.setenv("TRITON_CACHE_DIR", str(cache.mkdir("triton")))
    torch.manual_seed(0)


@pytest.fixture
def gpu():
    return engine.use_for_triton("mi300x", "functional")


@pytest.fixture
def timed_gpu():
    return engine.use_for_triton("mi300x")


@pytest.fixture(params=["mi300x", "mi355x"])
def either_gpu(request):
    return engine.use_for_triton(request.param, "functional")
