"""Reading AMDGPU ELF files."""

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgpack
from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile

from engine.errors import CodeObjectError, CompileError
from engine.loader.code_object import CodeObject, Relocation, Segment
from engine.loader.descriptor import DESCRIPTOR_BYTES, parse_descriptor
from engine.loader.kernel_info import KernelInfo, describe_kernel
from engine.loader.targets import concrete_arch, machine_name, runs_on, wrong_target
from engine.loader.toolchain import link

ELF_MAGIC = b"\x7fELF"

_SRAM_ECC_BITS, _SRAM_ECC_OFF = 0xC00, 0x800  # of e_flags
_SECTION_TABLE, _SECTION = struct.Struct("<40xQ10xHH"), struct.Struct("<4xI16xQQ24x")
_SHT_NOBITS = 8
_OS_ABI_HSA = 64
_CODE_OBJECT_VERSIONS = range(4, 7)
_NT_AMDGPU_METADATA = 32
_R_AMDGPU_NONE = 0
_R_AMDGPU_ABS64 = 3
_R_AMDGPU_RELATIVE64 = 13
_MAX_IMAGE_BYTES = 1 << 36
_MAX_PADDING_BYTES = 1 << 26
_PARSING_ERRORS = (
    ELFError,
    ConstructError,
    struct.error,
    msgpack.UnpackException,
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


def is_gpu_elf(data: bytes) -> bool:
    with _parsing():
        return bool(_open(data)["e_machine"] == "EM_AMDGPU")


def elf_size(read: Callable[[int, int], bytes]) -> int:
    """Of the ELF file in memory of which `read(offset, size)` gives bytes."""
    table_offset, entry_bytes, entries = _SECTION_TABLE.unpack(read(0, _SECTION_TABLE.size))
    if entry_bytes != _SECTION.size or table_offset > _MAX_IMAGE_BYTES:
        raise _corrupt("its table of sections is wrong")
    sections = _SECTION.iter_unpack(read(table_offset, entries * entry_bytes))
    ends = [offset + size for kind, offset, size in sections if kind != _SHT_NOBITS]
    return max([table_offset + entries * entry_bytes, *ends])


def fat_binary(executable: bytes) -> bytes:
    """The offload bundles that hipcc put in a host executable, library or object."""
    with _parsing():
        section = _open(executable).get_section_by_name(".hip_fatbin")
        if section is None:
            raise CodeObjectError("this ELF file is for a CPU and has no GPU code (no .hip_fatbin)")
        return _contents(executable, section["sh_offset"], section["sh_size"])


def read_code_object(data: bytes, arch: str | None, origin: int = 0) -> CodeObject:
    """Lay out a GPU ELF file at offset `origin` of an image, linking it first if need be."""
    with _parsing():
        elf = _open(data)
        arch = _check_header(elf, data, arch)
        if elf["e_type"] == "ET_REL":
            data = _link(data)
            elf = _open(data)
        return _Reader(elf, data, origin).read(arch)


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except _PARSING_ERRORS as error:
        raise CodeObjectError(f"truncated or corrupt code object: {error!r}") from error


def _corrupt(problem: str) -> CodeObjectError:
    return CodeObjectError(f"corrupt code object: {problem}")


def _contents(data: bytes, offset: int, size: int) -> bytes:
    _check_length(data, offset + size)
    return data[offset : offset + size]


def _check_length(data: bytes, needed: int) -> None:
    if needed > len(data):
        raise CodeObjectError(
            f"truncated or corrupt code object: it has {len(data)} bytes but needs {needed}"
        )


def _open(data: bytes) -> Any:
    _check_length(data, 64)
    table_offset, entry_bytes, entries = _SECTION_TABLE.unpack_from(data)
    _check_length(data, table_offset + entry_bytes * entries)
    elf = ELFFile(io.BytesIO(data))
    for section in elf.iter_sections():
        if section["sh_type"] != "SHT_NOBITS":
            _check_length(data, section["sh_offset"] + section["sh_size"])
    return elf


def _check_header(elf: Any, data: bytes, arch: str | None) -> str:
    """Returns the architecture on which the code will run."""
    os_abi, abi_version = data[7:9]
    if elf["e_machine"] != "EM_AMDGPU" or os_abi != _OS_ABI_HSA:
        raise CodeObjectError("the file was not built for the amdgcn-amd-amdhsa target")
    built_for = machine_name(elf["e_flags"])
    if arch is not None and not runs_on(built_for, arch):
        raise wrong_target([built_for], arch)
    version = abi_version + 2
    if version not in _CODE_OBJECT_VERSIONS:
        raise CodeObjectError(f"code object version {version} is not supported, only 4 to 6")
    if elf["e_type"] not in ("ET_REL", "ET_DYN"):
        raise _corrupt(f"its ELF type is {elf['e_type']}")
    return arch or concrete_arch(built_for)


def _link(relocatable: bytes) -> bytes:
    try:
        return link(relocatable)
    except CompileError as error:
        raise CodeObjectError(f"the code object is incomplete or corrupt: {error}") from None


class _Reader:
    """Reads a linked file."""

    def __init__(self, elf: Any, data: bytes, origin: int) -> None:
        self.elf = elf
        self.data = data
        self.origin = origin
        self.loads = list(elf.iter_segments("PT_LOAD"))
        if not self.loads:
            raise _corrupt("it has no loadable segment")
        self.segments = [self._segment(load) for load in self.loads]
        self.end = origin + max(load["p_vaddr"] + load["p_memsz"] for load in self.loads)
        if self.end > _MAX_IMAGE_BYTES:
            raise _corrupt(f"it claims {self.end} bytes of memory")

    def read(self, arch: str) -> CodeObject:
        text = self._text()
        functions, variables = self._symbols()
        kernels = self._kernels(variables, text, arch)
        for kernel in kernels.values():
            del variables[f"{kernel.name}.kd"]
            functions.setdefault(kernel.name, (kernel.entry, 0))
        return CodeObject(
            arch=arch,
            image_bytes=self.end,
            text=text,
            functions=_with_sizes(functions, text),
            variables=variables,
            kernels=kernels,
            segments=tuple(self.segments),
            relocations=tuple(self._relocations()),
            line_tables=((self.origin, self.data),) * self.elf.has_section(".debug_line"),
            expects_no_sram_ecc=self.elf["e_flags"] & _SRAM_ECC_BITS == _SRAM_ECC_OFF,
        )

    def _segment(self, load: Any) -> Segment:
        if load["p_filesz"] > load["p_memsz"]:
            raise _corrupt("a segment is larger in the file than in memory")
        if load["p_vaddr"] > len(self.data) + _MAX_PADDING_BYTES:
            raise _corrupt(f"a segment claims the address {load['p_vaddr']:#x}")
        contents = _contents(self.data, load["p_offset"], load["p_filesz"])
        return Segment(self.origin + load["p_vaddr"], contents)

    def _bytes_at(self, offset: int, size: int, what: str) -> bytes:
        for start, contents in self.segments:
            if start <= offset and offset + size <= start + len(contents):
                return contents[offset - start : offset - start + size]
        raise _corrupt(f"{what} lies outside its segments")

    def _text(self) -> tuple[int, int]:
        code = [
            segment
            for segment, load in zip(self.segments, self.loads, strict=True)
            if load["p_flags"] & P_FLAGS.PF_X
        ]
        if not code:
            return self.origin, self.origin
        start = min(segment.offset for segment in code)
        if start % 4:
            raise _corrupt("its code is misaligned")
        length = max(segment.offset + len(segment.data) for segment in code) - start
        return start, start + length // 4 * 4

    def _symbols(self) -> tuple[dict[str, tuple[int, int]], dict[str, tuple[int, int]]]:
        """The functions and the variables."""
        tables = [*self.elf.iter_sections("SHT_SYMTAB"), *self.elf.iter_sections("SHT_DYNSYM")]
        if not tables:
            raise _corrupt("it has no symbol table")
        found: dict[str, dict[str, tuple[int, int]]] = {"STT_FUNC": {}, "STT_OBJECT": {}}
        for symbol in tables[0].iter_symbols():
            kind = symbol["st_info"]["type"]
            is_defined = isinstance(symbol["st_shndx"], int)
            if kind in found and is_defined and not symbol.name.startswith("__hip_cuid"):
                offset = self.origin + symbol["st_value"]
                if offset + symbol["st_size"] > self.end:
                    raise _corrupt(f"symbol {symbol.name} lies outside its segments")
                found[kind][symbol.name] = (offset, symbol["st_size"])
        return found["STT_FUNC"], found["STT_OBJECT"]

    def _kernels(
        self, variables: dict[str, tuple[int, int]], text: tuple[int, int], arch: str
    ) -> dict[str, KernelInfo]:
        metadata = {entry[".symbol"]: entry for entry in self._kernel_metadata()}
        for symbol in metadata:
            if symbol not in variables or not symbol.endswith(".kd"):
                raise _corrupt(f"its metadata names the descriptor {symbol}, which it lacks")
        kernels = {}
        for symbol, (offset, _) in variables.items():
            if not symbol.endswith(".kd"):
                continue
            name = symbol.removesuffix(".kd")
            descriptor = parse_descriptor(self._bytes_at(offset, DESCRIPTOR_BYTES, symbol), arch)
            entry = offset + descriptor.entry_offset
            if not text[0] <= entry < text[1] or entry % 4:
                raise _corrupt(f"kernel {name} starts outside the code")
            kernels[name] = describe_kernel(name, entry, descriptor, metadata.get(symbol, {}))
        return kernels

    def _kernel_metadata(self) -> Iterator[dict[str, Any]]:
        for segment in self.elf.iter_segments("PT_NOTE"):
            _check_length(self.data, segment["p_offset"] + segment["p_filesz"])
            for note in segment.iter_notes():
                if note["n_name"] != "AMDGPU" or note["n_type"] != _NT_AMDGPU_METADATA:
                    continue
                yield from msgpack.unpackb(note["n_descdata"])["amdhsa.kernels"]

    def _relocations(self) -> Iterator[Relocation]:
        for section in self.elf.iter_sections("SHT_RELA"):
            if not section["sh_flags"] & SH_FLAGS.SHF_ALLOC:
                continue
            symbols = self.elf.get_section(section["sh_link"])
            for entry in section.iter_relocations():
                if entry["r_info_type"] == _R_AMDGPU_NONE:
                    continue
                offset = self.origin + entry["r_offset"]
                self._bytes_at(offset, 8, "a relocation")
                yield Relocation(offset, self.origin + _relocation_target(entry, symbols))


def _relocation_target(entry: Any, symbols: Any) -> int:
    kind = entry["r_info_type"]
    if kind == _R_AMDGPU_RELATIVE64:
        return int(entry["r_addend"])
    if kind != _R_AMDGPU_ABS64:
        raise _corrupt(f"it has a dynamic relocation of type {kind}")
    symbol = symbols.get_symbol(entry["r_info_sym"])
    if symbol["st_shndx"] == "SHN_UNDEF":
        raise CodeObjectError(f"the code object uses {symbol.name}, which it does not define")
    return int(symbol["st_value"] + entry["r_addend"])


def _with_sizes(
    functions: dict[str, tuple[int, int]], text: tuple[int, int]
) -> dict[str, tuple[int, int]]:
    """Hand-written assembly seldom states sizes: such a function runs up to the next one."""
    starts = sorted({offset for offset, _ in functions.values()})
    following = dict(zip(starts, [*starts[1:], text[1]], strict=False))
    sized = {}
    for name, (offset, size) in functions.items():
        if offset % 4 or not text[0] <= offset <= text[1] - size:
            raise _corrupt(f"function {name} lies outside the code")
        sized[name] = (offset, size or following[offset] - offset)
    return sized
