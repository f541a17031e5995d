"""Work of which a part says little about the rest."""

from pathlib import Path

import numpy as np
import pytest

import engine
from tests.timing.bench import SMALL_CHIP

GROUPS, THREADS = 2048, 256
COUNT = GROUPS * THREADS


def spin(trips):
    def launch(gpu, module):
        arrays = [gpu.to_device(trips.astype(np.int32)), gpu.zeros(COUNT)]
        module["spin"].launch(GROUPS, THREADS, arrays)

    return launch


def power_law_rows(gpu, module):
    lengths = np.random.default_rng(1).zipf(2.0, COUNT).clip(1, 500)
    starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    arrays = [gpu.to_device(starts), gpu.zeros(starts[-1]), gpu.zeros(COUNT)]
    module["sum_rows"].launch(GROUPS, THREADS, arrays)


def gather_that_turns_random(gpu, module):
    places = np.arange(4 * COUNT, dtype=np.int32)
    np.random.default_rng(0).shuffle(places[3 * COUNT :])
    arrays = [gpu.to_device(places), gpu.zeros(4 * COUNT), gpu.zeros(4 * COUNT)]
    module["fetch"].launch(4 * GROUPS, THREADS, arrays)


def causal(gpu, module):
    module["look_back"].launch(400, THREADS, [gpu.zeros(COUNT), gpu.zeros(COUNT)])


def mandelbrot(gpu, module):
    module["escape"].launch(1000, THREADS, [gpu.zeros(COUNT, np.int32)])


def shrinking_grid(gpu, module):
    values, kernel = gpu.zeros(COUNT), module["double_in_place"]
    gpu.repeat(300, lambda step: kernel.launch(300 - step, THREADS, [values]) and None)


def late_write_backs(gpu, module):
    module["double_in_place"].launch(16 * GROUPS, THREADS, [gpu.zeros(16 * COUNT)])


def narrowing_levels(gpu, module):
    module["narrow_down"].launch(500, THREADS, [gpu.zeros(500), np.int32(256)])


CASES = {
    "one long workgroup": spin(np.where(np.arange(GROUPS) == 2000, 100_000, 50)),
    "a rising ramp": spin(np.linspace(1, 200, GROUPS)),
    "a falling ramp": spin(np.linspace(200, 1, GROUPS)),
    "one busy die": spin(np.where(np.arange(GROUPS) % 2, 200, 20)),
}
CASES |= {
    case.__name__: case
    for case in (
        power_law_rows,
        gather_that_turns_random,
        causal,
        mandelbrot,
        shrinking_grid,
        late_write_backs,
        narrowing_levels,
    )
}


@pytest.mark.parametrize("name", CASES)
def test_the_time_is_that_of_a_full_run_within_the_stated_error(name):
    def run(fidelity):
        gpu = engine.Device(engine.load_gpu("mi300x").replace(**SMALL_CHIP), fidelity)
        module = gpu.load(Path(__file__).with_name("uneven.hip"))
        with gpu.window() as window:
            CASES[name](gpu, module)
        return window.time_ms, gpu.sampling_error or 0.0

    (full_ms, _), (sampled_ms, error) = run("full"), run("sampled")
    assert abs(sampled_ms / full_ms - 1) <= error <= 0.05
