"""Programs that were written for a GPU."""

import copy
import io

import pytest
import torch
import triton

from tests.triton.kernels import run_axpy

pytestmark = pytest.mark.usefixtures("gpu")


def doubled(x):
    return run_axpy(x, x, x, 1.0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(3, device="cuda"),
        lambda: torch.full([3], 1.0, device=torch.device("cuda:0")),
        lambda: torch.linspace(
            1, 1, 3, device=triton.runtime.driver.active.get_active_torch_device()
        ),
        lambda: torch.tensor([1.0, 1, 1], device="cuda"),
        lambda: torch.as_tensor([1, 1, 1], dtype=torch.float32, device="cuda"),
        lambda: torch.ones_like(torch.empty(3), device="cuda"),
        lambda: torch.empty(0).new_ones(3, device="cuda"),
        lambda: torch.ones(3).cuda(),
        lambda: torch.ones(3).pin_memory().to(0, non_blocking=True),
        lambda: torch.ones(3, dtype=torch.int8).to(device="cuda", dtype=torch.float32),
        lambda: torch.rand(3, device="cuda", generator=torch.Generator("cuda")).ceil(),
    ],
)
def test_ways_of_making_a_tensor(make):
    x = doubled(make())
    assert x.is_cuda and x.device == torch.device("cuda:0") and x.get_device() == 0
    assert x.cpu().numpy().tolist() == [2, 2, 2]


def test_transfers_copy_and_staying_does_not():
    host = torch.ones(3)
    device = host.to("cuda")
    snapshot = device.cpu()
    assert device.cuda() is device and device.to(device.device) is device
    doubled(device)
    assert (host.sum(), snapshot.sum(), device.sum()) == (3, 3, 6)
    leaf = (device + 1).requires_grad_()
    assert leaf.to("cuda") is leaf


def test_the_default_device():
    with torch.device("cuda"):
        x, y = torch.ones(3), torch.tensor([1.0, 2, 3])
    assert run_axpy(x, y, torch.empty(3, device=x.device)).tolist() == [3, 4, 5]
    with torch.device("meta"):
        assert torch.tensor([1]).is_meta


def test_the_devices_properties(either_gpu):
    config, found = either_gpu.config, torch.cuda.get_device_properties("cuda")
    assert torch.cuda.is_available() and torch.cuda.device_count() == 1 and torch.version.hip
    assert (found.multi_processor_count, found.warp_size) == (config.compute_units, 64)
    assert found.gcnArchName.startswith(config.arch)
    tritons = triton.runtime.driver.active.utils.get_device_properties(0)
    assert tritons["max_shared_mem"] == config.lds_bytes
    with pytest.raises(RuntimeError, match="one GPU"):
        torch.ones(1, device="cuda:99")
    with pytest.raises(NotImplementedError, match="CUDA graph"):
        torch.cuda.CUDAGraph()


def test_streams_and_seeds():
    torch.cuda.manual_seed(3)
    with torch.cuda.device("cuda:0"), torch.cuda.stream(stream := torch.cuda.Stream()):
        x = doubled(torch.randn(3, device="cuda"))
    torch.cuda.current_stream().wait_stream(stream)
    torch.cuda.synchronize()
    torch.cuda.manual_seed(3)
    assert torch.equal(x, 2 * torch.randn(3, device="cuda"))


class Double(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda")
    def forward(context, x):
        return doubled(x.clone())

    @staticmethod
    @torch.amp.custom_bwd(device_type="cuda")
    def backward(context, gradient):
        assert gradient.is_cuda and torch.is_autocast_enabled("cuda")
        return doubled(gradient.contiguous().clone())


def test_a_step_of_training_in_mixed_precision():
    model, x = torch.nn.Linear(4, 4).cuda(), torch.randn(2, 4, device="cuda")
    twin = copy.deepcopy(model)
    for each, double in [(model, Double.apply), (twin, lambda y: 2 * y)]:
        optimizer, scaler = (
            torch.optim.SGD(each.parameters(), 0.1),
            torch.amp.GradScaler(init_scale=4),
        )
        with torch.autocast("cuda"):
            y = double(each(x))
        assert y.dtype == torch.float16 and each(x).dtype == torch.float32
        scaler.scale(y.sum()).backward()
        scaler.step(optimizer)
    torch.testing.assert_close(model.state_dict(), twin.state_dict())
    assert model.bias.grad.tolist() == [4] * 4


def test_saving_and_loading():
    torch.save(doubled(torch.ones(3, device="cuda")), file := io.BytesIO())
    file.seek(0)
    assert doubled(torch.load(file, map_location="cuda")).tolist() == [4] * 3


def test_an_operator_for_cuda_is_chosen_over_its_fallback():
    @torch.library.custom_op("wavesweep_tests::double", mutates_args=(), device_types="cuda")
    def double(x: torch.Tensor) -> torch.Tensor:
        return doubled(x.clone())

    double.register_kernel("cpu")(lambda x: x * 0)
    assert double(torch.ones(3, device="cuda")).tolist() == [2] * 3


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("options", [{}, {"bias": False}, {"elementwise_affine": False}])
def test_a_narrow_layer_norm_is_rounded_once_as_on_a_gpu(dtype, options):
    x, slope = (torch.randn(512, 64, device="cuda").to(dtype) for _ in range(2))

    def results(kind):
        norm = torch.nn.LayerNorm(64, **options, device="cuda", dtype=kind)
        y = norm(given := x.to(kind, copy=True).requires_grad_())
        return y, *torch.autograd.grad(y, [given, *norm.parameters()], slope.to(kind))

    for narrow, exact in zip(results(dtype), results(torch.float64), strict=True):
        torch.testing.assert_close(narrow, exact.to(dtype), atol=1e-4, rtol=torch.finfo(dtype).eps)
