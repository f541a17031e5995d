"""Kernels and PyTorch see the same memory, however a tensor came by it."""

import gc
import os
import random

import numpy as np
import pytest
import torch
import triton

import engine
from tests.triton import kernels
from tests.triton.kernels import run_axpy


def lent(x):
    x.numpy()
    return x


ORIGINS = {
    "own": lambda x: x,
    "lent to numpy": lent,
    "borrowed from numpy": lambda x: torch.from_numpy(x.numpy().copy()),
    "shared": lambda x: x.share_memory_(),
}


def increment(view):
    kernels.increment[(1,)](view, *view.shape, *view.stride())


@pytest.mark.parametrize("origin", ORIGINS)
def test_random_views_written_in_turn_by_kernels_and_the_host(gpu, origin):
    source, x = random.Random(1), ORIGINS[origin](torch.zeros(16, 16))
    expected = np.zeros((16, 16), np.float32)
    for _ in range(60):
        part = tuple(slice(source.randrange(8), None, source.randint(1, 3)) for _ in range(2))
        view = x[part].T if source.random() < 0.5 else x[part]
        source.choice([increment, lambda view: view.add_(1)])(view)
        expected[part] += 1
        assert x.tolist() == expected.tolist()


@pytest.mark.parametrize("origin", ORIGINS)
@pytest.mark.parametrize("table_origin", ["own", "borrowed from numpy"])
def test_a_tensor_of_pointers(gpu, origin, table_origin):
    tensors = [ORIGINS[origin](torch.full((72,), float(n))) for n in range(3)]
    addresses = [each[8:].data_ptr() for each in tensors]
    table = ORIGINS[table_origin](torch.tensor(addresses))
    for _ in range(2):
        kernels.double_each[(3,)](table, 64)
    assert [each.tolist() for each in tensors] == [[n] * 8 + [4 * n] * 64 for n in range(3)]
    assert table.tolist() == addresses


def test_a_pointer_to_a_freed_tensor_faults(gpu):
    table = torch.tensor([torch.zeros(64).data_ptr()])
    with pytest.raises(engine.MemoryFault, match="freed"):
        kernels.double_each[(1,)](table, 64)


def test_other_libraries_views_stay_linked(gpu):
    x, y = torch.zeros(2, 2), torch.zeros(2, 2)
    early, exported = x.numpy(), np.from_dlpack(y)
    increment(x), increment(y)
    late = y.numpy()
    increment(y)
    assert (early.sum(), exported.sum(), late.sum()) == (4, 8, 8)


def test_two_tensors_on_one_array_are_one_memory(gpu):
    array = np.ones(96, np.float32)
    first, second = torch.from_numpy(array[:64]), torch.from_numpy(array[32:])
    table = torch.tensor([first.data_ptr(), second.data_ptr() + 128])
    kernels.double_each[(2,)](table, 32)
    assert array.tolist() == [2] * 32 + [1] * 32 + [2] * 32


@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
def test_a_read_only_file_can_be_an_input(gpu, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(300, dtype=np.float32))
    x = torch.from_numpy(np.load(tmp_path / "x.npy", mmap_mode="r"))
    assert torch.equal(run_axpy(x, x, torch.empty(300)), 3 * x)


def test_a_reinterpreted_tensor(gpu):
    bits = torch.zeros(64, dtype=torch.int32)
    kernels.overrun[(1,)](triton.reinterpret(bits, triton.language.float32))
    assert bits.view(torch.float32).sum() == 64


@pytest.mark.parametrize(
    "grow",
    [
        lambda x: x.resize_(8, 2),
        lambda x: x.resize_as_(torch.empty(8, 2)),
        lambda x: x.set_(x.untyped_storage().resize_(64), 0, (8, 2)),
    ],
)
def test_a_tensor_can_grow_after_a_launch(gpu, grow):
    increment(x := torch.zeros(2, 2))
    grow(x)[2:] = 5
    increment(x)
    assert x[:, 0].tolist() == [2, 2, 6, 6, 6, 6, 6, 6]


def test_device_memory_goes_with_its_tensor(gpu):
    increment(torch.zeros(2, 2))
    gc.collect()
    before = gpu.memory.used
    increment((x := torch.zeros(1024, 1024))[:2, :2])
    assert gpu.memory.used >= before + x.nbytes
    del x
    assert gpu.memory.used < before + 2**20


def test_tensors_outlive_a_change_of_gpu(gpu):
    increment(x := torch.zeros(2, 2))
    other = engine.use_for_triton("mi355x", "functional")
    increment(x)
    assert x.sum() == 8 and other.instructions


def test_a_forked_child_has_its_own_copy(gpu):
    increment(x := torch.zeros(2, 2))
    if not (child := os.fork()):
        increment(x)
        os._exit(int(x[0, 0]))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
    assert x.sum() == 4
