"""The simulator's end of a HIP call: orders to the thread of the program that made it."""

import ctypes
import socket
import struct
import threading
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from engine.runtime.hip.abi import require

SOCKET_VARIABLE = "WAVESWEEP_SOCKET"
_ORDER = struct.Struct("<7Q")


class Order(IntEnum):
    """With up to six numbers each. native/forward.h carries them out."""

    RETURN = 0  # value, the host's clock in ns, whether the value becomes the last error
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
