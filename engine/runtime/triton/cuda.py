"""`torch.cuda`, as a program finds it on a machine with one AMD GPU.

PyTorch's own code is told that there is no GPU, and so stays on its paths for the CPU.
"""

import contextlib
import sys
import uuid
from collections import defaultdict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

from engine.runtime.hip.abi import HIP
from engine.runtime.triton.patching import is_program, replacing, substitute
from engine.runtime.triton.simulation import Simulation

GPU = torch.device("cuda", 0)
_FOLDS_THE_PROGRAMS_CALLS = "torch._dynamo.variables.torch"
_PROPERTIES = {
    "name": "name",
    "gcnArchName": "gcnArchName",
    "major": "major",
    "minor": "minor",
    "total_memory": "totalGlobalMem",
    "multi_processor_count": "multiProcessorCount",
    "max_threads_per_multi_processor": "maxThreadsPerMultiProcessor",
    "max_threads_per_block": "maxThreadsPerBlock",
    "regs_per_multiprocessor": "regsPerMultiprocessor",
    "shared_memory_per_block": "sharedMemPerBlock",
    "shared_memory_per_block_optin": "sharedMemPerBlockOptin",
    "shared_memory_per_multiprocessor": "sharedMemPerMultiprocessor",
    "warp_size": "warpSize",
    "L2_cache_size": "l2CacheSize",
    "clock_rate": "clockRate",
    "memory_clock_rate": "memoryClockRate",
    "memory_bus_width": "memoryBusWidth",
    "pci_bus_id": "pciBusID",
}
_WITHOUT_EFFECT = (
    *("init", "_lazy_init", "set_stream", "empty_cache", "ipc_collect"),
    *("reset_peak_memory_stats", "reset_max_memory_allocated", "reset_accumulated_memory_stats"),
)
_MEMORY_FIGURES = (
    *("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved"),
)


class Properties(SimpleNamespace):
    """A type of its own, for torch.compile to take as a constant."""


class Event:
    """It reads the simulated GPU's clock."""

    def __init__(self, enable_timing: bool = False, *options: bool, **more: bool) -> None:
        self._time_us: float | None = None

    def record(self, stream: object = None) -> None:
        self._time_us = Simulation.active.device.executor.record(on_host=False)

    def elapsed_time(self, end_event: "Event") -> float:
        if self._time_us is None or end_event._time_us is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return Simulation.active.elapsed_ms(end_event._time_us - self._time_us)

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        Simulation.active.synchronize()

    def wait(self, stream: object = None) -> None:
        """All work is done in the order of its calls."""


class Stream(contextlib.nullcontext[Any]):
    """All are one."""

    cuda_stream, device, device_index, priority = 0, GPU, 0, 0
    query, synchronize = Event.query, Event.synchronize
    wait_event = wait_stream = Event.wait

    def __init__(self, *options: object, **more: object) -> None:
        super().__init__(self)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event


class _NoGraph:
    def __init__(self, *options: object, **more: object) -> None:
        raise NotImplementedError(
            "wavesweep cannot capture a CUDA graph in PyTorch; "
            "triton.testing.do_bench_cudagraph works without one"
        )


def check_device(device: object) -> int:
    """Returns its index."""
    index = device if isinstance(device, int) else device and torch.device(device).index
    if index not in (None, 0, -1, Simulation.active.number):
        raise RuntimeError(f"invalid device ordinal {index}: wavesweep simulates one GPU")
    return 0


def properties(device: object = None) -> Properties:
    known = Simulation.active.properties
    values = {name: known[source] for name, source in _PROPERTIES.items()}
    values |= {name: values[name].decode() for name in ("name", "gcnArchName")}
    identity = uuid.UUID(bytes=known["uuid"][0])
    return Properties(**values, uuid=identity, is_integrated=0, is_multi_gpu_board=0)


def capability(device: object = None) -> tuple[int, int]:
    return properties().major, properties().minor


def install() -> None:
    cuda, accelerator = torch.cuda, torch.accelerator
    torch.version.hip = f"{HIP.HIP_VERSION_MAJOR}.{HIP.HIP_VERSION_MINOR}.0"
    torch.version.cuda = None
    for module in (cuda, accelerator):
        _answer_by_caller(module, "is_available", True, False)
        _answer_by_caller(module, "device_count", 1, 0)
    _answer_by_caller(accelerator, "current_accelerator", torch.device("cuda"), None)

    stream, generator = Stream(), torch.default_generator
    functions: dict[str, Callable[..., Any]] = {
        **dict.fromkeys(_WITHOUT_EFFECT, lambda *_, **__: None),
        **dict.fromkeys(_MEMORY_FIGURES, lambda *_, **__: 0),
        **dict.fromkeys(["current_device", "current_device_index"], lambda: 0),
        **dict.fromkeys(["set_device", "set_device_index"], check_device),
        **dict.fromkeys(["current_stream", "default_stream"], lambda device=None: stream),
        **dict.fromkeys(["is_bf16_supported", "is_tf32_supported"], lambda *_, **__: True),
        **dict.fromkeys(
            ["manual_seed", "manual_seed_all"], lambda s: generator.manual_seed(int(s))
        ),
        "initial_seed": generator.initial_seed,
        "get_rng_state": lambda device=None: generator.get_state(),
        "set_rng_state": lambda new_state, device=None: generator.set_state(new_state),
        "synchronize": lambda device=None: Simulation.active.synchronize(),
        "stream": lambda stream: contextlib.nullcontext(),
        "is_current_stream_capturing": lambda: False,
        "get_device_properties": properties,
        "get_device_name": lambda device=None: properties().name,
        "get_arch_list": lambda: [Simulation.active.settings.gpu.arch],
        "mem_get_info": lambda device=None: (properties().total_memory,) * 2,
        "memory_stats": lambda device=None: defaultdict(int),
    }
    for name, function in functions.items():
        for module in (cuda, accelerator):
            if hasattr(module, name):
                substitute(module, name, function)
    substitute(cuda, "get_device_capability", capability)
    for name in ("range_push", "range_pop", "range_start", "range_end", "mark"):
        substitute(cuda.nvtx, name, lambda *_: 0)
    substitute(cuda.amp.common, "amp_definitely_not_available", lambda: False)
    for name in ("_get_device_index", "_exchange_device", "_maybe_exchange_device"):
        substitute(cuda, name, lambda device, *_, **__: check_device(device))
    cuda.Event, cuda.Stream, cuda.ExternalStream = Event, Stream, Stream
    cuda.CUDAGraph = _NoGraph


def _answer_by_caller(module: object, name: str, to_program: object, to_pytorch: object) -> None:
    @replacing(module, name)
    def answer(original: object, *args: object, **kwargs: object) -> object:
        caller = sys._getframe(2).f_globals
        is_for_program = is_program(caller) or caller.get("__name__") == _FOLDS_THE_PROGRAMS_CALLS
        return to_program if is_for_program else to_pytorch
