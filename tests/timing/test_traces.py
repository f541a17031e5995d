"""The lines that a load asks for, against a plain walk over its lanes."""

import ctypes

import numpy as np
import pytest

from engine.emulator.state import WAVE, Access
from engine.support.host_memory import address_of, aligned_zeros
from engine.timing.trace import record_access

observe = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 5)


def walked_lines(addresses, size):
    lines = []
    for address in addresses.tolist():
        for line in range(address // 128, (address + size - 1) // 128 + 1):
            if lines[-1:] != [line]:
                lines.append(line)
    return lines


@pytest.mark.parametrize("size", [1, 4, 12, 16])
@pytest.mark.parametrize("jumps", [0, 3, 40])
def test_a_load_lists_each_run_of_lines(size, jumps):
    rng = np.random.default_rng([size, jumps])
    waves, trace = aligned_zeros(1, WAVE), np.zeros(200, np.uint32)
    for _ in range(100):
        steps = np.full(64, size)
        steps[rng.integers(64, size=jumps)] = rng.integers(-300, 300, jumps) * size
        addresses = 48 * 2**16 + size * rng.integers(999) + np.cumsum(steps)
        active = rng.random(64) < rng.choice([1, 0.95, 0.5])
        waves["addresses"], waves["trace"] = address_of(addresses), address_of(trace)
        lanes = int(np.packbits(active, bitorder="little").view(np.int64)[0])
        observe(record_access.address)(address_of(waves), 7, Access.LOAD, lanes, size)
        expected = walked_lines(addresses[active], size)
        assert trace[1] & 0xFF == len(expected)
        assert trace[2 : 2 + len(expected)].tolist() == expected
