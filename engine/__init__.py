"""The simulator: runs AMD Instinct machine code and predicts its time."""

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
)
from engine.gpu import GPU_PARAMETERS, GpuConfig, gpu_names, load_gpu
from engine.timing.counters import COUNTERS

__all__ = [
    "COUNTERS",
    "GPU_PARAMETERS",
    "CodeObjectError",
    "CompileError",
    "ConfigError",
    "Deadlock",
    "GpuConfig",
    "IllegalInstruction",
    "IncompleteOutputError",
    "KernelFault",
    "LaunchError",
    "MemoryFault",
    "OutOfMemoryError",
    "SimulationError",
    "Trap",
    "gpu_names",
    "load_gpu",
]
