import sys
from pathlib import Path

import pytest

import engine
import experiments
from tools.speed.__main__ import ON_REQUEST, USUAL, main
from tools.speed.fresh.hosts import FRESH


@pytest.mark.parametrize("name", FRESH)
def test_fresh_kernels_match_numpy(name):
    outcome = experiments.run_point(FRESH[name], {}, engine.load_gpu("mi300x"), "functional")
    assert outcome.verified


def test_an_unknown_section_is_refused_before_anything_runs(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["benchmarks", "launch", "lunch"])
    with pytest.raises(SystemExit, match="2"):
        main()
    printed = capsys.readouterr()
    assert "unknown section 'lunch'" in printed.err
    assert printed.out == ""


def test_the_manual_names_every_section():
    manual = (Path(__file__).parents[2] / "docs" / "speed.md").read_text()
    assert [name for name in USUAL | ON_REQUEST if f"`{name}`" not in manual] == []
