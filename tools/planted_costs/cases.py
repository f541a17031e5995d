"""Each kernel's launch, what the profiler says of it, and what its fix really gives."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

import engine
from engine.profile.results import Profile

KERNELS = Path(__file__).with_name("kernels.hip")


class Case(NamedTuple):
    groups_per_cu: float
    scalars: tuple[int, ...] = ()
    block: int = 256
    fixed_block: int | None = None


CASES = {
    "row_sums": Case(8),
    "matrix_vector": Case(2),
    "set_field": Case(16),
    "local_array": Case(4, (48,)),
    "spill": Case(4),
    "hoard_lds": Case(48, (1,)),
    "hoard_registers": Case(48),
    "odd_and_even": Case(16),
    "uneven_trips": Case(32),
    "histogram": Case(4),
    "lds_histogram": Case(8),
    "continued_fraction": Case(16),
    "column_sums": Case(0.25, (128,)),
    "volatile_table": Case(8),
    "wide_fence": Case(8),
    "take_turns": Case(1),
    "half_waves": Case(64, block=32, fixed_block=64),
}


class Verdict(NamedTuple):
    cause: str
    line: int
    profile: Profile
    real_gain: float

    @property
    def is_named(self) -> bool:
        """Whether the first advice has the planted cause and line."""
        first = self.profile.advice[:1]
        return [(each.cause, each.place and each.place.line) for each in first] == [self[:2]]

    @property
    def error(self) -> float:
        return self.profile.advice[0].gain / self.real_gain - 1


def launcher(device: engine.Device, name: str, is_fixed: bool):
    case = CASES[name]
    kernel = device.load(KERNELS, [f"-DFIXED={int(is_fixed)}"])[name]
    threads = int(case.groups_per_cu * device.config.compute_units) * case.block
    block = (is_fixed and case.fixed_block) or case.block
    arguments = [device.zeros(256 * threads), device.zeros(16 * threads)]
    arguments += map(np.int32, case.scalars)
    return lambda: kernel.launch(threads // block, block, arguments)


def judge(name: str, gpu: engine.GpuConfig) -> Verdict:
    text = KERNELS.read_text()
    mark = re.search(rf"// {name}: (.*)", text)
    device = engine.Device(gpu)
    with device.profiling() as recording:
        slow = launcher(device, name, is_fixed=False)()
    fast = launcher(engine.Device(gpu), name, is_fixed=True)()
    line = text.count("\n", 0, mark.start()) + 1
    return Verdict(mark[1], line, recording.profiles[0], 1 - fast.kernel_ms / slow.kernel_ms)
