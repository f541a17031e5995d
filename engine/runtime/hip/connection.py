"""The simulator's end of a HIP call: orders to the thread of the program that made it."""

import ctypes
import select
import socket
import struct
import threading
import time
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from engine.runtime.hip.abi import require

SOCKET_VARIABLE = "WAVESWEEP_SOCKET"
_ORDER = struct.Struct("<7Q")
_MOST_REQUEST_BYTES = 256
# Waking an idle core costs more than most calls do, so both ends poll before they sleep. A poll
# that runs out may have kept the other end off its core, so both then give up polling for a while.
# Yielding the core instead would lose a whole time slice on a busy host.
POLL_NS = 100_000
REST_NS = 100 * POLL_NS


class Order(IntEnum):
    """With up to six numbers each. native/forward.h carries them out."""

    RETURN = 0  # value, the host's clock in ns, whether it is the last error, the next poll's ns
    WRITE = 1  # address, size; the bytes follow
    READ = 2  # address, size
    MEASURE = 3  # address of a string
    GATHER = 4  # address of pointers, their number, size in all; (offset, size) pairs follow
    COPY = 5  # to, from, width, rows, the two pitches
    MAP = 6  # address, size, offset in the memory's file
    UNMAP = 7  # address, size
    PRINT = 8  # 1 or 2 for standard output or error, size; the bytes follow
    CONFIRM = 9
    COUNT_CALL = 10  # whether the thread's time is the simulator's from now on
    START_CALLBACKS = 11
    ABORT = 12


class ProgramGone(Exception):
    """The thread or its process has ended."""


class Connection:
    """Orders are sent together, when one of them needs an answer."""

    def __init__(self, line: socket.socket, thread: int) -> None:
        self.line, self.thread = line, thread
        self.state: dict[str, Any] = {}  # what HIP keeps for each thread
        self._outbox: list[bytes] = []
        self._poller = select.poll()
        self._poller.register(line, select.POLLIN)
        self._poll_ns = self._rests_until = 0

    def request(self) -> bytes:
        """The thread's next call. Empty once the thread has ended."""
        end = time.monotonic_ns() + self._poll_ns
        while self._poll_ns and not self._poller.poll(0):
            if (now := time.monotonic_ns()) > end:
                self._rests_until = now + REST_NS
                break
        return self.line.recv(_MOST_REQUEST_BYTES)

    def finish_call(self, value: int, clock_ns: int, is_error: bool, may_poll: bool) -> None:
        self._poll_ns = POLL_NS if may_poll and time.monotonic_ns() >= self._rests_until else 0
        self.order(Order.RETURN, value, clock_ns, is_error, self._poll_ns)

    def order(
        self, kind: Order, a: int = 0, b: int = 0, c: int = 0, d: int = 0, e: int = 0, f: int = 0
    ) -> None:
        self._outbox.append(_ORDER.pack(kind, a, b, c, d, e, f))

    def write(self, address: int, data: bytes, kind: Order = Order.WRITE) -> None:
        self.order(kind, address, len(data))
        self._outbox.append(data)

    def read(self, address: int, size: int) -> bytes:
        self.order(Order.READ, address, size)
        return self._answer(size)

    def string(self, address: int) -> bytes:
        self.order(Order.MEASURE, address)
        return self.read(address, int.from_bytes(self._answer(8), "little"))

    def gather(self, pointers: int, places: Sequence[tuple[int, int]], size: int) -> bytes:
        """A block with the value behind each pointer of an array at its (offset, size)."""
        self.order(Order.GATHER, pointers, len(places), size)
        self._outbox += [struct.pack("<II", *place) for place in places]
        values = self._answer(size + 1)
        require(not values[size], "a kernel argument's pointer is null")
        return values[:size]

    def confirm(self) -> None:
        """Wait until the orders so far have been carried out."""
        self.order(Order.CONFIRM)
        self._answer(1)

    def flush(self) -> None:
        data, self._outbox = b"".join(self._outbox), []
        try:
            self.line.sendall(data)
        except OSError:
            raise ProgramGone from None

    def _answer(self, size: int) -> bytes:
        self.flush()
        parts = []
        while size:
            try:
                parts.append(self.line.recv(min(size, 1 << 20)))
            except OSError:
                raise ProgramGone from None
            if not parts[-1]:
                raise ProgramGone
            size -= len(parts[-1])
        return b"".join(parts)


class _Current(threading.local):
    caller: Connection


current = _Current()  # each of the program's threads has one of the simulator's


class Pointer:
    """An argument that points at a C type in the program."""

    def __init__(self, address: int, target: Any) -> None:
        self.address, self.target = address, target

    def __bool__(self) -> bool:
        return self.address != 0

    def check(self) -> None:
        require(self.address, "a pointer is null")

    def get(self) -> Any:
        (value,) = self.values(1)
        return value

    def values(self, count: int) -> list[Any]:
        if not count:
            return []
        self.check()
        array = self.target * count
        return list(array.from_buffer_copy(current.caller.read(self.address, ctypes.sizeof(array))))

    def string(self) -> bytes:
        self.check()
        return current.caller.string(self.address)

    def text(self) -> str:
        return self.string().decode(errors="replace")

    def set(self, *values: Any) -> None:
        self.write(bytes((self.target * len(values))(*values)))

    def set_if_wanted(self, value: Any) -> None:
        if self.address:
            self.set(value)

    def write(self, data: bytes) -> None:
        self.check()
        current.caller.write(self.address, data)


NOWHERE = Pointer(0, ctypes.c_uint64)
