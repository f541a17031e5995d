"""The host's half of device-side printf. The other half is in wavesweep/libc.h."""

import ctypes
import re
import struct
from collections.abc import Iterator

import numpy as np

from engine.emulator.memory import Allocation
from engine.loader import CodeObject

_BUFFER_NAME = "__ws_print_buffer"
_LONGEST_STRING = 4096
_WIDEST_FIELD = 1024
_CONVERSION = re.compile(r"%([-+ #0]*)(\*|\d{0,4})(?:\.(\*|\d{0,4}))?([hlzjtL]*)([a-zA-Z%])")
_INTEGER_TYPES = {
    "hh": (ctypes.c_int8, ctypes.c_uint8),
    "h": (ctypes.c_int16, ctypes.c_uint16),
    "": (ctypes.c_int32, ctypes.c_uint32),
}


class Console:
    """Prints what the kernels of one module have asked to print."""

    def __init__(self, code: CodeObject, image: Allocation) -> None:
        self._memory = image.memory
        self._buffers = [
            image.bytes[start : start + size // 8 * 8].view(np.uint64)
            for name, (start, size) in code.variables.items()
            if _BUFFER_NAME in name and size >= 8
        ]

    def flush(self) -> None:
        for buffer in self._buffers:
            used, records = int(buffer[0]), buffer[1:]
            words = records[:used].tolist()
            buffer[: used + 1] = 0
            print("".join(self._messages(words)), end="", flush=True)
            if used > len(records):
                print(f"[printf output past {records.nbytes >> 20} MiB of records was dropped]")

    def _messages(self, words: list[int]) -> Iterator[str]:
        position = 0
        # A record without a format was reserved by a wave that never got to write it.
        while position + 1 < len(words) and words[position + 1]:
            count, template = words[position : position + 2]
            position += 2 + count
            yield self._format(self._string(template), iter(words[position - count : position]))

    def _format(self, template: str, values: Iterator[int]) -> str:
        def size(text: str) -> int:
            given = ctypes.c_int32(next(values, 0)).value if text == "*" else int(text or 0)
            return max(min(given, _WIDEST_FIELD), -_WIDEST_FIELD)

        def convert(match: re.Match[str]) -> str:
            flags, width, precision, length, kind = match.groups()
            if kind == "%":
                return "%"
            field = f"%{flags}{size(width) or ''}"
            if precision is not None and (digits := size(precision)) >= 0:
                field += f".{digits}"
            return self._converted(field, length, kind, next(values, 0))

        return _CONVERSION.sub(convert, template)

    def _converted(self, field: str, length: str, kind: str, word: int) -> str:
        (real,) = struct.unpack("d", struct.pack("Q", word))
        if kind in "diuoxX":
            signed, unsigned = _INTEGER_TYPES.get(length, (ctypes.c_int64, ctypes.c_uint64))
            return (field + kind) % (signed if kind in "di" else unsigned)(word).value
        if kind in "eEfFgG":
            return (field + kind) % real
        if kind == "s":
            return (field + kind) % self._string(word)
        as_text = {"c": chr(word & 0xFF), "p": hex(word), "a": real.hex(), "A": real.hex().upper()}
        return (field + "s") % as_text.get(kind, f"%{kind}")

    def _string(self, address: int) -> str:
        holder = self._memory.nearest(address)
        if holder is None or not 0 <= address - holder.address < holder.size:
            return "(null)"
        data = holder.bytes[address - holder.address :][:_LONGEST_STRING].tobytes()
        return data.partition(b"\0")[0].decode(errors="replace")
