import json

from experiments.gemm.cli.main import main
from tests.sweeps.driver import Driver

SWEEP = {
    "tune": True,
    "allow_invalid": True,
    "cases": [{"M": 128, "N": 32, "K": 256}, {"M": 70, "N": 90, "K": 40}],
    "grid": {"benchmark": "gemm", "wgts": ["64x64x64", "64x64x8", "48x64x8"], "noCheck": True},
}


def test_a_sweep_gives_a_library_and_resumes_without_running_anything(tmp_path, capsys):
    driver = Driver(tmp_path)
    (tmp_path / "mine.yaml").write_text(json.dumps(SWEEP))
    library = driver.output / "library.msgpack"
    try:
        assert driver.run() == 0, driver.printed
        written = library.read_bytes()
        assert driver.run() == 0, driver.printed
    finally:
        driver.stop()
    assert "Validating" not in driver.printed
    assert library.read_bytes() == written

    rows = driver.rows()
    assert len(driver.runs()[1]) == len(rows) == 6
    assert all("wgts" in row["error"] for row in rows if row["wgts"] == "48x64x8")
    timed = [row for row in rows if row["M"] == 70 and row["status"] == "ok"]
    winner, runner_up = sorted(timed, key=lambda row: row["sim_ms"])
    assert (winner["verified"], runner_up["verified"]) == (True, None)

    assert main(f"select --library {library} -M 70 -N 90 -K 40 --validate".split()) == 0
    output = capsys.readouterr().out
    assert "the exact size" in output and f"_WGTS{winner['wgts']}_" in output
