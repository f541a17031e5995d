"""Telling the kinds of kernel file apart, and loading any of them."""

import dataclasses
import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from engine.errors import CodeObjectError
from engine.loader.bundle import BUNDLE_MAGICS, bundle_size, code_objects_for
from engine.loader.code_object import CodeObject, join
from engine.loader.elf import ELF_MAGIC, elf_size, fat_binary, is_gpu_elf, read_code_object
from engine.loader.targets import DEFAULT_ARCH, concrete_arch, processor_of
from engine.loader.toolchain import assemble, compile_hip, declared_target, opencl_refusal

_HIP_SUFFIXES = (".hip", ".cu", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp", ".cuh")
_ASSEMBLY_SUFFIXES = (".s", ".asm")
_PAGE_BYTES = 4096
REMEMBERED_CODE_OBJECTS = 64  # a tuning sweep comes back to each of its candidates
_MOST_REMEMBERED_BYTES = 2**20


def load_code_object(
    source: str | os.PathLike[str] | bytes, arch: str | None = None, options: Sequence[str] = ()
) -> CodeObject:
    """Load a code object, bundle or fat binary, or build a HIP or assembly file.

    Without `arch`, the file's own target is taken, or gfx942 where it leaves a choice.
    """
    if isinstance(source, bytes | bytearray | memoryview):
        return _load_binary(bytes(source), arch)
    path = Path(source)
    try:
        return _load_binary(_build(path, arch, options), arch)
    except CodeObjectError as error:
        raise CodeObjectError(f"{path}: {error}") from None


def binary_size(read: Callable[[int, int], bytes]) -> int:
    """Of the code object or bundle in memory of which `read(offset, size)` gives bytes."""
    start = read(0, len(ELF_MAGIC))
    if start == ELF_MAGIC:
        return elf_size(read)
    if any(magic.startswith(start) for magic in BUNDLE_MAGICS):
        return bundle_size(read)
    raise CodeObjectError(f"not a code object or an offload bundle (it starts {start!r})")


def is_source(path: str | Path) -> bool:
    return Path(path).suffix.lower() in _HIP_SUFFIXES + _ASSEMBLY_SUFFIXES


def refuse_opencl(path: str | Path, language: str = "") -> None:
    if Path(path).suffix.lower() in (".cl", ".clcpp") or language in ("cl", "clcpp"):
        raise opencl_refusal(path)


def _build(path: Path, arch: str | None, options: Sequence[str]) -> bytes:
    refuse_opencl(path)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CodeObjectError(f"cannot read the file: {error.strerror}") from None
    if not is_source(path):
        return data
    text = data.decode("utf-8-sig", errors="replace")
    if path.suffix.lower() in _HIP_SUFFIXES:
        return compile_hip(text, arch or DEFAULT_ARCH, options, path)
    declared = concrete_arch(processor_of(declared_target(text) or ""))
    return assemble(text, arch or declared or DEFAULT_ARCH, options, path)


def _load_binary(data: bytes, arch: str | None) -> CodeObject:
    """Each point of a sweep loads its code anew. A copy has source lines of its own."""
    read = _read_remembered if len(data) <= _MOST_REMEMBERED_BYTES else _read_binary
    return dataclasses.replace(read(data, arch))


def _read_binary(data: bytes, arch: str | None) -> CodeObject:
    if data.startswith(ELF_MAGIC):
        if is_gpu_elf(data):
            return read_code_object(data, arch)
        data = fat_binary(data)
    elif not data.startswith(BUNDLE_MAGICS):
        raise CodeObjectError(
            "not a code object, offload bundle or executable, or a truncated or corrupt one "
            f"({len(data)} bytes, starting {data[:8]!r}); source files must end in .hip or .s"
        )
    parts = []
    origin = 0
    for code in code_objects_for(data, arch):
        parts.append(read_code_object(code, arch, origin))
        origin = (parts[-1].image_bytes // _PAGE_BYTES + 1) * _PAGE_BYTES
    return join(parts)


_read_remembered = functools.lru_cache(REMEMBERED_CODE_OBJECTS)(_read_binary)
