"""Counters against those of a real MI300X, which rocprofiler-compute keeps for its `vcopy` test."""

import numpy as np
import pytest

from tests.timing.bench import Bench

MEASURED = {
    "vmem_instructions": 2 * 16384,
    "l2_reads": 65536,
    "l2_writes": 131072,
    "l2_hit_requests": 65536,
    "fabric_reads": 65763,
    "fabric_writes": 131072,
    "fabric_read_bytes": 8220 * 1024,
    "fabric_write_bytes": 8192 * 1024,
    "probes": 0,
}


def test_a_copy_counts_what_the_hardware_counts():
    bench, count = Bench(), 2**20
    arrays = [bench.gpu.zeros(count, np.float64) for _ in range(3)]
    counters = bench.launch("copy_doubles", count // 256, 256, *arrays, count).counters
    assert {name: counters[name] for name in MEASURED} == pytest.approx(MEASURED, rel=0.01)
