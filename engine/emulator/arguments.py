"""The bytes that a kernel finds behind its argument and dispatch pointers."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.emulator.memory import Allocation
from engine.emulator.state import PRIVATE_APERTURE, SHARED_APERTURE
from engine.errors import LaunchError
from engine.loader import Argument, KernelInfo
from engine.support.integers import round_up

Dimensions = tuple[int, int, int]
DISPATCH_PACKET = struct.Struct("<6H5I4Q")
_KERNEL_DISPATCH = 2


def explicit_arguments(kernel: KernelInfo, values: Sequence[Any]) -> bytearray:
    """The whole argument segment, with hidden arguments left zero."""
    if kernel.arguments is None:
        return _packed_naturally(kernel, values)
    explicit = kernel.explicit_arguments
    if len(values) != len(explicit):
        expected = ", ".join(map(_describe, explicit))
        raise LaunchError(
            f"{kernel.name} takes {len(explicit)} arguments ({expected}), not {len(values)}"
        )
    segment = bytearray(kernel.kernarg_bytes)
    for position, (argument, value) in enumerate(zip(explicit, values, strict=True)):
        try:
            segment[argument.offset : argument.offset + argument.size] = _encode(argument, value)
        except ValueError as problem:
            raise LaunchError(
                f"args[{position}] of {kernel.name} is {_describe(argument)}, but {problem}"
            ) from None
    return segment


def raw_arguments(kernel: KernelInfo, block: bytes) -> bytearray:
    """As `explicit_arguments`, from bytes that are laid out already."""
    if len(block) < kernel.explicit_bytes:
        raise LaunchError(
            f"{kernel.name} takes {kernel.explicit_bytes} bytes of arguments, not {len(block)}"
        )
    segment = bytearray(block.ljust(kernel.kernarg_bytes, b"\0"))
    if len(block) > kernel.explicit_bytes:
        for argument in kernel.arguments or ():
            if argument.hidden:
                segment[argument.offset : argument.offset + argument.size] = bytes(argument.size)
    return segment


def fill_hidden_arguments(
    segment: bytearray,
    kernel: KernelInfo,
    grid: Dimensions,
    block: Dimensions,
    dynamic_lds: int,
    from_host: Mapping[str, int],
) -> None:
    values = {
        **from_host,
        "hidden_grid_dims": _rank(grid, block),
        "hidden_dynamic_lds_size": dynamic_lds,
        "hidden_shared_base": SHARED_APERTURE >> 32,
        "hidden_private_base": PRIVATE_APERTURE >> 32,
        "hidden_block_count_x": grid[0],
        "hidden_block_count_y": grid[1],
        "hidden_block_count_z": grid[2],
        "hidden_group_size_x": block[0],
        "hidden_group_size_y": block[1],
        "hidden_group_size_z": block[2],
    }
    for argument in kernel.arguments or ():
        if argument.kind in values:
            data = values[argument.kind].to_bytes(max(argument.size, 8), "little")
            segment[argument.offset : argument.offset + argument.size] = data[: argument.size]


def dispatch_packet(
    grid: Dimensions, block: Dimensions, scratch_bytes: int, lds_bytes: int, arguments: int
) -> bytes:
    """The HSA packet. Its grid counts work-items."""
    items = [groups * size for groups, size in zip(grid, block, strict=True)]
    header = (_KERNEL_DISPATCH, _rank(grid, block))
    return DISPATCH_PACKET.pack(
        *header, *block, 0, *items, scratch_bytes, lds_bytes, 0, arguments, 0, 0
    )


def _rank(grid: Dimensions, block: Dimensions) -> int:
    return 3 if grid[2] * block[2] > 1 else 2 if grid[1] * block[1] > 1 else 1


def _describe(argument: Argument) -> str:
    kind = "a pointer" if argument.kind == "global_buffer" else f"a {argument.size}-byte value"
    return f"{kind} named {argument.name}" if argument.name else kind


def _encode(argument: Argument, value: Any) -> bytes:
    if argument.kind == "global_buffer":
        return _pointer(value)
    if isinstance(value, bool) and argument.size == 1:
        return bytes([value])
    data = _raw_bytes(value)
    if len(data) != argument.size:
        kind = "a buffer" if isinstance(value, Allocation) else type(value).__name__
        raise ValueError(f"{kind} takes {len(data)} bytes")
    return data


def _pointer(value: Any) -> bytes:
    if isinstance(value, Allocation):
        return _raw_bytes(value)
    if value is None:
        return bytes(8)
    if isinstance(value, np.ndarray):
        raise ValueError("the array given is on the host: pass gpu.to_device(array)")
    if not isinstance(value, int | np.uint64 | np.int64) or not 0 <= value < 2**64:
        raise ValueError(f"{value!r} is neither a buffer nor an address")
    return int(value).to_bytes(8, "little")


def _raw_bytes(value: Any) -> bytes:
    if isinstance(value, Allocation):
        return value.address.to_bytes(8, "little")
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, np.generic | np.ndarray) and not value.dtype.hasobject:
        return value.tobytes()
    # Code objects record sizes but not types, so a guess could silently give a float an int.
    raise ValueError(
        f"{value!r} does not say its type: pass a numpy scalar, such as np.int32 or np.float32"
    )


def _packed_naturally(kernel: KernelInfo, values: Sequence[Any]) -> bytearray:
    segment = bytearray()
    for position, value in enumerate(values):
        try:
            data = _raw_bytes(value)
        except ValueError as problem:
            raise LaunchError(f"args[{position}] of {kernel.name}: {problem}") from None
        alignment = min(len(data) & -len(data), 8) or 1
        segment = segment.ljust(round_up(len(segment), alignment), b"\0") + data
    if 0 < kernel.kernarg_bytes < len(segment):
        raise LaunchError(
            f"{kernel.name} takes {kernel.kernarg_bytes} bytes of arguments, not {len(segment)}"
        )
    return segment.ljust(kernel.kernarg_bytes, b"\0")
