import pytest

from engine.loader import compile_hip
from tests.loader.containers import SOURCE


@pytest.fixture(scope="session")
def linked():
    return compile_hip(SOURCE, "gfx942")
