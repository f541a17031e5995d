"""The fixed costs of the Python API, and how its time and memory grow with the work."""

import statistics
from collections.abc import Iterator

from tools.speed import one_kernel
from tools.speed.measure import MB, cpu_seconds, empty_folder, run_module, warm_seconds
from tools.speed.rates import FIDELITIES
from tools.speed.table import Figure

MOST_LAUNCH_US = {"full": 1000, "functional": 100}


def launch_seconds(fidelity: str, groups: int = 1, trips: int = 1, launches: int = 1) -> float:
    launch = one_kernel.prepare(fidelity, groups, trips)

    def launch_all() -> None:
        for _ in range(launches):
            launch()

    launch()  # touches the memory
    return cpu_seconds(launch_all)


def tiny_launch() -> Iterator[Figure]:
    launches = 1000
    for fidelity in FIDELITIES:
        each_us = 1e6 * launch_seconds(fidelity, launches=launches) / launches
        what = f"{fidelity}, a launch of one workgroup"
        yield Figure(what, each_us, "us", at_most=MOST_LAUNCH_US[fidelity])
        with empty_folder() as folder:
            seconds = warm_seconds(folder, one_kernel.__name__, fidelity, "1", "1")
        yield Figure(f"{fidelity}, a script that runs one kernel", seconds, "s", at_most=1.5)


def growth() -> Iterator[Figure]:
    """The smaller job already fills the chip. Timing the two in turn evens out a host's drift."""
    job = {"groups": 10_000, "trips": 4, "launches": 1}
    for fidelity in FIDELITIES:
        for axis, size in job.items():
            larger = job | {axis: 10 * size}
            ratio = statistics.median(
                launch_seconds(fidelity, **larger) / launch_seconds(fidelity, **job)
                for _ in range(3)
            )
            yield Figure(f"{fidelity}, time for ten times the {axis}", ratio, "x", at_most=11)


def memory() -> Iterator[Figure]:
    for fidelity in FIDELITIES:
        for groups, trips in ((250_000, 1), (4_000, 1_000)):
            with empty_folder() as folder:
                cost = run_module(folder, one_kernel.__name__, fidelity, str(groups), str(trips))
            buffer_bytes = groups * one_kernel.GROUP_BYTES
            what = (
                f"{fidelity}, peak beyond a {buffer_bytes / MB:.0f} MB buffer, {trips:,}-trip loop"
            )
            yield Figure(what, (cost.peak_bytes - buffer_bytes) / MB, "MB", at_most=500)


def checker_memory() -> Iterator[Figure]:
    def peak_bytes(groups: int) -> int:
        with empty_folder() as folder:
            arguments = "functional", str(groups), "1", "check"
            return run_module(folder, one_kernel.__name__, *arguments).peak_bytes

    peak_bytes(1)  # compiling takes memory too
    base = peak_bytes(1)
    for groups in (25_000, 250_000):
        touched = groups * one_kernel.GROUP_BYTES
        what = f"checked, memory for each byte of a {touched / MB:.0f} MB buffer"
        yield Figure(what, (peak_bytes(groups) - base) / touched, "bytes")
