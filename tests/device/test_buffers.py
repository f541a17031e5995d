import itertools
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import engine
from engine.emulator.memory import DeviceMemory

GIB = 2**30


@pytest.fixture
def gpu():
    return engine.Device("mi300a", fidelity="functional")


def test_a_buffer_keeps_its_shape_and_is_a_copy(gpu):
    array = np.arange(24, dtype=np.int16).reshape(4, 6).T
    buffer = gpu.to_device(array)
    buffer.numpy()[:] = 0
    np.testing.assert_array_equal(buffer.numpy(), array, strict=True)
    assert gpu.to_device(np.zeros(0)).numpy().shape == (0,)


def test_memset_and_copy(gpu):
    first, second = gpu.zeros(5, np.uint16), gpu.zeros(5, np.uint16)
    gpu.memset(first, 1)
    gpu.copy(second, first)
    gpu.memset(first, 0)
    assert (first.numpy().tolist(), second.numpy().tolist()) == ([0] * 5, [257] * 5)


def test_a_huge_buffer_takes_memory_only_where_it_is_touched(gpu):
    before = psutil.Process().memory_info().rss
    with gpu.zeros(40 * GIB, np.uint8).mapped() as view:
        view[::GIB] = 1
        assert psutil.Process().memory_info().rss - before < 0.1 * GIB


def test_memory_runs_out_and_comes_back(gpu):
    for _ in range(5):
        held = gpu.zeros(100 * GIB, np.uint8)
        with pytest.raises(engine.OutOfMemoryError, match="no room"):
            gpu.zeros(100 * GIB, np.uint8)
        with held.mapped() as view:
            assert view[0] == 0
            view[0] = 1
        del held, view


def test_a_write_that_does_not_fit_is_refused(gpu):
    with pytest.raises(engine.LaunchError, match=r"float64\[4\] into Buffer\(int32\[4\]"):
        gpu.zeros(4, np.int32).write(np.ones(4))


def test_numpy_reads_a_buffer_as_its_contents(gpu):
    array = np.arange(6, dtype=np.int16).reshape(2, 3)
    np.testing.assert_array_equal(np.asarray(gpu.to_device(array)), array, strict=True)


def test_a_view_keeps_its_buffer_alive(gpu):
    with gpu.to_device(np.arange(GIB // 32, dtype=np.int32)).mapped() as view:
        pass
    assert view[-1] == GIB // 32 - 1
    del view
    assert gpu.memory.used == 0


def test_allocating_takes_the_same_work_however_many_buffers_there_are(gpu):
    def lines_run():
        lines = []

        def trace(frame, event, argument):
            lines.append(event)
            return trace

        previous = sys.gettrace()
        sys.settrace(trace)
        gpu.zeros(16)
        sys.settrace(previous)
        return len(lines)

    held = [gpu.zeros(16)]
    few = lines_run()
    held += [gpu.zeros(16) for _ in range(40_000)]
    assert lines_run() < 1.5 * few
    assert len({buffer.address for buffer in held}) == len(held)


def test_freed_addresses_are_not_used_again_soon(gpu):
    assert len({gpu.zeros(16).address for _ in range(1000)}) == 1000
    assert len({gpu.zeros(20 * GIB, np.uint8).address for _ in range(3)}) == 3


def test_small_buffers_among_freed_large_ones_leave_room_for_a_larger_one(gpu):
    held = []
    for _ in range(40):
        gpu.zeros(10 * GIB, np.uint8)
        held.append(gpu.zeros(16))
    assert gpu.zeros(120 * GIB, np.uint8).nbytes == 120 * GIB


@pytest.mark.parametrize("shared", [False, True])
def test_random_allocations_never_overlap_and_start_as_zeros(shared):
    gpu = engine.Device("mi300x", "functional", memory=DeviceMemory(192 * GIB, shared))
    source, held = random.Random(1), []
    for _ in range(600):
        if len(held) > 12:
            del held[source.randrange(len(held))]
        held.append(gpu.zeros(int(2 ** source.uniform(0, 34)), np.uint8))
        with held[-1].mapped() as view:
            assert view[0] == view[-1] == 0
            view[0] = view[-1] = 1
        del view
        ranges = sorted((buffer.address, buffer.address + buffer.nbytes) for buffer in held)
        assert all(end + 2**16 <= start for (_, end), (start, _) in itertools.pairwise(ranges))
        assert all(buffer.bytes[0] == buffer.bytes[-1] == 1 for buffer in held)
        assert gpu.memory.used == sum(buffer.nbytes for buffer in held)


def test_shared_memory_has_one_address_and_is_a_file():
    """In a process of its own, since Triton's tests keep that address."""
    program = """
import os, numpy as np, engine
from engine.emulator.memory import DeviceMemory
memory = DeviceMemory(1 << 30, shared=True, unified=True)
gpu = engine.Device("mi300x", "functional", memory=memory)
buffer = gpu.to_device(np.frombuffer(b"shared", np.uint8))
print(buffer.bytes.ctypes.data == buffer.address, os.pread(memory.arena.file, 6, buffer.offset))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True b'shared'\n"


def test_devices_work_under_a_limit_on_addresses():
    program = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
import numpy as np, engine
for gpu in [engine.Device("mi300x", "functional") for _ in range(3)]:
    for _ in range(8):
        x = gpu.zeros(1 << 28, np.int32)
        gpu.load("tests/kernels/launches.hip")["fill"].launch(2, 64, [x, np.int32(7)])
        assert x.bytes[:512].view(np.int32).tolist() == [7] * 128
        del x
try:
    gpu.zeros(1 << 30, np.int32)
except engine.OutOfMemoryError as error:
    print(error)
print(gpu.zeros(4).numpy().sum())
"""
    root = Path(__file__).parents[2]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # it reserves addresses for each core
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=root, env=environment)
    assert b"`ulimit -v` allows this process 4,294,967,296 bytes in all\n0.0" in printed
