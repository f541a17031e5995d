"""A code object, laid out as it will be in device memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from engine.loader.kernel_info import KernelInfo
from engine.loader.names import find_symbol
from engine.loader.source_lines import SourceLines


class Segment(NamedTuple):
    offset: int
    data: bytes


class Relocation(NamedTuple):
    """A 64-bit word of the image that holds the address of `target`."""

    offset: int
    target: int


@dataclass(frozen=True)
class CodeObject:
    """Every position is an offset in the image. Symbols map to (offset, size)."""

    arch: str
    image_bytes: int
    text: tuple[int, int]
    functions: dict[str, tuple[int, int]]
    variables: dict[str, tuple[int, int]]
    kernels: dict[str, KernelInfo]
    segments: tuple[Segment, ...] = field(repr=False)
    relocations: tuple[Relocation, ...] = field(repr=False)
    expects_no_sram_ecc: bool = False  # built for `sramecc-`, where d16 loads keep the other half
    line_tables: tuple[tuple[int, bytes], ...] = field(default=(), repr=False, compare=False)

    def __hash__(self) -> int:
        return hash(self.segments)

    @cached_property
    def lines(self) -> SourceLines:
        return SourceLines(self.line_tables)

    def image(self, base_address: int) -> bytes:
        """The image for that address, short of the zero-initialised variables at its end."""
        image = bytearray(max(offset + len(data) for offset, data in self.segments))
        for offset, data in self.segments:
            image[offset : offset + len(data)] = data
        for offset, target in self.relocations:
            image[offset : offset + 8] = ((base_address + target) % 2**64).to_bytes(8, "little")
        return bytes(image)

    def kernel(self, name: str) -> KernelInfo:
        return self.kernels[find_symbol(name, self.kernels, "kernel")]

    def variable(self, name: str) -> tuple[int, int]:
        return self.variables[find_symbol(name, self.variables, "variable")]


def join(parts: Sequence[CodeObject]) -> CodeObject:
    """One code object from several that were laid out one after another."""
    return CodeObject(
        arch=parts[0].arch,
        image_bytes=parts[-1].image_bytes,
        text=(parts[0].text[0], parts[-1].text[1]),
        functions=_merged([part.functions for part in parts]),
        variables=_merged([part.variables for part in parts]),
        kernels={name: kernel for part in parts for name, kernel in part.kernels.items()},
        segments=tuple(segment for part in parts for segment in part.segments),
        relocations=tuple(relocation for part in parts for relocation in part.relocations),
        expects_no_sram_ecc=parts[0].expects_no_sram_ecc,
        line_tables=tuple(table for part in parts for table in part.line_tables),
    )


def _merged(tables: Sequence[dict[str, tuple[int, int]]]) -> dict[str, tuple[int, int]]:
    """Source files may reuse a local name. The last keeps it and the others gain a number."""
    merged: dict[str, tuple[int, int]] = {}
    for number, table in enumerate(tables):
        for name, extent in table.items():
            if name in merged:
                merged[f"{name}.{number}"] = merged[name]
            merged[name] = extent
    return merged
