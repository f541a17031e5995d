"""Compiling HIP and assembly, and reading code objects."""

from engine.loader.code_object import CodeObject
from engine.loader.descriptor import Descriptor
from engine.loader.files import load_code_object
from engine.loader.kernel_info import Argument, KernelInfo
from engine.loader.toolchain import assemble, compile_hip, hip_to_assembly

__all__ = [
    "Argument",
    "CodeObject",
    "Descriptor",
    "KernelInfo",
    "assemble",
    "compile_hip",
    "hip_to_assembly",
    "load_code_object",
]
