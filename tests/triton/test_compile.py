"""torch.compile against eager PyTorch."""

import re

import pytest
import torch
from torch._inductor.utils import run_and_get_code

from tests.triton.kernels import run_axpy


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))


def gate(x, weight):
    normal = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)
    return torch.nn.functional.silu(normal * weight)


def test_forward_and_backward(timed_gpu):
    inputs = [torch.randn(shape, requires_grad=True) for shape in [(8, 64), (64,)]]
    out, expected = torch.compile(gate)(*inputs), gate(*inputs)
    torch.testing.assert_close(out, expected)
    forward, seed = timed_gpu.instructions, torch.randn(8, 64)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs, seed) for y in (out, expected)))
    assert 0 < forward < timed_gpu.instructions


def test_a_graph_that_names_cuda_and_calls_a_kernel(either_gpu):
    @torch.compile(fullgraph=True)
    def shifted(x):
        assert x.is_cuda and x.device.type == "cuda" and torch.cuda.is_available()
        assert torch.cuda.get_device_properties(x.device).warp_size == 64
        with torch.cuda.device(x.device):
            steps = torch.arange(8, device="cuda").to(x.device, x.dtype).cuda()
        return run_axpy(x, steps, torch.empty(8, device=x.device))

    assert shifted(torch.ones(8, device="cuda")).tolist() == list(range(2, 10))
    assert either_gpu.instructions


def test_kernels_have_the_shape_that_they_have_on_a_gpu(gpu):
    x, total = torch.ones(1 + (1 << 18)), torch.compile(torch.sum)
    result, (code,) = run_and_get_code(total, x[:-1])
    first, _ = re.findall(r"^    triton_meta=.*", code, re.MULTILINE)  # the sum is split
    assert "type='hip'" in first and "multi_processor_count=304" in first
    assert "(0,): [['tt.divisibility', 16]" in first
    assert result == total(x[1:]) == 1 << 18
