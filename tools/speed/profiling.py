"""How much longer a launch takes when it is profiled."""

import statistics
from collections.abc import Iterator

import engine
from tools.planted_costs.cases import launcher
from tools.speed.measure import cpu_seconds
from tools.speed.table import Figure

KERNELS = ("row_sums", "set_field", "hoard_lds", "odd_and_even", "lds_histogram")


def _seconds(name: str, profiles: bool, timeline: bool) -> float:
    device = engine.Device("mi300x")
    launch = launcher(device, name, is_fixed=False)

    def profiled() -> None:
        with device.profiling(profiles, timeline):
            launch()

    return cpu_seconds(profiled if profiles or timeline else launch, repeats=2)


def slowdowns() -> Iterator[Figure]:
    plain = {name: _seconds(name, False, False) for name in KERNELS}
    for what, wanted in (("a profile", (True, False)), ("a timeline", (False, True))):
        ratio = statistics.median(_seconds(name, *wanted) / plain[name] for name in KERNELS)
        yield Figure(f"a launch with {what}, median of {len(KERNELS)} kernels", ratio, "times")
