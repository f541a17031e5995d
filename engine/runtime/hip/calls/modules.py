"""Registering and loading device code, and asking about its kernels and variables."""

import os
from collections.abc import Callable
from pathlib import Path

from engine.errors import CodeObjectError, WrongTargetError
from engine.runtime.hip.abi import HIP, Refusal, name_in, require
from engine.runtime.hip.calls.table import implements
from engine.runtime.hip.code import Function, Module, read_binary, unwrapped
from engine.runtime.hip.connection import Order, Pointer, current
from engine.runtime.hip.process import Process


@implements("__hipRegisterFatBinary")
def register_binary(process: Process, wrapper: int) -> int:
    return unwrapped(wrapper)


@implements("__hipUnregisterFatBinary")
def unregister_binary(process: Process, binary: int) -> None:
    process.code.forget(binary)


@implements("__hipRegisterFunction")
def register_kernel(process: Process, binary: int, kernel: int, name: Pointer) -> None:
    process.code.registry.kernels.setdefault(kernel, (binary, name.text()))


@implements("__hipRegisterVar")
def register_variable(process: Process, binary: int, variable: int, name: Pointer) -> None:
    process.code.registry.variables.setdefault(variable, (binary, name.text()))


@implements("__hipRegisterManagedVar")
def register_managed(
    process: Process, binary: int, pointer: Pointer, value: int, name: Pointer, size: int
) -> None:
    block = process.blocks.allocate(size, HIP.hipMemoryTypeManaged)
    block.is_the_programs = False
    current.caller.order(Order.COPY, block.address, value, size, 1)
    pointer.set(block.address)
    key = process.code.registry.variables[block.address] = (binary, name.text())
    process.code.managed[key] = block


def _load(process: Process, out: Pointer, read: Callable[[], bytes]) -> None:
    out.check()
    try:
        out.set(process.handles.give(process.code.load(read())))
    except WrongTargetError as error:
        raise Refusal(str(error), HIP.hipErrorNoBinaryForGpu) from None
    except CodeObjectError as error:
        raise Refusal(str(error), HIP.hipErrorInvalidImage) from None


@implements("hipModuleLoad")
def load_file(process: Process, out: Pointer, name: Pointer) -> None:
    path = os.fsdecode(name.string())
    require(path, "the name is empty")
    try:
        data = (process.folder / Path(path)).read_bytes()
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}", HIP.hipErrorFileNotFound) from None
    _load(process, out, lambda: data)


@implements("hipModuleLoadData", "hipModuleLoadDataEx")
def load_data(process: Process, out: Pointer, image: int) -> None:
    require(image, "the image is null")
    _load(process, out, lambda: read_binary(unwrapped(image)))


@implements("hipModuleUnload")
def unload(process: Process, module: Module) -> None:
    for item in (module, *module.functions.values()):
        process.handles.forget(item)


@implements("hipModuleGetFunction")
def get_function(process: Process, out: Pointer, module: Module, name: Pointer) -> None:
    out.set(process.handles.give(module.function(name.text())))


@implements("hipModuleGetGlobal")
def get_global(
    process: Process, out: Pointer, size: Pointer, module: Module, name: Pointer
) -> None:
    address, length = module.variable(name.text())
    process.blocks.at(address)
    out.set_if_wanted(address)
    size.set_if_wanted(length)


@implements("hipGetFuncBySymbol")
def function_of(process: Process, out: Pointer, kernel: int) -> None:
    out.set(process.handles.give(process.code.function(kernel)))


@implements("hipGetSymbolAddress", part=0)
@implements("hipGetSymbolSize", part=1)
def describe_symbol(process: Process, out: Pointer, symbol: int, *, part: int) -> None:
    out.check()
    extent = process.code.variable(symbol)
    process.blocks.at(extent[0])
    out.set(extent[part])


@implements("hipKernelNameRef")
def function_name(process: Process, function: Function) -> int:
    return process.blocks.constant(f"{function.kernel.info.name}\0".encode())


@implements("hipKernelNameRefByPtr")
def kernel_name(process: Process, kernel: int) -> int:
    return function_name(process, process.code.function(kernel))


def _attributes(process: Process, function: Function) -> dict[str, int]:
    """In the order of hipFunction_attribute."""
    info, gpu = function.kernel.info, process.gpu
    version = int(gpu.arch[3:-1])
    return {
        "maxThreadsPerBlock": info.max_workgroup_size,
        "sharedSizeBytes": info.lds_bytes,
        "constSizeBytes": 0,
        "localSizeBytes": info.scratch_bytes,
        "numRegs": info.vgprs,
        "ptxVersion": version,
        "binaryVersion": version,
        "cacheModeCA": 0,
        "maxDynamicSharedSizeBytes": gpu.lds_bytes - info.lds_bytes,
        "preferredShmemCarveout": 0,
    }


@implements("hipFuncGetAttributes")
def kernel_attributes(process: Process, out: Pointer, kernel: int) -> None:
    out.check()
    out.set(out.target(**_attributes(process, process.code.function(kernel))))


@implements("hipFuncGetAttribute")
def function_attribute(process: Process, out: Pointer, which: int, function: Function) -> None:
    require(0 <= which < HIP.HIP_FUNC_ATTRIBUTE_MAX, "the attribute is unknown")
    out.set(list(_attributes(process, function).values())[which])


@implements("hipFuncSetAttribute")
def set_attribute(process: Process, kernel: int, which: int, value: int) -> None:
    """A kernel needs no leave to use all of the LDS, so this only checks."""
    room = _attributes(process, process.function(kernel))["maxDynamicSharedSizeBytes"]
    allowed = {
        HIP.hipFuncAttributeMaxDynamicSharedMemorySize: range(room + 1),
        HIP.hipFuncAttributePreferredSharedMemoryCarveout: range(-1, 101),
    }
    require(value in allowed.get(which, ()), "the attribute is unknown, or its value out of range")


@implements("hipFuncSetCacheConfig", enum="hipFuncCache_t")
@implements("hipFuncSetSharedMemConfig", enum="hipSharedMemConfig")
def set_preference(process: Process, kernel: int, value: int, *, enum: str) -> None:
    process.function(kernel)
    require(name_in(enum, value), "the configuration is unknown")
