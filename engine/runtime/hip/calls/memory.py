"""Allocating memory of each kind, and asking about pointers."""

import ctypes
from dataclasses import dataclass
from typing import Any

from engine.runtime.hip.abi import HIP, Refusal, ctype, name_in, require
from engine.runtime.hip.blocks import Block, Pool, Registered
from engine.runtime.hip.calls.devices import PITCH_ALIGNMENT, check_device
from engine.runtime.hip.calls.table import implements
from engine.runtime.hip.connection import Pointer
from engine.runtime.hip.graphs import Command
from engine.runtime.hip.process import Process
from engine.runtime.hip.streams import Stream
from engine.support.integers import round_up

_COHERENCE = HIP.hipHostMallocCoherent | HIP.hipHostMallocNonCoherent
_PINNED_FLAGS = 2 * HIP.hipHostMallocWriteCombined - 1 | HIP.hipHostMallocNumaUser | _COHERENCE
_DEVICE, _PINNED, _MANAGED = (
    HIP.hipMemoryTypeDevice,
    HIP.hipMemoryTypeHost,
    HIP.hipMemoryTypeManaged,
)


class GraphAllocation(Command):
    """A graph's memory is allocated with its node, and serves every launch of the graph."""

    node_type = HIP.hipGraphNodeTypeMemAlloc


class GraphFree(Command):
    node_type = HIP.hipGraphNodeTypeMemFree


@dataclass
class _Free(Command):
    process: Process
    block: Block

    def run(self, ready_us: float, stream: int) -> float:
        self.process.blocks.free(self.block)
        return ready_us


def _allocate(process: Process, out: Pointer, size: int, *details: Any) -> None:
    out.set(0)
    if size:
        out.set(process.blocks.allocate(size, *details).address)


@implements("hipMalloc", "hipExtMallocWithFlags")
def malloc(process: Process, out: Pointer, size: int, flags: int = 0) -> None:
    require(flags <= HIP.hipDeviceMallocContiguous, "the flags are unknown")
    require(flags != HIP.hipMallocSignalMemory or size == 8, "a signal has 8 bytes")
    _allocate(process, out, size, _DEVICE, flags)


@implements("hipMallocPitch", "hipMemAllocPitch")
def malloc_pitch(
    process: Process, out: Pointer, pitch: Pointer, width: int, height: int, element_bytes: int = 4
) -> None:
    require(element_bytes in (4, 8, 16), "an element must have 4, 8 or 16 bytes")
    pitch.set(_pitch(width, height))
    _allocate(process, out, _pitch(width, height) * height)


@implements("hipMalloc3D")
def malloc_3d(process: Process, out: Pointer, extent: Any) -> None:
    out.check()
    rows = extent.height * extent.depth
    pitch = _pitch(extent.width, rows)
    address = process.blocks.allocate(pitch * rows).address if pitch * rows else 0
    out.set((address, pitch, extent.width, extent.height))


def _pitch(width: int, rows: int) -> int:
    pitch = round_up(width, PITCH_ALIGNMENT)
    require(max(pitch, pitch * rows) < 2**64, "the size has over 64 bits")
    return pitch


@implements("hipMallocManaged")
def malloc_managed(process: Process, out: Pointer, size: int, flags: int) -> None:
    require(flags in (HIP.hipMemAttachGlobal, HIP.hipMemAttachHost), "the flags are unknown")
    require(size, "the size is 0")
    _allocate(process, out, size, _MANAGED, flags)


@implements("hipHostMalloc", "hipHostAlloc", "hipMallocHost", "hipMemAllocHost")
def malloc_pinned(process: Process, out: Pointer, size: int, flags: int = 0) -> None:
    out.set(0)
    is_known = not flags & ~_PINNED_FLAGS and flags & _COHERENCE != _COHERENCE
    require(is_known, "the flags are unknown or conflict")
    _allocate(process, out, size, _PINNED, flags)


def _owned(process: Process, address: int) -> Block:
    block = process.blocks.holding(address, 0)
    if block is None or not block.is_the_programs or block.address != address:
        raise Refusal("the pointer is not the start of an allocation")
    return block


@implements("hipFree", "hipHostFree", "hipFreeHost")
def free(process: Process, address: int) -> None:
    if address:
        block = _owned(process, address)
        process.synchronize(process.streams.everything())
        process.blocks.free(block)


@implements("hipHostRegister")
def register(process: Process, address: int, size: int, flags: int) -> None:
    require(address and 0 < size < 2**47, "the range is null, empty or too large")
    require(flags < 2 * HIP.hipHostRegisterReadOnly, "the flags are unknown")
    blocks = process.blocks
    is_new = not blocks.at(address) and not any(
        -size < address - each.address < each.size for each in blocks.registered
    )
    require(is_new, "the memory is pinned already", HIP.hipErrorHostMemoryAlreadyRegistered)
    blocks.registered.append(Registered(address, size, flags))


@implements("hipHostUnregister")
def unregister(process: Process, address: int) -> None:
    require(address, "the pointer is null")
    registered = process.blocks.registration(address)
    if registered is None:
        raise Refusal("the memory is not registered", HIP.hipErrorHostMemoryNotRegistered)
    process.synchronize(process.streams.everything())
    process.blocks.registered.remove(registered)
    if registered.mirror:
        process.blocks.free(registered.mirror)


def _known(process: Process, address: int) -> Block:
    """The block of a pointer, or the mirror if it is to registered memory."""
    block = process.blocks.at(process.blocks.on_device(address))
    if block is None:
        raise Refusal("the pointer is to no memory that HIP allocated or registered")
    return block


@implements("hipHostGetDevicePointer")
def device_pointer(process: Process, out: Pointer, address: int) -> None:
    _known(process, address)
    out.set(process.blocks.on_device(address))


@implements("hipHostGetFlags")
def pinned_flags(process: Process, out: Pointer, address: int) -> None:
    block = _known(process, address)
    require(block.type == _PINNED, "the memory is not pinned")
    out.set(block.flags)


@implements("hipMemGetInfo")
def memory_info(process: Process, available: Pointer, total: Pointer) -> None:
    memory = process.device.memory
    available.set_if_wanted(memory.capacity - memory.used)
    total.set_if_wanted(process.gpu.hbm_bytes)


@implements("hipMemGetAddressRange")
def address_range(process: Process, start: Pointer, size: Pointer, address: int) -> None:
    block = process.blocks.at(address)
    if block is None:
        raise Refusal("the pointer is to no allocation", HIP.hipErrorNotFound)
    start.set_if_wanted(block.address)
    size.set_if_wanted(block.size)


@implements("hipMemPtrGetInfo")
def allocation_size(process: Process, address: int, size: Pointer) -> None:
    size.set(_known(process, address).size if address else 0)


def _attributes(process: Process, address: int) -> Any:
    attributes, blocks = ctype("hipPointerAttribute_t"), process.blocks
    block = blocks.at(blocks.on_device(address))
    if block is None:
        return attributes(HIP.hipMemoryTypeUnregistered, HIP.hipInvalidDeviceId)
    on_host = 0 if block.type == _DEVICE else blocks.on_host(address)
    is_managed = block.type == _MANAGED
    return attributes(block.type, 0, blocks.on_device(address), on_host, is_managed, block.flags)


@implements("hipPointerGetAttributes")
def pointer_attributes(process: Process, out: Pointer, address: int) -> None:
    out.set(_attributes(process, address))


@implements("hipPointerGetAttribute")
def pointer_attribute(process: Process, out: Pointer, which: int, address: int) -> None:
    block, attributes = _known(process, address), _attributes(process, address)
    word, number = ctypes.c_uint64, ctypes.c_uint32
    values = {
        "MEMORY_TYPE": number(block.type),
        "DEVICE_POINTER": word(attributes.devicePointer),
        "HOST_POINTER": word(attributes.hostPointer),
        "BUFFER_ID": number(block.allocation.offset >> 16),
        "IS_MANAGED": number(attributes.isManaged),
        "DEVICE_ORDINAL": number(0),
        "RANGE_START_ADDR": word(process.blocks.on_host(block.address)),
        "RANGE_SIZE": number(block.size),
        "MAPPED": number(1),
        "ACCESS_FLAGS": number(block.flags),
    }
    name = name_in("hipPointer_attribute", which)
    require(name, "the attribute is unknown")
    short = str(name).removeprefix("HIP_POINTER_ATTRIBUTE_")
    require(short in values, f"wavesweep does not have {name}", HIP.hipErrorNotSupported)
    require(short != "HOST_POINTER" or attributes.hostPointer, "the memory is the device's")
    out.write(bytes(values[short]))


@implements("hipDrvPointerGetAttributes")
def several_pointer_attributes(
    process: Process, count: int, attributes: Pointer, outs: Pointer, address: int
) -> None:
    """What does not apply to the pointer is passed over."""
    require(count and address, "no attribute is asked for, or the pointer is null")
    for which, out in zip(attributes.values(count), outs.values(count), strict=True):
        try:
            pointer_attribute(process, Pointer(out, ctypes.c_char), which, address)
        except Refusal as refusal:
            if refusal.code == HIP.hipErrorNotSupported:
                raise


@implements("hipMallocAsync")
def malloc_async(process: Process, out: Pointer, size: int, stream: Stream) -> None:
    malloc_from_pool(process, out, size, process.pool, stream)


@implements("hipMallocFromPoolAsync")
def malloc_from_pool(process: Process, out: Pointer, size: int, pool: Pool, stream: Stream) -> None:
    _allocate(process, out, size, _DEVICE, 0, pool)
    if stream.capture:
        process.streams.submit(stream, GraphAllocation())


@implements("hipFreeAsync")
def free_async(process: Process, address: int, stream: Stream) -> None:
    block = _owned(process, address)
    process.streams.submit(stream, GraphFree() if stream.capture else _Free(process, block))


@implements("hipDeviceGetDefaultMemPool", is_default=True)
@implements("hipDeviceGetMemPool", is_default=False)
def get_pool(process: Process, out: Pointer, device: int, *, is_default: bool) -> None:
    check_device(process, device)
    out.set(process.handles.give(process.default_pool if is_default else process.pool))


@implements("hipDeviceSetMemPool")
def set_pool(process: Process, device: int, pool: Pool) -> None:
    check_device(process, device)
    process.pool = pool


@implements("hipMemPoolCreate")
def create_pool(process: Process, out: Pointer, given: Pointer) -> None:
    properties = given.get()
    place = properties.allocType, properties.location.type, properties.location.id
    wanted = HIP.hipMemAllocationTypePinned, HIP.hipMemLocationTypeDevice, 0
    require(place == wanted, "a pool must be of pinned memory on device 0")
    out.set(process.handles.give(Pool(properties.maxSize)))


@implements("hipMemPoolDestroy")
def destroy_pool(process: Process, pool: Pool) -> None:
    require(pool is not process.default_pool, "it is the default pool")
    process.handles.forget(pool)
    if process.pool is pool:
        process.pool = process.default_pool


@implements("hipMemPoolTrimTo")
def trim_pool(process: Process, pool: Pool) -> None:
    """A pool keeps nothing that is not in use."""


@implements("hipMemPoolSetAccess")
def set_pool_access(process: Process, pool: Pool, given: Pointer, count: int) -> None:
    """The only device owns the pool, and so cannot be shut out."""
    require(count <= 1, "there is one device", HIP.hipErrorInvalidDevice)
    for each in given.values(count):
        require(each.location.type == HIP.hipMemLocationTypeDevice, "the location is no device")
        check_device(process, each.location.id)
        require(name_in("hipMemAccessFlags", each.flags), "the flags are unknown")
        require(each.flags, "the pool's own device must keep access", HIP.hipErrorInvalidDevice)
        pool.access = each.flags


@implements("hipMemPoolGetAccess")
def get_pool_access(process: Process, out: Pointer, pool: Pool, given: Pointer) -> None:
    location = given.get()
    is_own = (location.type, location.id) == (HIP.hipMemLocationTypeDevice, 0)
    require(is_own, "the location is not device 0")
    out.set(pool.access)


def _setting(which: int, address: int) -> Pointer:
    require(name_in("hipMemPoolAttr", which), "the attribute is unknown")
    is_flag = which < HIP.hipMemPoolAttrReleaseThreshold
    return Pointer(address, ctypes.c_int if is_flag else ctypes.c_uint64)


@implements("hipMemPoolGetAttribute")
def get_pool_attribute(process: Process, pool: Pool, which: int, address: int) -> None:
    is_current = which in (HIP.hipMemPoolAttrReservedMemCurrent, HIP.hipMemPoolAttrUsedMemCurrent)
    _setting(which, address).set(
        pool.settings.get(which, pool.used if is_current else pool.most_used)
    )


@implements("hipMemPoolSetAttribute")
def set_pool_attribute(process: Process, pool: Pool, which: int, address: int) -> None:
    value = _setting(which, address).get()
    if which in pool.settings:
        pool.settings[which] = value
    else:
        is_peak = which in (HIP.hipMemPoolAttrReservedMemHigh, HIP.hipMemPoolAttrUsedMemHigh)
        require(is_peak and value == 0, "only a peak can be set, and only to 0")
        pool.most_used = pool.used
