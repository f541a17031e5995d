"""The simulator: runs AMD Instinct machine code and predicts its time."""

import importlib
from typing import TYPE_CHECKING, Any

from engine.errors import (
    CheckError,
    CodeObjectError,
    CompileError,
    ConfigError,
    Deadlock,
    GpuFileWarning,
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

if TYPE_CHECKING:
    from engine.check.files import save_findings
    from engine.check.findings import Finding
    from engine.gpu import GPU_PARAMETERS, GPU_POLICIES, GpuConfig, gpu_names, load_gpu
    from engine.profile.counters import COUNTERS
    from engine.profile.recording import Recording
    from engine.profile.resources import BOTTLENECKS
    from engine.profile.results import Profile
    from engine.runtime.buffer import Buffer
    from engine.runtime.device import Device
    from engine.runtime.executor import Run
    from engine.runtime.module import Kernel, Module
    from engine.runtime.triton.activation import use_for_triton

# Imported on first use, so that a command's help and its config errors do not wait for numba.
_HOMES = {
    **dict.fromkeys(
        ["GPU_PARAMETERS", "GPU_POLICIES", "GpuConfig", "gpu_names", "load_gpu"], "gpu"
    ),
    "Finding": "check.findings",
    "save_findings": "check.files",
    "COUNTERS": "profile.counters",
    "BOTTLENECKS": "profile.resources",
    "Profile": "profile.results",
    "Recording": "profile.recording",
    "Buffer": "runtime.buffer",
    "Device": "runtime.device",
    "Kernel": "runtime.module",
    "Module": "runtime.module",
    "Run": "runtime.executor",
    "use_for_triton": "runtime.triton.activation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"engine.{_HOMES[name]}"), name)
    return value


__all__ = [
    "BOTTLENECKS",
    "COUNTERS",
    "GPU_PARAMETERS",
    "GPU_POLICIES",
    "Buffer",
    "CheckError",
    "CodeObjectError",
    "CompileError",
    "ConfigError",
    "Deadlock",
    "Device",
    "Finding",
    "GpuConfig",
    "GpuFileWarning",
    "IllegalInstruction",
    "IncompleteOutputError",
    "Kernel",
    "KernelFault",
    "LaunchError",
    "MemoryFault",
    "Module",
    "OutOfMemoryError",
    "Profile",
    "Recording",
    "Run",
    "SimulationError",
    "Trap",
    "UnknownSymbolError",
    "gpu_names",
    "load_gpu",
    "save_findings",
    "use_for_triton",
]
