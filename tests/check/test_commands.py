import json
import random
from pathlib import Path

import pytest

import engine
import experiments
from engine.commands.cli import main
from experiments.gemm.cli.main import main as gemm
from orchestrator.config.settings import load_settings
from orchestrator.errors import BadInput
from orchestrator.sweep.grid import plan
from orchestrator.sweep.ledger import fingerprint
from tools.mutants.mutation import Verdict, mutants_of
from tools.mutants.subjects import subjects

HERE = Path(__file__).parent
RACE = ["run", str(HERE / "bugs.hip"), "--kernel", "reads_the_wave_before", "--block", "256"]
RACE += ["--args", "zeros:f32:256", "arange:f32:256", "zeros:i32:1"]


def test_run_fails_on_a_finding_unless_it_is_accepted(capsys, tmp_path):
    assert main(RACE) == 0
    assert main([*RACE, "--check", "--findings", str(tmp_path / "found.json")]) == 1
    assert "lds-race in reads_the_wave_before (3 times)" in capsys.readouterr().err
    (saved,) = json.loads((tmp_path / "found.json").read_text())
    assert (saved["kind"], saved["count"], len(saved["sites"])) == ("lds-race", 3, 2)
    assert main([*RACE, "--check", "--accept", "*:lds-race"]) == 0
    assert "no findings (and 1 accepted)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["--accept", "*:lds-race"], "need --check"),
        (["--check", "--findings", "found.txt"], ".sarif"),
        (["--check", "--findings", "nowhere/found.json"], "folder that exists"),
    ],
)
def test_bad_options_are_refused(capsys, words, hint):
    assert main([*RACE, *words]) == 2
    assert hint in capsys.readouterr().err


def test_info_checks_without_running_and_saves_sarif(tmp_path, monkeypatch):
    monkeypatch.chdir(HERE)
    info, file = ["info", "bugs.hip", "--check"], tmp_path / "found.sarif"
    assert main([*info, "-DFIXED"]) == 0
    assert main([*info, "--accept", "*:missing-wait", "--findings", str(file)]) == 1
    results = json.loads(file.read_text())["runs"][0]["results"]
    rules = [(each["ruleId"], bool(each["suppressions"])) for each in results]
    assert rules == [("missing-wait", True), ("missing-wait-states", False)]
    place = results[0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "bugs.hip"
    assert (
        "2 * value"
        in (HERE / "bugs.hip").read_text().splitlines()[place["region"]["startLine"] - 1]
    )


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("check") / "program"
    assert main(["hipcc", "-w", str(HERE / "program.hip"), "-o", str(path)]) == 0
    return str(path)


@pytest.mark.parametrize(
    ("how", "culprit"),
    [
        *((how, None) for how in ("copied", "pieces", "kernel", "mapped")),
        ("never", "twice"),
        ("short", "twice"),
        ("no_total", "count"),
    ],
)
def test_exec_follows_what_hipmalloc_gave(program, how, culprit, capfd, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda number, handler: handler)
    assert main(["exec", "--check", "--", program, how]) == bool(culprit)
    out, err = capfd.readouterr()
    assert out == "64\n"
    assert (f"uninitialised in {culprit}" if culprit else "has no findings") in err
    assert ("lane 63" in err) == (how == "short")


def test_gemm_validate_checks_by_default(capsys, tmp_path):
    sizes = ["-M", "96", "-N", "80", "-K", "72"]
    file = tmp_path / "k.s"
    assert gemm(["generate", "--asm", str(file)]) == 0
    assert gemm(["validate", "--load", str(file), *sizes]) == 0
    assert "has no findings" in capsys.readouterr().out
    file.write_text(file.read_text().replace("s_waitcnt vmcnt(0)", "s_nop 0"))
    assert gemm(["validate", "--load", str(file), *sizes]) == 1
    assert "missing-wait" in capsys.readouterr().err
    assert gemm(["validate", "--load", str(file), *sizes, "--check=false"]) == 0
    assert "not looked for" in capsys.readouterr().out


def test_the_race_in_binomial_options_needs_a_second_wave():
    benchmark, gpu = experiments.find_benchmark("tango_binomial_options"), engine.load_gpu("mi300x")
    point = {"options": 2, "steps": 64}
    assert experiments.run_point(benchmark, point, gpu, "functional", check=True).verified
    with pytest.raises(engine.CheckError, match="lds-race"):
        experiments.run_point(benchmark, point | {"steps": 66}, gpu, "functional", check=True)


@pytest.mark.parametrize("kind", ["barrier", "fence"])
def test_a_lock_needs_each_of_its_barriers_and_fences(kind):
    subject = next(each for each in subjects(0) if each.name == "add_under_a_lock")
    verdicts = [each.verdict() for each in mutants_of(subject, kind, random.Random(0))]
    assert verdicts == [Verdict.FOUND] * 2


def test_a_sweep_hands_its_checking_to_each_point():
    words = ["grid.benchmark=empty_kernel"]
    plain, checked = (
        plan(load_settings(words + more))[0].points[0]
        for more in ([], ["check=true", "accept=[price:lds-race,*:uninitialised]"])
    )
    assert (checked.check, checked.accept) == (True, ("price:lds-race", "*:uninitialised"))
    assert not plain.check and fingerprint(plain) != fingerprint(checked)
    with pytest.raises(BadInput, match="lds-race"):
        load_settings([*words, "accept=price:lds"])
