import secrets
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from orchestrator.cluster.ray_runtime import EMBEDDED_ENVIRONMENT
from tests.sweeps.driver import PATIENCE_S, ROOT, wait_until


class Cluster:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().strip()

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())


@pytest.fixture
def cluster(driver):
    """Its nodes cannot import the project, as they start outside the checkout."""
    driver.environment |= EMBEDDED_ENVIRONMENT | {"RAY_AUTH_TOKEN": secrets.token_hex(16)}
    driver.environment["WAVESWEEP_THREADS"] = "8"
    environment = {key: value for key, value in driver.environment.items() if key != "PYTHONPATH"}
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r}); import tests.sweeps.cluster"
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd="/",
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield Cluster(process)
        driver.stop()


def test_nodes_join_and_leave_during_a_sweep(driver, cluster):
    driver.write_sweep(
        {"x": [0, 1, *range(5, 10)]},
        {"x": [2, 4], "mode": "wait"},
        {"x": 3, "mode": "wait", "size": "2GiB"},
    )
    sweep = driver.start(f"ray.address={cluster.address}")
    head, file = driver.await_point(2, sweep)
    assert file.name == "toy.py" and not file.is_relative_to(driver.folder)

    large = cluster.ask("add 4")
    assert driver.await_point(3, sweep)[0] == large != head
    driver.release(3)
    assert driver.await_point(4, sweep)[0] == large
    cluster.ask(f"remove {large}")
    driver.release(2)
    assert driver.await_point(4, sweep)[0] == head

    sweep.send_signal(signal.SIGTERM)
    assert sweep.wait(PATIENCE_S) == 130
    driver.release(4)
    assert driver.run(f"ray.address={cluster.address}") == 0, driver.printed
    assert driver.times() == {x: x + 1 for x in range(10)}
    assert Path(driver.output, "report.html").exists()


def test_a_point_borrows_only_the_cores_of_our_idle_actors_on_its_node(driver, cluster):
    large = cluster.ask("add 4 4")
    driver.write_sweep({"x": [0, 1, 2], "mode": "wait"})
    sweep = driver.start(f"ray.address={cluster.address}", "workers=3")
    alone, lender, borrower = sorted(
        range(3), key=lambda x: driver.await_point(x, sweep)[0] == large
    )
    assert [driver.threads(x, sweep) for x in range(3)] == [1, 1, 1]
    driver.release(lender)
    wait_until(lambda: driver.threads(borrower, sweep) > 1)
    assert (driver.threads(borrower, sweep), driver.threads(alone, sweep)) == (2, 1)
