"""Triton's driver for the simulated GPU, with its timing and autotuning."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import triton
import triton.testing
from triton.backends import Backend, backends
from triton.backends.amd.compiler import HIPBackend
from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.runtime import autotuner

from engine.runtime.triton.launcher import Launcher, Loaded
from engine.runtime.triton.patching import replacing, substitute, untraced
from engine.runtime.triton.simulation import Simulation

_MOST_THREADS = 1024
_RETURN_MODES = ("min", "max", "mean", "median", "all")
_PROPERTIES = {
    "max_shared_mem": "sharedMemPerBlock",
    "max_num_regs": "regsPerBlock",
    "multiprocessor_count": "multiProcessorCount",
    "sm_clock_rate": "clockRate",
    "mem_clock_rate": "memoryClockRate",
    "mem_bus_width": "memoryBusWidth",
    "warpSize": "warpSize",
    "max_threads_per_sm": "maxThreadsPerMultiProcessor",
    "cooperativeLaunch": "cooperativeLaunch",
}
_tuners: weakref.WeakSet[Any] = weakref.WeakSet()


class Driver(DriverBase):
    """It serves whichever simulation is active."""

    launcher_cls = Launcher
    map_python_to_cpp_type = staticmethod(ty_to_cpp)

    def __init__(self) -> None:
        self.utils = self

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> Any:
        return GPUTarget("hip", Simulation.active.settings.gpu.arch, 64)

    def get_current_device(self) -> int:
        return Simulation.active.number

    def set_current_device(self, device: object) -> None:
        """There is one."""

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return torch.device("cuda", 0)

    def get_device_interface(self) -> Any:
        return torch.cuda

    def get_device_capability(self, device: object = None) -> tuple[int, int]:
        return torch.cuda.get_device_capability()

    def get_device_properties(self, device: object = None) -> dict[str, Any]:
        known = Simulation.active.properties
        named = {name: known[source] for name, source in _PROPERTIES.items()}
        return named | {"arch": known["gcnArchName"].decode()}

    @untraced
    def load_binary(self, name: str, code: bytes, lds_bytes: int, device: int) -> tuple[Any, ...]:
        module = Simulation.active.device.load(code)
        kernel = module[name]
        registers, spills = kernel.info.vgprs, kernel.info.scratch_bytes // 4
        return module, Loaded(Simulation.active, kernel), registers, spills, _MOST_THREADS

    def unload_module(self, module: object) -> None:
        """It goes with its last reference."""

    def get_benchmarker(self) -> Callable[..., Any]:
        return _score

    # For programs that time kernels in a loop of their own.
    def get_empty_cache_for_benchmark(self) -> Any:
        return Simulation.active.device.zeros(256 << 20, np.uint8)

    def clear_cache(self, cache: Any) -> None:
        Simulation.active.device.memset(cache)


class _NoTarget(HIPBackend):
    @staticmethod
    def supports_target(target: object) -> bool:
        return False


def install() -> None:
    backends["amd"] = Backend(HIPBackend, Driver)
    # PyTorch takes CPU tensors to Triton only if there is such a backend.
    backends["cpu"] = Backend(_NoTarget, Driver)
    triton.runtime.driver.set_active(Driver())
    substitute(triton.testing, "do_bench", do_bench)
    substitute(triton.testing, "do_bench_cudagraph", do_bench_cudagraph)
    triton.testing.do_bench_proton = do_bench
    if triton.knobs.runtime.interpret:
        Simulation.active.warn("TRITON_INTERPRET is set, so Triton's kernels are not simulated")

    @replacing(autotuner.Autotuner, "prune_configs")
    def in_one_order(original: Any, tuner: Any, arguments: object) -> list[Any]:
        """Times repeat exactly, so configs can tie, and the first of them wins."""
        _tuners.add(tuner)
        return sorted(original(tuner, arguments), key=str)

    @replacing(autotuner, "get_cache_invalidating_env_vars")
    def with_our_gpu(original: Any) -> dict[str, str]:
        return original() | {"wavesweep": Simulation.active.tag}


def forget_tuning() -> None:
    for tuner in _tuners:
        tuner.cache.clear()


# A simulated time repeats, so one run stands for the hundreds that Triton's own functions make.
def do_bench(
    fn: Callable[[], object],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """The milliseconds that `fn` takes on empty caches, at the settled clock."""
    return _bench(fn, grad_to_none, quantiles, return_mode, cold=True)


def do_bench_cudagraph(
    fn: Callable[[], object],
    rep: float = 20,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """As `do_bench`, on warm caches."""
    return _bench(fn, grad_to_none, quantiles, return_mode, cold=False)


def _bench(
    fn: Callable[[], object],
    grad_to_none: Sequence[Any] | None,
    quantiles: Sequence[float] | None,
    return_mode: str,
    cold: bool,
) -> Any:
    if return_mode not in _RETURN_MODES:
        raise ValueError(f"return_mode must be one of {_RETURN_MODES}, not {return_mode!r}")

    def work() -> None:
        for tensor in grad_to_none or ():
            tensor.grad = None
        fn()

    fn()  # it may tune, or fill a cache of its own
    time_ms = Simulation.active.benchmark(work, cold)
    return triton.testing._summarize_statistics([time_ms], quantiles, return_mode)


def _score(kernel_call: Callable[[], object], quantiles: Any = None, **options: object) -> Any:
    score = Simulation.active.score(kernel_call)
    return triton.testing._summarize_statistics([score], quantiles, "mean")
