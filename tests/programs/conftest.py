import pytest

from tests.programs.running import HERE, hipcc


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """The program runs.hip."""
    program = tmp_path_factory.mktemp("programs") / "runs"
    hipcc(HERE / "runs.hip", "-O1", "-o", program)
    return program
