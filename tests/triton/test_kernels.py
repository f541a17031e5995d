"""Kernels of our own against PyTorch's operators."""

import inspect
import random

import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import engine
from tests.triton import kernels
from tests.triton.kernels import run_axpy


def line_of(kernel, text):
    lines, first = inspect.getsourcelines(kernel.fn)
    return inspect.getfile(kernel.fn), first + next(n for n, s in enumerate(lines) if text in s)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_matrix_product(either_gpu, dtype):
    a, b = (torch.randint(-8, 8, shape).to(dtype) for shape in [(128, 192), (192, 64)])
    c = torch.zeros(128, 64)
    compiled = kernels.matmul[(2, 1, 2)](a, b, c, 192, 64, 64)
    assert torch.equal(c, a.float() @ b.float())
    assert "v_mfma" in compiled.asm["amdgcn"] and either_gpu.config.arch in compiled.asm["amdgcn"]


@triton.jit
def statistics(x, out, columns, BLOCK: tl.constexpr):
    row, column = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(x + row * columns + column, column < columns, -float("inf"))
    weights = tl.exp(values - tl.max(values))
    tl.store(out + row * columns + column, tl.cumsum(weights) / tl.sum(weights), column < columns)


def test_reductions_and_scans(either_gpu):
    x, out = torch.randn(5, 700), torch.empty(5, 700)
    statistics[(5,)](x, out, 700, 1024)
    torch.testing.assert_close(out, x.softmax(1).cumsum(1))


@triton.jit
def square_to_fp8(x, out):
    values = tl.load(x + tl.arange(0, 64))
    tl.store(out + tl.arange(0, 64), (values * values).to(out.dtype.element_ty))


def test_converting_to_fp8_saturates_beside_f16_arithmetic(either_gpu):
    is_ocp = either_gpu.config.arch == "gfx950"
    dtype = torch.float8_e4m3fn if is_ocp else torch.float8_e4m3fnuz
    x, out = torch.linspace(0, 30, 64).half(), torch.empty(64, dtype=dtype)
    square_to_fp8[(1,)](x, out)
    assert torch.equal(out.float(), (x * x).clamp(max=torch.finfo(dtype).max).to(dtype).float())


@triton.jit
def keep_scalars(
    out, flag, small: tl.int8, wide, huge, half: tl.float16, brain: tl.bfloat16, single,
    double: tl.float64, nothing, nested,
):  # fmt: skip
    values = (flag, small, wide, huge, half, brain, single, double, nested[0], nested[1][1])
    for n in tl.static_range(len(values)):
        tl.store(out + n, values[n].to(tl.float64))
    tl.store(nested[1][0], nothing is None)


def test_every_kind_of_argument(gpu):
    out, seen = torch.empty(10, dtype=torch.float64), torch.zeros(1, dtype=torch.bool)
    values = [True, -5, -(2**40), 2**63, 0.25, -3.5, 1e39, 0.1]
    keep_scalars[(1,)](out, *values, None, (7, (seen, -1.5)))
    assert out.tolist() == [*values[:6], float("inf"), 0.1, 7, -1.5]
    assert seen.item()


@triton.jit
def transpose_tile(source, out, columns):
    made = tl.make_tensor_descriptor(out, [32, columns], [columns, 1], [32, 16])
    made.store([0, 16 * tl.program_id(0)], source.load([16 * tl.program_id(0), 0]).T)


def test_tensor_descriptors_from_the_host_and_the_kernel(either_gpu):
    x, out = torch.randn(40, 24), torch.empty(32, 40)
    transpose_tile[(3,)](TensorDescriptor.from_tensor(x, [16, 32]), out, 40)
    assert torch.equal(out, torch.nn.functional.pad(x, (0, 8)).T)


def test_an_empty_grid_launches_nothing(gpu):
    assert run_axpy(*torch.empty(3, 0)).numel() == gpu.instructions == 0


@pytest.mark.parametrize("fidelity", ["functional", "sampled", "full"])
def test_outputs_are_complete_in_every_fidelity(fidelity):
    gpu = engine.use_for_triton(engine.load_gpu("mi300x").replace(cus_per_xcd=2), fidelity)
    x = torch.arange(1024 * 256, dtype=torch.int32)
    expected = x.clone()
    for _ in range(3 * 400):
        expected = expected * 5 + (expected >> 3)
    for _ in range(3):
        kernels.iterate[(1024,)](x, 400)
    assert torch.equal(x, expected)
    assert gpu.sampled == (fidelity == "sampled")


@triton.jit
def announce(x):
    value = tl.load(x + tl.program_id(0))
    tl.device_assert(value > 0, "must be positive")
    tl.device_print("value", value)


def test_printing_and_asserting(either_gpu, capsys):
    announce[(2,)](torch.tensor([5, 7], dtype=torch.int32), num_warps=1, debug=True)
    printed = set(capsys.readouterr().out.splitlines())
    assert printed == {"pid (0, 0, 0) idx () value: 5", "pid (1, 0, 0) idx () value: 7"}
    with pytest.raises(engine.Trap) as raised:
        announce[(2,)](torch.tensor([5, -7], dtype=torch.int32), num_warps=1, debug=True)
    assert "must be positive" in capsys.readouterr().err
    assert raised.value.workgroup == (1, 0, 0)
    assert raised.value.source_line == line_of(announce, "device_assert")


def test_a_fault_names_the_line_and_the_argument_and_the_gpu_goes_on(gpu):
    with pytest.raises(engine.MemoryFault, match="storage of values") as raised:
        kernels.overrun[(1,)](torch.zeros(63))
    assert raised.value.source_line == line_of(kernels.overrun, "tl.store")
    kernels.overrun[(1,)](x := torch.zeros(64))
    assert x.sum() == 64


def test_the_checker_names_the_lines_of_a_race_and_passes_a_sound_kernel():
    engine.use_for_triton("mi355x", check=True)
    a, c = torch.ones(64, 192, dtype=torch.float16), torch.zeros(64, 64)
    kernels.matmul[(1, 1, 2)](a, a.view(192, 64), c, 192, 64, 64)
    assert c.unique().tolist() == [192]
    racy = kernels.count_without_atomics
    with pytest.raises(engine.CheckError) as raised:
        racy[(2,)](torch.zeros(1))
    for access in ("tl.load", "tl.store"):
        assert "{}:{}".format(*line_of(racy, access)) in str(raised.value)


def test_a_tensor_without_memory_is_refused(gpu):
    with pytest.raises(engine.LaunchError, match="values has no memory"):
        kernels.overrun[(1,)](torch.zeros(64, device="meta"))


def test_a_target_that_triton_lacks_is_refused(gpu):
    with pytest.raises(engine.ConfigError, match="gfx942 and gfx950"):
        engine.use_for_triton("gfx1251", "functional")
    assert triton.runtime.driver.active.get_current_target().arch == "gfx942"


def test_random_lengths_and_offsets(gpu):
    source = random.Random(0)
    for _ in range(30):
        size, start = 16 * source.randrange(200) + 3, source.choice([1, 2, 3])
        x, y, out = (torch.randint(99, (size + 9,)).float() for _ in range(3))
        expected, part = out.clone(), slice(start, start + size)
        expected[part] = 2 * x[part] + y[part]
        run_axpy(x[part], y[part], out[part])
        assert torch.equal(out, expected)
