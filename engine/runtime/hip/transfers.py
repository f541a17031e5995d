"""The commands that copy and fill memory, in up to three dimensions."""

import contextlib
import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from engine.runtime.buffer import Buffer
from engine.runtime.hip.abi import HIP, ctype, require
from engine.runtime.hip.blocks import Block
from engine.runtime.hip.connection import Order, current
from engine.runtime.hip.graphs import Command
from engine.runtime.hip.process import Process

Extent = tuple[int, int, int]  # bytes of a row, rows, slices
_BYTE = np.dtype(np.uint8)
_LARGE_BYTES = 1 << 28  # from here on, zeros are left to take no host memory
_PINNED, _OWN = HIP.hipMemoryTypeHost, HIP.hipMemoryTypeUnregistered


class Place(NamedTuple):
    address: int
    pitch: int = 0  # from row to row
    slice_pitch: int = 0

    def span(self, extent: Extent) -> int:
        width, height, depth = extent
        return width + (height - 1) * self.pitch + (depth - 1) * self.slice_pitch

    def view(self, block: Block, extent: Extent) -> np.ndarray:
        flat = block.view(self.address, self.span(extent))
        if extent[1] == extent[2] == 1:
            return flat
        return as_strided(flat, extent[::-1], (self.slice_pitch, self.pitch, 1))


def _buffer(process: Process, block: Block, address: int, size: int) -> Buffer:
    size = min(size, block.address + block.size - address)
    start = address - block.allocation.address
    return Buffer(block.allocation, (size,), _BYTE, start=start)


@dataclass
class Copy(Command):
    node_type = HIP.hipGraphNodeTypeMemcpy
    process: Process
    to: Place
    source: Place
    extent: Extent
    kind: int
    is_called_for: bool = False  # the thread that asked for it is still in that call

    def __post_init__(self) -> None:
        blocks = self.process.blocks
        if blocks.registered:
            self.to, self.source = (
                place._replace(address=blocks.on_host(place.address))
                for place in (self.to, self.source)
            )
        self.size = math.prod(self.extent)
        self.types = (_OWN, _OWN)
        if self.size:
            known = 0 <= self.kind <= HIP.hipMemcpyDefault
            known |= self.kind == HIP.hipMemcpyDeviceToDeviceNoCU
            require(known, "the kind of copy is unknown", HIP.hipErrorInvalidMemcpyDirection)
            self.types = (self._type(self.to), self._type(self.source))
            is_for_host = self.kind in (HIP.hipMemcpyHostToHost, HIP.hipMemcpyDefault)
            require(is_for_host or self.types != (_OWN, _OWN), "neither pointer is to the device")

    @property
    def is_on_device(self) -> bool:
        return min(self.types) > _PINNED

    @property
    def is_pageable(self) -> bool:
        return _OWN in self.types

    def run(self, ready_us: float, stream: int) -> float:
        if not self.size:
            return ready_us
        process, executor = self.process, self.process.device.executor
        to, source = self._block(self.to), self._block(self.source)
        if to:
            process.blocks.note_write(to, self.to.address, self.to.span(self.extent))
        if to and source:
            self.to.view(to, self.extent)[...] = self.source.view(source, self.extent)
            if self.is_on_device:
                buffers = (
                    _buffer(process, to, self.to.address, self.size),
                    _buffer(process, source, self.source.address, self.size),
                )
                return process.timeline.on_device(ready_us, partial(executor.transfer, *buffers))[1]
        else:
            self._have_the_program_copy()
        to_device = self.types[0] > _PINNED
        if to and to_device:
            offset = to.allocation.offset + self.to.address - to.allocation.address
            executor.upload(offset, self.to.span(self.extent))
        return process.timeline.host_copy(ready_us, self.size, not self.is_pageable, to_device)

    def parameters(self) -> object:
        width, height, _ = self.extent
        pointers = [
            (place.address, place.pitch or width, width, rows or height)
            for place in (self.source, self.to)
            for rows in [place.pitch and place.slice_pitch // place.pitch]
        ]
        return ctype("hipMemcpy3DParms")(
            srcPtr=pointers[0], dstPtr=pointers[1], extent=self.extent, kind=self.kind
        )

    def _block(self, place: Place) -> Block | None:
        return self.process.blocks.holding(place.address, place.span(self.extent))

    def _type(self, place: Place) -> int:
        if block := self._block(place):
            return block.type
        return _PINNED if self.process.blocks.registration(place.address) else _OWN

    def _have_the_program_copy(self) -> None:
        caller, to, source = current.caller, self.to, self.source
        width, height, depth = self.extent
        for z in range(depth):
            places = to.address + z * to.slice_pitch, source.address + z * source.slice_pitch
            caller.order(Order.COPY, *places, width, height, to.pitch, source.pitch)
        # A program's only thread does the copy before it can ask for anything else.
        if not self.is_called_for or self.process.threads > 1:
            caller.confirm()


@dataclass
class Fill(Command):
    node_type = HIP.hipGraphNodeTypeMemset
    process: Process
    to: Place
    extent: Extent
    value: int
    element_bytes: int = 1

    def __post_init__(self) -> None:
        self.size = math.prod(self.extent)
        self.to = self.to._replace(address=self.process.blocks.on_device(self.to.address))
        self.value %= 1 << 8 * self.element_bytes
        self.is_on_device = not self.size or self._block().type == HIP.hipMemoryTypeDevice

    def run(self, ready_us: float, stream: int) -> float:
        if not self.size:
            return ready_us
        process, block = self.process, self._block()
        allocation = block.allocation
        process.blocks.note_write(block, self.to.address, self.to.span(self.extent))
        with process.blocks.mirrored() if block.type == _PINNED else contextlib.nullcontext():
            if self.value == 0 and _LARGE_BYTES <= self.size == allocation.size:
                allocation.memory.arena.clear(allocation.offset, self.size)
            else:
                self.to.view(block, self.extent).view(f"u{self.element_bytes}")[...] = self.value
        buffer = _buffer(process, block, self.to.address, self.size)
        transfer = partial(process.device.executor.transfer, buffer, None)
        return process.timeline.on_device(ready_us, transfer)[1]

    def parameters(self) -> object:
        width, height, _ = self.extent
        return ctype("hipMemsetParams")(
            dst=self.to.address,
            elementSize=self.element_bytes,
            height=height,
            pitch=self.to.pitch,
            value=self.value,
            width=width // self.element_bytes,
        )

    def _block(self) -> Block:
        block = self.process.blocks.holding(self.to.address, self.to.span(self.extent))
        require(block, "the pointer is not to device or pinned memory")
        assert block is not None
        return block
