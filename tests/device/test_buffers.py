import numpy as np
import psutil
import pytest

import engine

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
