import pytest

from orchestrator.tracking.runs import SweepRuns

ROW = {"point_id": "p", "status": "ok", "missing": False, "sim_ms": 1.5, "rel_error": -0.25}
FAILED_ROW = {"point_id": "p", "status": "error", "missing": True, "error": "it's 100% <bad>"}


@pytest.fixture
def open_runs(driver):
    sweep = {"uri": driver.uri, "experiment": "wavesweep", "sweep_id": "s", "generation": 1}
    return lambda **params: SweepRuns(sweep | {"name": "toy", "tags": {}, "params": params})


def test_a_run_written_directly_equals_one_from_mlflows_client(driver, open_runs):
    runs = open_runs()
    runs.log_point("toy x=1", {"x": 1}, ROW | {"cycles": float("inf")})
    runs._direct = None
    runs.log_point("toy x=1", {"x": 1}, ROW | {"point_id": "q"})

    def comparable(run):
        info = dict(run.info)
        info["artifact_uri"] = info["artifact_uri"].replace(info.pop("run_id"), "ID")
        assert info.pop("start_time") <= info.pop("end_time")
        assert run.data.tags.pop("point_id") in "pq"
        return info, run.data.to_dictionary()

    first, second = map(comparable, driver.runs()[1])
    assert first == second
    assert first[1]["metrics"] == {"sim_ms": 1.5, "rel_error": -0.25, "abs_error": 0.25}


def test_a_retried_point_keeps_its_run(driver, open_runs):
    open_runs(timeout_s=1).log_point("toy", {"x": 1}, FAILED_ROW)
    assert driver.runs()[1][0].data.tags["error"] == FAILED_ROW["error"]
    open_runs(timeout_s=9).log_point("toy", {"x": 1}, ROW)
    (parent,), (child,) = driver.runs()
    assert (child.info.status, child.data.metrics["sim_ms"]) == ("FINISHED", 1.5)
    assert "error" not in child.data.tags
    assert parent.data.tags["resumed.timeout_s"] == "9"
