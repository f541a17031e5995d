"""The library that stands in for ROCm's. It is generated from the API's table, and built once."""

import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from engine.errors import ConfigError
from engine.loader.toolchain import HEADERS, run_tool, zig
from engine.runtime.hip.abi import NATIVE, PROTOTYPES, SOURCES, Prototype
from engine.runtime.hip.connection import SOCKET_VARIABLE, Order
from engine.support.disk_cache import cache_folder, digest, digest_files

NAME = "libamdhip64.so.6"
_OTHER_NAMES = (
    *("libamdhip64.so", "libamdhip64.so.7"),
    *("libhiprtc.so", "libhiprtc.so.6", "libhiprtc.so.7"),
)
# ROCm's programs ask for these by name. A symbol without a version serves for any.
_VERSIONS = [f"hip_{major}.{minor}" for major in range(4, 8) for minor in range(10)]
IN_THE_PROGRAM = (
    *("hipGetLastError", "hipExtGetLastError", "hipPeekAtLastError"),
    *("__hipPushCallConfiguration", "__hipPopCallConfiguration"),
)
_OLDEST_GLIBC = "2.17"


def library_folder() -> Path:
    """It holds the library under each name that programs ask for."""
    if sys.platform != "linux":
        raise ConfigError("whole HIP programs need Linux")
    here = Path(__file__)
    inputs = {*SOURCES, *NATIVE.iterdir(), here, here.with_name("connection.py")}
    folder = cache_folder("hip", digest(digest_files(inputs), platform.machine()))
    if not _is_whole(folder):
        _build(folder)
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        recorded = (folder / "digest").read_text()
        return recorded == digest((folder / NAME).read_bytes()) and all(
            (folder / name).exists() for name in _OTHER_NAMES
        )
    except (OSError, ValueError):
        return False


def _build(folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as name:
        scratch = Path(name)
        (scratch / "library.c").write_text("\n".join(_source()))
        (scratch / "versions").write_text("".join(f"{each} {{}};\n" for each in _VERSIONS))
        target = f"{platform.machine()}-linux-gnu.{_OLDEST_GLIBC}"
        command = [
            zig(),
            "cc",
            "-target",
            target,
            "-O2",
            "-s",
            "-shared",
            "-fPIC",
            "-w",
            "-rtlib=none",
        ]
        command += [
            "-D_GNU_SOURCE",
            "-fno-delete-null-pointer-checks",
            f"-I{NATIVE}",
            f"-I{HEADERS}",
        ]
        command += ["-Wl,--version-script=versions", f"-Wl,-soname,{NAME}", "library.c", "-o", NAME]
        caches = dict.fromkeys(
            ["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], str(scratch / "zig")
        )
        run_tool(command, name, os.environ | caches)
        (scratch / "digest").write_text(digest((scratch / NAME).read_bytes()))
        for other in _OTHER_NAMES:
            (scratch / other).symlink_to(NAME)
        for each in (NAME, *_OTHER_NAMES, "digest"):
            (scratch / each).replace(folder / each)


def _source() -> Iterator[str]:
    yield f'#define SOCKET_VARIABLE "{SOCKET_VARIABLE}"'
    yield f"enum {{ {', '.join(f'{order.name} = {order.value}' for order in Order)} }};"
    yield '#include "forward.h"'
    for number, prototype in enumerate(PROTOTYPES):
        if prototype.name not in IN_THE_PROGRAM:
            yield from _forwarder(number, prototype)
    for name in (NATIVE / "lacking.txt").read_text().split():
        yield f"#undef {name}"
        yield f'int {name}() {{ return __wavesweepLacks("{name}"); }}'


def _forwarder(number: int, prototype: Prototype) -> Iterator[str]:
    result, name, parameters = prototype
    declared = [" ".join(parameter) for parameter in parameters]
    fields = "".join(f"{each}; " for each in declared)
    values = "".join(f", {parameter.name}" for parameter in parameters)
    yield f"{result} {name}({', '.join(declared) or 'void'}) {{"
    yield f"  struct __attribute__((packed)) {{ int64_t _number, _clock; {fields}}}"
    yield f"  request = {{{number}, 0{values}}};"
    yield f"  return ({result})forward(&request, sizeof request);\n}}"
    # What -fgpu-default-stream=per-thread calls. The null stream orders at least as much.
    yield f'{result} {name}_spt() __attribute__((alias("{name}")));'
