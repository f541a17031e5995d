"""A GPU as data: its parameters, and the files that hold them."""

from engine.gpu.config import (
    GPU_PARAMETERS,
    GPU_POLICIES,
    LINE_BYTES,
    LINE_SHIFT,
    SECTOR_BYTES,
    SECTOR_SHIFT,
    SIMDS,
    GpuConfig,
)
from engine.gpu.files import gpu_names, load_gpu, stored_form

__all__ = [
    "GPU_PARAMETERS",
    "GPU_POLICIES",
    "LINE_BYTES",
    "LINE_SHIFT",
    "SECTOR_BYTES",
    "SECTOR_SHIFT",
    "SIMDS",
    "GpuConfig",
    "gpu_names",
    "load_gpu",
    "stored_form",
]
