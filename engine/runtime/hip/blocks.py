"""The memory of a program: device, pinned and managed blocks, and host memory that it registers.

Every block is device memory that the program maps at its device address.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from engine.emulator.memory import Allocation, DeviceMemory
from engine.emulator.state import ARENA_BASE, ARENA_BYTES
from engine.runtime.hip.abi import HIP, Refusal, require
from engine.runtime.hip.connection import Order, current
from engine.runtime.hip.handles import Handle
from engine.support.integers import round_up

if TYPE_CHECKING:
    from engine.check.run.initialised import Initialised

PAGE_BYTES = 4096
_SPARE_BYTES = 1 << 16


class Pool(Handle):
    def __init__(self, limit: int = 0) -> None:
        super().__init__()
        self.limit = limit
        self.used = self.most_used = 0
        self.access = HIP.hipMemAccessFlagsProtReadWrite
        self.settings = {
            HIP.hipMemPoolReuseFollowEventDependencies: 1,
            HIP.hipMemPoolReuseAllowOpportunistic: 1,
            HIP.hipMemPoolReuseAllowInternalDependencies: 1,
            HIP.hipMemPoolAttrReleaseThreshold: 0,
        }


@dataclass(eq=False, slots=True)
class Block:
    allocation: Allocation
    address: int  # after any padding
    size: int
    type: int = HIP.hipMemoryTypeDevice
    flags: int = 0
    pool: Pool | None = None
    is_the_programs: bool = False  # to free
    hints: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)  # page by page

    def view(self, address: int, size: int) -> np.ndarray:
        start = address - self.allocation.address
        return self.allocation.bytes[start : start + size]


@dataclass(eq=False)
class Registered:
    """The program's own pages cannot join device memory, so kernels get a mirror of them."""

    address: int
    size: int
    flags: int
    mirror: Block | None = None


class Blocks:
    def __init__(self, memory: DeviceMemory, padding: int) -> None:
        self.memory = memory
        self.registered: list[Registered] = []
        self.initialised: Initialised | None = None  # the checker's
        self._padding = round_up(padding, PAGE_BYTES)
        self._blocks: dict[int, Block] = {}  # by offset
        self._constants: dict[bytes, int] = {}
        self._spare = range(0)

    def allocate(
        self,
        size: int,
        kind: int = HIP.hipMemoryTypeDevice,
        flags: int = 0,
        pool: Pool | None = None,
    ) -> Block:
        if pool:
            fits = not pool.limit or pool.used + size <= pool.limit
            require(fits, "the pool is full", HIP.hipErrorOutOfMemory)
        allocation = self.memory.allocate(size + 2 * self._padding)
        if pool:
            pool.used += size
            pool.most_used = max(pool.most_used, pool.used)
        if self.initialised and kind == HIP.hipMemoryTypeDevice:
            self.initialised.follow(allocation)
        address = allocation.address + self._padding
        return self.share(Block(allocation, address, size, kind, flags, pool, True))

    def note_write(self, block: Block, address: int, size: int) -> None:
        if self.initialised:
            self.initialised.note_write(block.allocation, address - block.allocation.address, size)

    def share(self, block: Block) -> Block:
        allocation = block.allocation
        current.caller.order(Order.MAP, allocation.address, allocation.span, allocation.offset)
        self._blocks[allocation.offset] = block
        return block

    def free(self, block: Block) -> None:
        allocation = block.allocation
        if self._blocks.pop(allocation.offset, None):
            current.caller.order(Order.UNMAP, allocation.address, allocation.span)
            self.memory.free(allocation)
            if block.pool:
                block.pool.used -= block.size

    def free_all(self) -> None:
        for block in [block for block in self._blocks.values() if block.is_the_programs]:
            self.free(block)
        self.registered.clear()

    def at(self, address: int) -> Block | None:
        """The block that holds an address. None for the program's own memory."""
        allocation = self.memory.holder(address)
        if allocation is None:
            return None
        block = self._blocks.get(allocation.offset)
        if block is None:  # a module's variables, or memory from a kernel's malloc
            block = self.share(Block(allocation, allocation.address, allocation.size))
            current.caller.confirm()
        return block

    def holding(self, address: int, size: int) -> Block | None:
        """As `at`, for a range that must not run out of its block."""
        require(address, "a pointer is null")
        block = self.at(address)
        if block is None:
            if ARENA_BASE <= address < ARENA_BASE + ARENA_BYTES:
                state = "that was freed" if self.memory.freed_at(address) else "outside any buffer"
                raise Refusal(f"a pointer is to device memory {state}")
        elif not block.address <= address <= block.address + block.size - size:
            offset = address - block.address
            raise Refusal(f"{size} bytes from offset {offset} pass a buffer of {block.size} bytes")
        return block

    def constant(self, data: bytes) -> int:
        """The address of bytes that the program may read for as long as it runs."""
        if data not in self._constants:
            self._constants[data] = self.keep(data)
        return self._constants[data]

    def keep(self, data: bytes) -> int:
        """As `constant`, for bytes that the program may change."""
        if len(data) >= len(self._spare):
            allocation = self.memory.allocate(len(data) + _SPARE_BYTES)
            self.at(allocation.address)
            self._spare = range(allocation.address, allocation.address + allocation.size)
        address, self._spare = self._spare.start, self._spare[round_up(len(data), 16) :]
        current.caller.write(address, data)
        return address

    def host_types_in(self, arguments: bytes) -> set[int]:
        """Which of pinned and managed memory a kernel's arguments point to."""
        words = memoryview(arguments)[: len(arguments) // 8 * 8].cast("Q")
        holders = filter(None, map(self.memory.holder, words))
        blocks = (self._blocks.get(allocation.offset) for allocation in holders)
        return {block.type for block in blocks if block} - {HIP.hipMemoryTypeDevice}

    def registration(self, address: int) -> Registered | None:
        return next((r for r in self.registered if 0 <= address - r.address < r.size), None)

    def on_device(self, address: int) -> int:
        """The address by which a kernel reaches it."""
        registered = self.registration(address)
        if registered is None:
            return address
        if registered.mirror is None:
            registered.mirror = self.allocate(registered.size, HIP.hipMemoryTypeHost)
            current.caller.confirm()  # another thread may copy to it before this call returns
        return registered.mirror.address + address - registered.address

    def on_host(self, address: int) -> int:
        for each in self.registered:
            if each.mirror and 0 <= address - each.mirror.address < each.size:
                return each.address + address - each.mirror.address
        return address

    def with_device_pointers(self, arguments: bytes) -> bytes:
        if not self.registered:
            return arguments
        words = struct.Struct(f"<{len(arguments) // 8}Q")
        return (
            words.pack(*map(self.on_device, words.unpack_from(arguments))) + arguments[words.size :]
        )

    @contextmanager
    def mirrored(self) -> Iterator[None]:
        """Round work that may use registered memory. Only what it changes is written back."""
        pairs = [(each, each.mirror) for each in self.registered if each.mirror]
        if not pairs:
            yield
            return
        for each, mirror in pairs:
            current.caller.order(Order.COPY, mirror.address, each.address, each.size, 1)
        current.caller.confirm()
        before = [mirror.view(mirror.address, mirror.size).copy() for _, mirror in pairs]
        yield
        for (each, mirror), old in zip(pairs, before, strict=True):
            changed = mirror.view(mirror.address, mirror.size) != old
            if changed.any():
                start, end = int(changed.argmax()), each.size - int(changed[::-1].argmax())
                places = each.address + start, mirror.address + start
                current.caller.order(Order.COPY, *places, end - start, 1)
        current.caller.confirm()
