"""The simulator: runs AMD Instinct machine code and predicts its time."""

import importlib
from typing import TYPE_CHECKING, Any

from engine.errors import (
    CodeObjectError,
    CompileError,
    ConfigError,
    Deadlock,
    IllegalInstruction,
    IncompleteOutputError,
    KernelFault,
    LaunchError,
    MemoryFault,
    OutOfMemoryError,
    SimulationError,
    Trap,
    UnknownSymbolError,
)
from engine.gpu import GPU_PARAMETERS, GpuConfig, gpu_names, load_gpu
from engine.timing.counters import COUNTERS

if TYPE_CHECKING:
    from engine.buffer import Buffer
    from engine.device import Device
    from engine.module import Kernel, Module
    from engine.stream import Run

# These bring in numba, which would slow down every command's help and config errors.
_HOMES = {
    "Buffer": "buffer",
    "Device": "device",
    "Kernel": "module",
    "Module": "module",
    "Run": "stream",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    return getattr(importlib.import_module(f"engine.{_HOMES[name]}"), name)


__all__ = [
    "COUNTERS",
    "GPU_PARAMETERS",
    "Buffer",
    "CodeObjectError",
    "CompileError",
    "ConfigError",
    "Deadlock",
    "Device",
    "GpuConfig",
    "IllegalInstruction",
    "IncompleteOutputError",
    "Kernel",
    "KernelFault",
    "LaunchError",
    "MemoryFault",
    "Module",
    "OutOfMemoryError",
    "Run",
    "SimulationError",
    "Trap",
    "UnknownSymbolError",
    "gpu_names",
    "load_gpu",
]
