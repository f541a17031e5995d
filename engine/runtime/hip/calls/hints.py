"""Advice and prefetches. Managed memory stays on the device, so they are only kept to be read."""

import ctypes

import numpy as np

from engine.runtime.hip.abi import HIP, Refusal, name_in, require
from engine.runtime.hip.blocks import PAGE_BYTES, Block
from engine.runtime.hip.calls.devices import check_device
from engine.runtime.hip.calls.table import implements
from engine.runtime.hip.connection import Pointer
from engine.runtime.hip.process import Process
from engine.runtime.hip.streams import MARKER, Stream

_NOBODY = HIP.hipInvalidDeviceId
_READ_MOSTLY, _PREFERRED, _ACCESSED_BY, _PREFETCHED, _COHERENCY = (
    HIP.hipMemRangeAttributeReadMostly,
    HIP.hipMemRangeAttributePreferredLocation,
    HIP.hipMemRangeAttributeAccessedBy,
    HIP.hipMemRangeAttributeLastPrefetchLocation,
    HIP.hipMemRangeAttributeCoherencyMode,
)
_FINE, _COARSE = HIP.hipMemRangeCoherencyModeFineGrain, HIP.hipMemRangeCoherencyModeCoarseGrain
# The attribute that each advice sets, and its value. None stands for the device that is named.
_EFFECTS = {
    HIP.hipMemAdviseSetReadMostly: (_READ_MOSTLY, 1),
    HIP.hipMemAdviseUnsetReadMostly: (_READ_MOSTLY, 0),
    HIP.hipMemAdviseSetPreferredLocation: (_PREFERRED, None),
    HIP.hipMemAdviseUnsetPreferredLocation: (_PREFERRED, _NOBODY),
    HIP.hipMemAdviseSetAccessedBy: (_ACCESSED_BY, None),
    HIP.hipMemAdviseUnsetAccessedBy: (_ACCESSED_BY, _NOBODY),
    HIP.hipMemAdviseSetCoarseGrain: (_COHERENCY, _COARSE),
    HIP.hipMemAdviseUnsetCoarseGrain: (_COHERENCY, _FINE),
}


def _holding(process: Process, address: int, size: int, device: int = 0) -> Block | None:
    require(size, "the range is empty")
    block = process.blocks.holding(address, size)
    if device != HIP.hipCpuDeviceId:
        check_device(process, device)
    return block


def _at_first(block: Block, attribute: int) -> int:
    if attribute != _COHERENCY:
        return 0 if attribute == _READ_MOSTLY else _NOBODY
    if block.type == HIP.hipMemoryTypeDevice:
        return _FINE if block.flags else _COARSE
    return _COARSE if block.flags & HIP.hipHostMallocNonCoherent else _FINE


def _pages(block: Block, address: int, size: int, attribute: int, device: int = 0) -> np.ndarray:
    """The attribute's value on each page of the range. Access is kept for each device."""
    key = (attribute, device if attribute == _ACCESSED_BY else 0)
    if key not in block.hints:
        count = block.size // PAGE_BYTES + 1
        block.hints[key] = np.full(count, _at_first(block, attribute), np.int8)
    offset = address - block.address
    return block.hints[key][offset // PAGE_BYTES : (offset + size - 1) // PAGE_BYTES + 1]


@implements("hipMemPrefetchAsync")
def prefetch(process: Process, address: int, size: int, device: int, stream: Stream) -> None:
    if block := _holding(process, address, size, device):
        _pages(block, address, size, _PREFETCHED)[:] = device
    process.streams.submit(stream, MARKER)


@implements("hipMemAdvise")
def advise(process: Process, address: int, size: int, advice: int, device: int) -> None:
    require(advice in _EFFECTS, "the advice is unknown")
    attribute, value = _EFFECTS[advice]
    has_device = attribute in (_PREFERRED, _ACCESSED_BY)
    if block := _holding(process, address, size, device if has_device else 0):
        require(block.type != HIP.hipMemoryTypeDevice, "the memory is not managed")
        _pages(block, address, size, attribute, device)[:] = device if value is None else value


@implements("hipStreamAttachMemAsync")
def attach(process: Process, stream: Stream, address: int, size: int) -> None:
    _holding(process, address, size or 1)


@implements("hipMemRangeGetAttribute")
def range_attribute(
    process: Process, out: Pointer, room: int, attribute: int, address: int, size: int
) -> None:
    require(name_in("hipMemRangeAttribute", attribute), "the attribute is unknown")
    is_list = attribute == _ACCESSED_BY and 0 < room < 2**20 and room % 4 == 0
    require(is_list or room == 4, "the room for the answer has the wrong size")
    block = _holding(process, address, size)
    if block is None or (block.type == HIP.hipMemoryTypeDevice and attribute != _COHERENCY):
        raise Refusal("the memory is not managed")
    is_coherency = attribute == _COHERENCY
    mixed = (
        HIP.hipMemRangeCoherencyModeIndeterminate if is_coherency else _at_first(block, attribute)
    )
    values = []
    for device in (0, HIP.hipCpuDeviceId) if is_list else (0,):
        pages = _pages(block, address, size, attribute, device)
        values.append(int(pages[0]) if (pages == pages[0]).all() else mixed)
    values = [value for value in values if value != _NOBODY] + [_NOBODY] * (room // 4)
    out.write(np.array(values[: room // 4], np.int32).tobytes())


@implements("hipMemRangeGetAttributes")
def range_attributes(
    process: Process,
    outs: Pointer,
    rooms: Pointer,
    attributes: Pointer,
    count: int,
    address: int,
    size: int,
) -> None:
    require(count, "no attribute is asked for")
    asked = zip(outs.values(count), rooms.values(count), attributes.values(count), strict=True)
    for out, room, attribute in asked:
        range_attribute(process, Pointer(out, ctypes.c_int), room, attribute, address, size)
