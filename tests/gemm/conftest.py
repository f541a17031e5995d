import shlex

import pytest

from experiments.gemm.cli.main import main


@pytest.fixture
def client(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, checks its exit status and returns what it said."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        actual = main(shlex.split(line))
        said = "".join(capsys.readouterr())
        assert actual == status, said
        return said

    return run
