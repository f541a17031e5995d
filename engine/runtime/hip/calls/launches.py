"""Launching kernels, and how many of their workgroups fit."""

import ctypes
import math
import struct
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.emulator.arguments import Dimensions
from engine.emulator.launch import MOST_THREADS
from engine.emulator.occupancy import occupancy
from engine.loader.names import demangle
from engine.runtime.dispatch import Dispatch
from engine.runtime.hip.abi import HIP, Refusal, ctype, require
from engine.runtime.hip.calls.table import implements
from engine.runtime.hip.code import Function
from engine.runtime.hip.connection import Pointer, current
from engine.runtime.hip.graphs import Command
from engine.runtime.hip.process import Process
from engine.runtime.hip.streams import Event, Stream

_IN_TURN = "kernels on different streams were timed in turn; on hardware they may overlap"
_PINNED = "kernels used pinned host memory, and were timed as if it were the GPU's own"
_MANAGED = "kernels used managed memory, and were timed as if it were on the GPU already"
_NOTES = {HIP.hipMemoryTypeHost: _PINNED, HIP.hipMemoryTypeManaged: _MANAGED}
_HOSTCALLS = "kernels waited for the host (printf, assert or malloc), which makes their times rough"


@dataclass
class KernelLaunch(Command):
    node_type = HIP.hipGraphNodeTypeKernel
    process: Process
    function: Function
    grid: Dimensions
    block: Dimensions
    lds: int
    arguments: bytes
    is_cooperative: bool = False
    symbol: int = 0  # by which the program knows the function

    def run(self, ready_us: float, stream: int) -> float:
        process, kernel = self.process, self.function.kernel
        ledger, services = process.ledger, process.device.services
        if stream != process.last_stream and ready_us < process.last_kernel_end_us:
            ledger.note_on_times(_IN_TURN)
        for kind in process.blocks.host_types_in(self.arguments):
            ledger.note_on_times(_NOTES[kind])
        hostcalls = services.hostcalls
        shape = (self.grid, self.block, self.arguments, self.lds, self.is_cooperative)
        ledger.running = (kernel.info.name, 0.0)
        with process.blocks.mirrored():
            run, end_us = process.timeline.on_device(ready_us, partial(kernel.launch, *shape))
        if services.hostcalls > hostcalls:
            ledger.note_on_times(_HOSTCALLS)
        process.last_stream, process.last_kernel_end_us = stream, end_us
        origin = (process.pid, current.caller.thread, stream)
        sizes = (self.grid, self.block, self.lds)
        ledger.add(Dispatch(*origin, kernel.info, *sizes, process.origin_us + end_us, run))
        return end_us

    def parameters(self) -> object:
        blocks, places = self.process.blocks, self.function.places
        values = blocks.keep(self.arguments)
        pointers = struct.pack(f"<{len(places)}Q", *(values + offset for offset, _ in places))
        return ctype("hipKernelNodeParams")(
            func=self.symbol or self.process.handles.give(self.function),
            gridDim=self.grid,
            blockDim=self.block,
            kernelParams=blocks.keep(pointers),
            sharedMemBytes=self.lds,
        )


def _command(
    process: Process,
    function: Function,
    grid: Dimensions,
    block: Dimensions,
    lds: int,
    arguments: int,
    extra: int = 0,
    is_cooperative: bool = False,
    bad_shape: int = HIP.hipErrorInvalidConfiguration,
) -> KernelLaunch:
    if problem := _problem(process, function, grid, block, lds, is_cooperative):
        reason, code = problem
        shape = f"{demangle(function.kernel.info.name)}, grid {grid}, block {block}"
        raise Refusal(f"{shape}: {reason}", code or bad_shape)
    values = process.blocks.with_device_pointers(_arguments(function, arguments, extra))
    return KernelLaunch(process, function, grid, block, lds, values, is_cooperative)


def _problem(
    process: Process,
    function: Function,
    grid: Dimensions,
    block: Dimensions,
    lds: int,
    is_cooperative: bool,
) -> tuple[str, int] | None:
    """Why the launch cannot be made, and the error if it is not just that of a bad shape."""
    info, gpu, threads, groups = (
        function.kernel.info,
        process.gpu,
        math.prod(block),
        math.prod(grid),
    )
    if not threads * groups:
        return "it is empty", 0
    if threads > MOST_THREADS:
        return f"a block may have {MOST_THREADS} threads", 0
    if max(map(int.__mul__, grid, block)) >= 2**32 or groups >= 2**40:
        return "the grid is too large", 0
    if (needed := info.lds_bytes + lds) > gpu.lds_bytes:
        return f"it needs {needed} bytes of LDS, of {gpu.lds_bytes}", HIP.hipErrorInvalidValue
    if threads > info.max_workgroup_size or info.required_workgroup_size not in (None, block):
        bounds = info.required_workgroup_size or info.max_workgroup_size
        return f"its launch bounds are {bounds}", HIP.hipErrorLaunchFailure
    resident = _resident(process, function, threads, lds) * gpu.compute_units
    if not resident:
        return "a block does not fit a compute unit", HIP.hipErrorLaunchOutOfResources
    if is_cooperative and groups > resident:
        return f"{resident} blocks can run at once", HIP.hipErrorCooperativeLaunchTooLarge
    return None


def _arguments(function: Function, pointers: int, extra: int) -> bytes:
    info = function.kernel.info
    require(not (pointers and extra), "there are both arguments and extra")
    if extra:
        words = Pointer(extra, ctypes.c_uint64).values(4)
        given = dict(zip(words[::2], words[1::2], strict=True))
        keys = HIP.HIP_LAUNCH_PARAM_BUFFER_POINTER, HIP.HIP_LAUNCH_PARAM_BUFFER_SIZE
        require(all(map(given.get, keys)), "extra must give a buffer and its size")
        size = Pointer(given[keys[1]], ctypes.c_uint64).get()
        wanted = info.kernarg_bytes if info.arguments is None else info.explicit_bytes
        return current.caller.read(given[keys[0]], min(size, wanted or size)).ljust(wanted, b"\0")
    if not function.places:
        has_none = info.arguments is not None or not pointers
        require(has_none, "the kernel has no metadata, so its arguments must be given as extra")
        return b""
    require(pointers, "the kernel has arguments, but none are given")
    return current.caller.gather(pointers, function.places, info.explicit_bytes)


def _submit(
    process: Process, stream: Stream, launch: KernelLaunch, start: Event | None, stop: Event | None
) -> None:
    if start:
        process.streams.record(start, stream)
    process.streams.submit(stream, launch)
    if stop:
        process.streams.record(stop, stream)


@implements("hipLaunchKernel", "hipExtLaunchKernel", is_cooperative=False)
@implements("hipLaunchCooperativeKernel", is_cooperative=True)
def launch_kernel(
    process: Process,
    kernel: int,
    grid: Any,
    block: Any,
    arguments: int,
    lds: int,
    stream: Stream,
    start: Event | None = None,
    stop: Event | None = None,
    *,
    is_cooperative: bool,
) -> None:
    shape = (grid.x, grid.y, grid.z), (block.x, block.y, block.z)
    launch = _command(process, process.function(kernel), *shape, lds, arguments, 0, is_cooperative)
    launch.symbol = kernel
    _submit(process, stream, launch, start, stop)


@implements("hipModuleLaunchKernel", is_cooperative=False, counts_threads=False)
@implements("hipModuleLaunchCooperativeKernel", is_cooperative=True, counts_threads=False)
@implements("hipExtModuleLaunchKernel", is_cooperative=False, counts_threads=True)
def launch_function(
    process: Process,
    function: Function,
    x: int,
    y: int,
    z: int,
    block_x: int,
    block_y: int,
    block_z: int,
    lds: int,
    stream: Stream,
    arguments: int,
    extra: int = 0,
    start: Event | None = None,
    stop: Event | None = None,
    *,
    is_cooperative: bool,
    counts_threads: bool,
) -> None:
    grid, block = (x, y, z), (block_x, block_y, block_z)
    if counts_threads and math.prod(grid) * math.prod(block):
        block = (min(x, block_x), min(y, block_y), min(z, block_z))
        require(not any(map(int.__mod__, grid, block)), "the threads are not in whole blocks")
        grid = (x // block[0], y // block[1], z // block[2])
    details = (lds, arguments, extra, is_cooperative, HIP.hipErrorInvalidValue)
    _submit(process, stream, _command(process, function, grid, block, *details), start, stop)


def described_launch(process: Process, parameters: Pointer) -> KernelLaunch:
    given = parameters.get()
    grid, block = ((each.x, each.y, each.z) for each in (given.gridDim, given.blockDim))
    details = (given.sharedMemBytes, given.kernelParams, given.extra)
    launch = _command(process, process.function(given.func), grid, block, *details)
    launch.symbol = given.func
    return launch


def _resident(process: Process, function: Function, threads: int, lds: int) -> int:
    """Workgroups in a compute unit."""
    info = function.kernel.info
    return occupancy(process.gpu, info, threads, info.lds_bytes + lds).groups_per_cu


@implements(
    "hipOccupancyMaxActiveBlocksPerMultiprocessor",
    "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor",
    "hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
    "hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
)
def active_blocks(process: Process, out: Pointer, kernel: int, threads: int, lds: int) -> None:
    out.check()
    function = process.function(kernel)
    require(threads > 0, "a block must have threads")
    out.set(_resident(process, function, threads, lds) if threads <= MOST_THREADS else 0)


@implements(
    "hipOccupancyMaxPotentialBlockSize",
    "hipModuleOccupancyMaxPotentialBlockSize",
    "hipModuleOccupancyMaxPotentialBlockSizeWithFlags",
)
def best_block(
    process: Process, blocks: Pointer, threads: Pointer, kernel: int, lds: int, limit: int
) -> None:
    """As under ROCm, the largest block that fits."""
    require(blocks and threads, "a pointer is null")
    function = process.function(kernel)
    info = function.kernel.info
    most = min(info.max_workgroup_size, limit if limit > 0 else MOST_THREADS)
    sizes = range(most, 0, -info.wave_size)
    best = next((size for size in sizes if _resident(process, function, size, lds)), most)
    blocks.set(_resident(process, function, best, lds) * process.gpu.compute_units)
    threads.set(best)
