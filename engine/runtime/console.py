"""The host's half of device-side printf. The other half is in wavesweep/libc.h, or in ROCm."""

import ctypes
import itertools
import re
import struct
from collections.abc import Callable, Iterator

import numpy as np

from engine.emulator.memory import Allocation
from engine.loader import CodeObject

STDOUT, STDERR = 1, 2
_BUFFER_NAME = "__ws_print_buffer"
_LONGEST_STRING = 4096
_WIDEST_FIELD = 1024
_CONVERSION = re.compile(rb"%([-+ #0]*)(\*|\d{0,4})(?:\.(\*|\d{0,4}))?([hlzjtL]*)([a-zA-Z%])")
_snprintf = ctypes.CDLL(None).snprintf
_snprintf.argtypes = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p)


def formatted(
    template: bytes, words: Iterator[int], string: Callable[[Iterator[int]], bytes]
) -> bytes:
    """Each value is a 64-bit word, except that `string` takes what a string needs."""

    def size(text: bytes) -> int:
        given = ctypes.c_int32(next(words, 0)).value if text == b"*" else int(text or 0)
        return max(min(given, _WIDEST_FIELD), -_WIDEST_FIELD)

    def convert(match: re.Match[bytes]) -> bytes:
        flags, width, precision, length, kind = match.groups()
        if kind not in b"diuoxXcpeEfFgGaAs":
            return b"%" if kind == b"%" else match[0]
        field = b"%" + flags + (b"%d" % size(width) if width else b"")
        if precision is not None and (digits := size(precision)) >= 0:
            field += b".%d" % digits
        room = 2 * _WIDEST_FIELD
        value: object
        if kind == b"s":
            value = text = string(words)
            room += len(text)
        elif kind in b"eEfFgGaA":
            value = ctypes.c_double.from_buffer_copy(struct.pack("Q", next(words, 0)))
        else:
            value = ctypes.c_uint64(next(words, 0))
            if length and kind not in b"cp":
                field += length if length in (b"h", b"hh") else b"ll"
        out = ctypes.create_string_buffer(room)
        count = _snprintf(out, room, field + kind, value)
        return out.raw[:count]

    return _CONVERSION.sub(convert, template)


class Console:
    """What the kernels of one module have asked to print, through our own headers."""

    def __init__(self, code: CodeObject, image: Allocation) -> None:
        self._memory = image.memory
        self._buffers = [
            image.bytes[start : start + size // 8 * 8].view(np.uint64)
            for name, (start, size) in code.variables.items()
            if _BUFFER_NAME in name and size >= 8
        ]

    def take(self) -> list[tuple[int, bytes]]:
        """Each stretch of text, after its stream's number."""
        parts: list[tuple[int, bytes]] = []
        for buffer in self._buffers:
            if used := int(buffer[0]):
                records = buffer[1:]
                parts += self._messages(records[:used].tolist())
                buffer[: used + 1] = 0
                if used > len(records):
                    limit = records.nbytes >> 20
                    parts.append((STDERR, b"[printf output past %d MiB was dropped]\n" % limit))
        by_stream = itertools.groupby(parts, lambda part: part[0])
        return [(stream, b"".join(text for _, text in run)) for stream, run in by_stream]

    def _messages(self, words: list[int]) -> Iterator[tuple[int, bytes]]:
        position = 0
        # A record without a format was reserved by a wave that never got to write it.
        while position + 1 < len(words) and words[position + 1]:
            stream, count = divmod(words[position], 1 << 32)
            end = position + 2 + count
            record = iter(words[position + 1 : end])
            yield stream, formatted(self._string(record), record, self._string)
            position = end

    def _string(self, words: Iterator[int]) -> bytes:
        address = next(words, 0)
        holder = self._memory.holder(address)
        if holder is None:
            return b"(null)"
        return (
            holder.bytes[address - holder.address :][:_LONGEST_STRING].tobytes().partition(b"\0")[0]
        )
