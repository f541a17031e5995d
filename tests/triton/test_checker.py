import sys

import pytest
import torch
import triton
import triton.language as tl

import engine
from tests.triton import kernels
from tests.triton.test_exec import execute
from tests.triton.test_kernels import line_of


@triton.jit
def add_up(total, x, IS_ATOMIC: tl.constexpr):
    part = tl.sum(tl.load(x + 256 * tl.program_id(0) + tl.arange(0, 256)))
    if IS_ATOMIC:
        tl.atomic_add(total, part)
    else:
        before = tl.load(total)
        tl.store(total, before + part)


@triton.jit
def add_under_a_lock(total, x, lock):
    place = tl.arange(0, 1024)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + place, tl.load(total + place) + tl.load(x + 1024 * tl.program_id(0) + place))
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@pytest.fixture(params=["mi300x", "mi355x"])
def checked_gpu(request):
    return engine.use_for_triton(request.param, "functional", check=True)


def test_a_race_names_its_python_lines(checked_gpu):
    x = torch.rand(4 * 256)
    add_up[(4,)](torch.zeros(1), x, True)
    with pytest.raises(engine.CheckError) as caught:
        add_up[(4,)](torch.zeros(1), x, False)
    lines = {(site.file, site.line) for each in caught.value.findings for site in each.sites}
    assert lines == {line_of(add_up, "tl.store"), line_of(add_up, "before = ")}


def test_a_lock_and_a_pipelined_product_have_no_finding(checked_gpu):
    x, total = torch.rand(4, 1024), torch.zeros(1024)
    add_under_a_lock[(4,)](total, x, torch.zeros(1, dtype=torch.int32))
    torch.testing.assert_close(total, x.sum(0))
    a, b = (torch.randint(-8, 8, shape).half() for shape in [(128, 192), (192, 64)])
    kernels.matmul[(2, 1, 2)](a, b, torch.zeros(128, 64), 192, 64, 64)
    assert checked_gpu.findings == []


def test_exec_lists_a_scripts_findings():
    script = "from tests.triton.test_checker import *; add_up[(4,)](*torch.rand(2, 1024), False)"
    result = execute("--check", "--fidelity=functional", "--", sys.executable, "-c", script)
    assert result.returncode == 1 and "global-race in add_up" in result.stderr
