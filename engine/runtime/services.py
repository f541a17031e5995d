"""What running kernels get from the host: printing, a heap, and a barrier for the whole grid.

ROCm's device library asks by hostcall. A wave takes a packet from a stack in device memory, fills
it, pushes it on another stack, and spins until the host has answered.
"""

import itertools
import math
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from engine.emulator.arguments import Dimensions
from engine.emulator.launch import Launch
from engine.emulator.memory import Allocation, DeviceMemory
from engine.errors import LaunchError, OutOfMemoryError, Trap
from engine.gpu import SIMDS, GpuConfig
from engine.runtime.console import STDERR, STDOUT, formatted

_HEAP_BYTES = 128 << 10  # the allocator's own records; it asks for the rest
_GRID_INFO = struct.Struct("<8xIIQQ8xI4x")  # this grid, grids, threads before, threads, workgroups
_PRINTF, _DEVICE_MEMORY = 2, 3
_BEGINS, _ENDS, _LENGTH_SHIFT, _ID_SHIFT = 1, 2, 5, 8  # of a message's first word
_HEADER = np.dtype([("next", "u8"), ("lanes", "u8"), ("service", "u4"), ("is_waiting", "u4")])
_FREE, _READY = 3, 4  # the words of the buffer that hold the stacks
_DOORBELL_OFFSET, _HEADERS_OFFSET = 64, 128


def _print(file: int, text: bytes) -> None:
    stream = sys.stderr if file == STDERR else sys.stdout
    print(text.decode(errors="replace"), end="", file=stream, flush=True)


class Services:
    """Those of one device."""

    def __init__(self, gpu: GpuConfig, memory: DeviceMemory) -> None:
        self.write: Callable[[int, bytes], None] = _print
        self.on_pause: Callable[[Launch], None] = lambda launch: None
        self.hostcalls = 0
        self._memory = memory
        self._waves = gpu.compute_units * SIMDS * gpu.waves_per_simd
        self._packets: _Packets | None = None
        self._own: dict[str, Allocation] = {}
        self._heap: dict[int, Allocation] = {}  # by address
        self._messages: dict[int, list[int]] = {}
        self._message_ids = itertools.count()

    def hidden_arguments(
        self, launch: Launch, grid: Dimensions, is_cooperative: bool
    ) -> dict[str, int]:
        kinds, values = launch.kernel.hidden_kinds, {}
        if "hidden_printf_buffer" in kinds:
            raise LaunchError(
                f"{launch.kernel.name} was built with -mprintf-kind=buffered, which wavesweep lacks"
            )
        if launch.may_call_host:
            self._packets = self._packets or _Packets(self._memory, self._waves)
            values["hidden_hostcall_buffer"] = self._packets.allocation.address
        if "hidden_heap_v1" in kinds:
            values["hidden_heap_v1"] = self._allocation("heap", _HEAP_BYTES).address
        if is_cooperative:
            info, groups = self._allocation("grid", _GRID_INFO.size), math.prod(grid)
            threads = groups * math.prod(launch.block)
            _GRID_INFO.pack_into(info.bytes.data, 0, 0, 1, 0, threads, groups % 2**32)
            values["hidden_multigrid_sync_arg"] = info.address
        return values

    def attend(self, launch: Launch) -> bool:
        """Between slices of a launch. Whether any wave was waiting for an answer."""
        self.on_pause(launch)
        before = self.hostcalls
        if self._packets and self._packets.words[_READY]:
            for service, slot in self._packets.requests():
                self.hostcalls += 1
                self._answer(service, slot, launch)
        return self.hostcalls > before

    def mailboxes(self) -> list[Allocation]:
        """The memory that the host writes while a kernel runs."""
        return [self._packets.allocation] if self._packets else []

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """The block's launch will be undone, so it prints only if it fails, and its heap goes."""
        kept, held = (self.write, self.hostcalls, dict(self._heap)), list[tuple[int, bytes]]()
        self.write = lambda file, text: held.append((file, text))
        try:
            yield
        except BaseException:
            self.write = kept[0]
            for file, text in held:
                self.write(file, text)
            raise
        self.write, self.hostcalls, self._heap = kept

    def abandon(self) -> None:
        """A launch has failed, perhaps with packets in its hands."""
        self._packets = None
        self._messages.clear()

    def _allocation(self, purpose: str, size: int) -> Allocation:
        if purpose not in self._own:
            self._own[purpose] = self._memory.allocate(size)
        return self._own[purpose]

    def _answer(self, service: int, slot: np.ndarray, launch: Launch) -> None:
        words = slot.tolist()
        if service == _PRINTF:
            slot[0] = self._continue_message(words)
        elif service != _DEVICE_MEMORY:
            name = launch.kernel.name
            raise Trap(f"{name} asks the host for service {service}, which wavesweep lacks", name)
        elif words[0]:
            self._heap.pop(words[0], None)
        else:
            try:
                allocation = self._memory.allocate(words[1])
            except OutOfMemoryError:
                return
            slot[0] = allocation.address
            self._heap[allocation.address] = allocation

    def _continue_message(self, words: list[int]) -> int:
        """A message comes seven words at a time. Returns its descriptor, or printf's result."""
        descriptor = words[0]
        number = next(self._message_ids) if descriptor & _BEGINS else descriptor >> _ID_SHIFT
        self._messages.setdefault(number, []).extend(words[1:][: descriptor >> _LENGTH_SHIFT & 7])
        if not descriptor & _ENDS:
            return number << _ID_SHIFT | descriptor & (1 << _ID_SHIFT) - 1 & ~_BEGINS
        message = iter(self._messages.pop(number))
        file = STDERR if next(message, 0) else STDOUT
        text = formatted(_inline_string(message), message, _inline_string)
        self.write(file, text)
        return len(text)


def _inline_string(words: Iterator[int]) -> bytes:
    text = b""
    for word in words:
        part, end, _ = word.to_bytes(8, "little").partition(b"\0")
        text += part
        if end:
            break
    return text


class _Packets:
    """The hostcall buffer, with a packet for each wave that can be resident."""

    def __init__(self, memory: DeviceMemory, waves: int) -> None:
        self._count = count = 1 << waves.bit_length()
        payloads = _HEADERS_OFFSET + count * _HEADER.itemsize
        self.allocation = memory.allocate(payloads + count * 64 * 64)
        data, address = self.allocation.bytes, self.allocation.address
        self.words = data[:_DOORBELL_OFFSET].view(np.uint64)
        self._headers = data[_HEADERS_OFFSET:payloads].view(_HEADER)
        self._slots = data[payloads:].view(np.uint64).reshape(count, 64, 8)
        self.words[:3] = address + _HEADERS_OFFSET, address + payloads, address + _DOORBELL_OFFSET
        # A link of 0 ends a stack, so packet 0 stays unused.
        self.words[_FREE : _FREE + 3] = 1, 0, count - 1
        self._headers["next"][1:-1] = np.arange(2, count)

    def requests(self) -> Iterator[tuple[int, np.ndarray]]:
        """The service and the words of each lane that is waiting, oldest first."""
        link = int(self.words[_READY])
        waiting: list[int] = []
        self.words[_READY] = 0
        while link and len(waiting) < self._count:
            waiting.append(link % self._count)
            link = int(self._headers["next"][waiting[-1]])
        for packet in reversed(waiting):
            _, lanes, service, _ = self._headers[packet].item()
            for lane in range(lanes.bit_length()):
                if lanes >> lane & 1:
                    yield service, self._slots[packet, lane]
            self._headers["is_waiting"][packet] = 0
