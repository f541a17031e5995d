"""Copies and fills. Each shape has a function that makes its command, which graphs use too."""

from collections.abc import Callable
from typing import Any

from engine.runtime.hip.abi import HIP, require
from engine.runtime.hip.calls.devices import check_device
from engine.runtime.hip.calls.table import annotations_of, implements, taking
from engine.runtime.hip.connection import Pointer
from engine.runtime.hip.process import Process
from engine.runtime.hip.streams import Stream
from engine.runtime.hip.transfers import Copy, Extent, Fill, Place

_MOST_PITCH = 2**31 - 1


def _submit(process: Process, stream: Stream, command: Copy | Fill, is_blocking: bool) -> None:
    """As under ROCm, the host waits for pageable memory, and never for work within the device."""
    if not command.size:
        return
    if isinstance(command, Copy) and not stream.capture:
        command.is_called_for = True
        is_blocking |= command.is_pageable
    work = process.streams.submit(stream, command)
    if work and is_blocking and not command.is_on_device:
        process.timeline.wait_until(process.streams.finish([work]))
        process.deliver_output()


def _offered(blocking: str, asynchronous: str = "", **fixed: Any) -> Callable[..., Any]:
    """Offer a shape under the names of its two forms, which may take a stream after the rest."""

    def register(make: Callable[..., Copy | Fill]) -> Callable[..., Copy | Fill]:
        own = annotations_of(make)
        count = len(own)

        @taking(*own, Stream)
        def call(process: Process, *values: Any, is_blocking: bool) -> None:
            stream = values[count] if len(values) > count else process.streams.null
            _submit(process, stream, make(process, *values[:count], **fixed), is_blocking)

        implements(*blocking.split(), is_blocking=True)(call)
        implements(*asynchronous.split(), is_blocking=False)(call)
        return make

    return register


@_offered("hipMemcpy hipMemcpyWithStream", "hipMemcpyAsync")
def linear(process: Process, to: int, source: int, size: int, kind: int) -> Copy:
    return Copy(process, Place(to), Place(source), (size, 1, 1), kind)


@_offered(
    "hipMemcpyHtoD hipMemcpyDtoH hipMemcpyDtoD",
    "hipMemcpyHtoDAsync hipMemcpyDtoHAsync hipMemcpyDtoDAsync",
)
def _directed(process: Process, to: int, source: int, size: int) -> Copy:
    return linear(process, to, source, size, HIP.hipMemcpyDeviceToDevice)


@_offered("hipMemcpyPeer", "hipMemcpyPeerAsync")
def _peer(process: Process, to: int, to_device: int, source: int, device: int, size: int) -> Copy:
    check_device(process, to_device or device)
    return _directed(process, to, source, size)


def _in_variable(process: Process, symbol: int, size: int, offset: int) -> int:
    address, room = process.code.variable(symbol)
    require(offset + size <= room, f"{size} bytes from offset {offset} pass a variable of {room}")
    return address + offset


@_offered("hipMemcpyToSymbol", "hipMemcpyToSymbolAsync")
def to_symbol(
    process: Process, symbol: int, source: int, size: int, offset: int, kind: int
) -> Copy:
    _check_direction(kind, HIP.hipMemcpyDeviceToHost)
    return linear(process, _in_variable(process, symbol, size, offset), source, size, kind)


@_offered("hipMemcpyFromSymbol", "hipMemcpyFromSymbolAsync")
def from_symbol(process: Process, to: int, symbol: int, size: int, offset: int, kind: int) -> Copy:
    _check_direction(kind, HIP.hipMemcpyHostToDevice)
    return linear(process, to, _in_variable(process, symbol, size, offset), size, kind)


def _check_direction(kind: int, backwards: int) -> None:
    is_right = kind not in (backwards, HIP.hipMemcpyHostToHost)
    require(is_right, "the symbol is on the device", HIP.hipErrorInvalidMemcpyDirection)


def _place(
    address: int,
    pitch: int,
    rows: int,
    extent: Extent,
    corner: Extent = (0, 0, 0),
    code: int = HIP.hipErrorInvalidPitchValue,
) -> Place:
    """In slices of `rows` rows."""
    (width, height, depth), (x, y, z) = extent, corner
    if width and height and depth:
        require(address, "a pointer is null")
        require(width <= pitch, "a row is wider than its pitch", code)
        require(pitch <= _MOST_PITCH and x + width <= pitch, "a row passes its pitch")
        require(y + height <= rows or z + depth == 1, "the rows pass the height of a slice")
    return Place(address + x + (y + z * rows) * pitch, pitch, rows * pitch)


@_offered("hipMemcpy2D", "hipMemcpy2DAsync")
def _rows(
    process: Process,
    to: int,
    to_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    height: int,
    kind: int,
) -> Copy:
    extent = (width, height, 1)
    places = _place(to, to_pitch, height, extent), _place(source, source_pitch, height, extent)
    return Copy(process, *places, extent, kind)


@_offered("hipMemcpy3D", "hipMemcpy3DAsync")
def box(process: Process, parameters: Pointer) -> Copy:
    given = parameters.get()
    require(not given.srcArray and not given.dstArray, "wavesweep has no arrays")
    extent = (given.extent.width, given.extent.height, given.extent.depth)
    to, source = (
        _place(pointer.ptr, pointer.pitch, pointer.ysize, extent, (corner.x, corner.y, corner.z))
        for pointer, corner in ((given.dstPtr, given.dstPos), (given.srcPtr, given.srcPos))
    )
    return Copy(process, to, source, extent, given.kind)


@_offered(
    "hipMemcpyParam2D hipDrvMemcpy2DUnaligned hipDrvMemcpy3D",
    "hipMemcpyParam2DAsync hipDrvMemcpy3DAsync",
)
def _driver_box(process: Process, parameters: Pointer) -> Copy:
    given = parameters.get()
    extent = (given.WidthInBytes, given.Height, getattr(given, "Depth", 1))

    def place(side: str) -> Place:
        kind, host, device, pitch, rows, x, y, z = (
            getattr(given, side + name, 0)
            for name in ("MemoryType", "Host", "Device", "Pitch", "Height", "XInBytes", "Y", "Z")
        )
        require(kind != HIP.hipMemoryTypeArray, "wavesweep has no arrays")
        address = host if kind == HIP.hipMemoryTypeHost else device
        shape = pitch or extent[0], rows or extent[1]
        return _place(address, *shape, extent, (x, y, z), HIP.hipErrorInvalidValue)

    return Copy(process, place("dst"), place("src"), extent, HIP.hipMemcpyDefault)


@_offered("hipMemset hipMemsetD8", "hipMemsetAsync hipMemsetD8Async", element_bytes=1)
@_offered("hipMemsetD16", "hipMemsetD16Async", element_bytes=2)
@_offered("hipMemsetD32", "hipMemsetD32Async", element_bytes=4)
def _fill(process: Process, to: int, value: int, count: int, *, element_bytes: int) -> Fill:
    return Fill(process, Place(to), (count * element_bytes, 1, 1), value, element_bytes)


@_offered("hipMemset2D", "hipMemset2DAsync")
def _fill_rows(process: Process, to: int, pitch: int, value: int, width: int, height: int) -> Fill:
    extent = (width, height, 1)
    return Fill(
        process, _place(to, pitch, height, extent, code=HIP.hipErrorInvalidValue), extent, value
    )


@_offered("hipMemset3D", "hipMemset3DAsync")
def _fill_box(process: Process, to: Any, value: int, size: Any) -> Fill:
    extent = (size.width, size.height, size.depth)
    place = _place(to.ptr, to.pitch, to.ysize, extent, code=HIP.hipErrorInvalidValue)
    return Fill(process, place, extent, value)


def described_fill(process: Process, parameters: Pointer) -> Fill:
    given = parameters.get()
    require(given.elementSize in (1, 2, 4), "an element must have 1, 2 or 4 bytes")
    require(given.width and given.height, "the fill is empty")
    extent = (given.width * given.elementSize, given.height, 1)
    require(given.height == 1 or extent[0] <= given.pitch, "a row is wider than its pitch")
    return Fill(process, Place(given.dst, given.pitch), extent, given.value, given.elementSize)
