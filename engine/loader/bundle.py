"""Clang offload bundles: one code object for each target, perhaps compressed."""

import platform
import re
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping

from engine.errors import CodeObjectError
from engine.loader.targets import DEFAULT_ARCH, processor_of, runs_on, wrong_target

_PLAIN_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
_COMPRESSED_MAGIC = b"CCOB"
BUNDLE_MAGICS = (_PLAIN_MAGIC, _COMPRESSED_MAGIC)

_ENTRY = struct.Struct("<QQQ")
# By version. Each holds the size once expanded; the total size before it goes unused.
_COMPRESSED_HEADERS = {
    1: struct.Struct("<8xI8x"),
    2: struct.Struct("<12xI8x"),
    3: struct.Struct("<16xQ8x"),
}
_ZLIB, _ZSTD = 0, 1
_MAX_EXPANDED_BYTES = 1 << 32
_CHUNK_BYTES = _ALIGNMENT = 1 << 12
_MOST_ENTRIES = 1024
_NOT_PADDING = re.compile(rb"[^\0]")

Bundle = dict[str, bytes]  # code objects by processor


def code_objects_for(data: bytes, arch: str | None) -> list[bytes]:
    """What suits `arch` in each of the bundles that follow one another in `data`."""
    try:
        bundles = list(_bundles(data))
    except struct.error:
        raise _damaged("it ends within a header") from None
    processors = [processor for bundle in bundles for processor in bundle]
    if not processors:
        raise CodeObjectError("the offload bundle holds no AMD GPU code")
    if arch is None:
        arch = DEFAULT_ARCH if DEFAULT_ARCH in processors else processors[0]
    chosen = []
    for bundle in bundles:
        suitable = [processor for processor in bundle if runs_on(processor, arch)]
        if suitable:
            chosen.append(bundle[arch if arch in suitable else suitable[0]])
    if not chosen:
        raise wrong_target(processors, arch)
    return chosen


def make_bundle(code_objects: Mapping[str, bytes]) -> bytes:
    """`code_objects` is by target, such as gfx942:xnack-."""
    entries = {f"host-{platform.machine()}-unknown-linux-gnu-": b""}
    entries |= {f"hipv4-amdgcn-amd-amdhsa--{each}": code for each, code in code_objects.items()}
    header, body = _PLAIN_MAGIC + struct.pack("<Q", len(entries)), b""
    for name, code in entries.items():
        header += _ENTRY.pack(_ALIGNMENT + len(body), len(code), len(name)) + name.encode()
        body += code + bytes(-len(code) % _ALIGNMENT)
    return header.ljust(_ALIGNMENT, b"\0") + body


def bundle_size(read: Callable[[int, int], bytes]) -> int:
    """Of the bundle in memory of which `read(offset, size)` gives bytes."""
    if read(0, len(_COMPRESSED_MAGIC)) == _COMPRESSED_MAGIC:
        version, total = struct.unpack("<4xH2xQ", read(0, 16))
        if version not in (2, 3):
            raise CodeObjectError(
                f"a compressed bundle of version {version} does not give its size"
            )
        return total % 2**32 if version == 2 else total
    magic, count = struct.unpack("<24sQ", read(0, 32))
    if magic != _PLAIN_MAGIC or count > _MOST_ENTRIES:
        raise _damaged("its header is wrong")
    position = end = 32
    for _ in range(count):
        offset, size, id_bytes = _ENTRY.unpack(read(position, _ENTRY.size))
        position += _ENTRY.size + id_bytes
        end = max(end, position, offset + size)
    return end


def _damaged(problem: str) -> CodeObjectError:
    return CodeObjectError(f"truncated or corrupt offload bundle: {problem}")


def _bundles(data: bytes) -> Iterator[Bundle]:
    position = 0
    while found := _NOT_PADDING.search(data, position):
        if data.startswith(_COMPRESSED_MAGIC, found.start()):
            expanded, position = _expand(data, found.start())
            yield _read_plain(expanded, 0)[0]
        else:
            bundle, position = _read_plain(data, found.start())
            yield bundle


def _read_plain(data: bytes, start: int) -> tuple[Bundle, int]:
    """The bundle at `start`, and where it ends."""
    if not data.startswith(_PLAIN_MAGIC, start):
        raise _damaged(f"no bundle starts at byte {start}")
    (count,) = struct.unpack_from("<Q", data, start + len(_PLAIN_MAGIC))
    position = end = start + len(_PLAIN_MAGIC) + 8
    bundle = {}
    for _ in range(count):
        offset, size, id_bytes = _ENTRY.unpack_from(data, position)
        id_start = position + _ENTRY.size
        position = id_start + id_bytes
        end = max(end, position, start + offset + size)
        if end > len(data):
            raise _damaged(f"it has {len(data)} bytes but needs {end}")
        processor = processor_of(data[id_start:position].decode(errors="replace"))
        if processor and size:
            bundle[processor] = data[start + offset : start + offset + size]
    return bundle, end


def _expand(data: bytes, start: int) -> tuple[bytes, int]:
    """The contents of the compressed bundle at `start`, and where it ends."""
    import zstandard

    version, method = struct.unpack_from("<4xHH", data, start)
    if version not in _COMPRESSED_HEADERS:
        raise CodeObjectError(f"compressed bundle version {version} is not supported, only 1 to 3")
    header = _COMPRESSED_HEADERS[version]
    (size,) = header.unpack_from(data, start)
    if method not in (_ZLIB, _ZSTD) or size > _MAX_EXPANDED_BYTES:
        raise _damaged(f"it claims {size} bytes, compressed by method {method}")
    stream = (zlib if method == _ZLIB else zstandard.ZstdDecompressor()).decompressobj()
    expanded = bytearray()
    position = start + header.size
    try:
        while not stream.eof and position < len(data) and len(expanded) <= size:
            chunk = data[position : position + _CHUNK_BYTES]
            expanded += stream.decompress(chunk)
            position += len(chunk)
    except (zlib.error, zstandard.ZstdError) as error:
        raise _damaged(str(error)) from None
    if not stream.eof or len(expanded) != size:
        raise _damaged(f"it does not expand to the {size} bytes that it claims")
    return bytes(expanded), position - len(stream.unused_data)
