"""A point has one thread, and the cores that no other point needs."""

import json
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.cluster.shares import divide
from orchestrator.results.table import read_results
from tests.sweeps.driver import PATIENCE_S, wait_until

TELLER = """
import pathlib, sys, time
from engine.support.files import write_atomically
from engine.support.thread_count import default_threads
notes = pathlib.Path(sys.argv[1])
while not (notes / "go-9").exists():
    write_atomically(notes / "threads-9", b"%d" % default_threads(), durable=False)
    time.sleep(0.02)
"""


@settings(derandomize=True)
@given(st.integers(-2, 70), st.lists(st.integers(0, 9), min_size=1, max_size=12))
def test_cores_are_divided_evenly_and_the_rest_goes_to_the_costliest(cores, costs):
    threads = divide(cores, dict(enumerate(costs)))
    assert sum(threads.values()) == max(cores, len(costs))
    assert max(threads.values()) - min(threads.values()) <= 1
    assert all(threads[a] >= threads[b] for a in threads for b in threads if costs[a] > costs[b])


def test_the_last_points_take_the_idle_cores_and_so_do_their_commands(driver):
    (folder := driver.folder / "teller").mkdir()
    (folder / "teller.py").write_text(TELLER)
    (folder / "teller.yaml").write_text(f"run: {sys.executable} teller.py {driver.folder}")
    cases = [
        {"benchmark": "toy.py", "notes": str(driver.folder), "mode": "wait", "x": [10**8, 10**9]}
    ]
    cases.append({"benchmark": "teller/teller.yaml"})
    (driver.folder / "mine.yaml").write_text(json.dumps({"cases": cases}))
    driver.environment["WAVESWEEP_THREADS"] = "8"  # as if there were so many cores
    sweep = driver.start()
    for x in (10**8, 10**9):
        assert (driver.threads(x, sweep), driver.threads(9, sweep)) == (1, 1)
        driver.release(x)
    wait_until(lambda: driver.threads(9, sweep) > 1)
    assert driver.threads(9, sweep) == 2
    driver.release(9)
    sweep.wait(PATIENCE_S)
    assert driver.completed() == [10**8, 10**9]
    stored = read_results(driver.output)
    assert "SHARE" not in str(stored.metadata) and ".threads" not in str(stored.metadata)


def test_a_single_point_has_all_workers_cores(driver):
    driver.write_sweep({"mode": "wait"})
    driver.environment["WAVESWEEP_THREADS"] = "8"
    assert driver.threads(0, driver.start("workers=3")) == 3
