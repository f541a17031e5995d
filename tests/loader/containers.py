"""Kernel files of every kind, as ROCm's tools lay them out."""

import struct
import subprocess
import zlib

import zstandard

from engine.loader.toolchain import zig

SOURCE = """
#include <hip/hip_runtime.h>
__device__ int table[4] = {10, 20, 30, 40};
__device__ int* cursor = table + 1;
__device__ int zeroed[1000];
__device__ __attribute__((noinline)) int twice(int x) { return 2 * x + zeroed[x]; }
extern "C" __global__ void fill(int* out, int offset) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = twice(cursor[threadIdx.x % 3]) + offset + gridDim.x;
}
"""
BARE_ASSEMBLY = """
.text
.globl answer
.p2align 8
answer:
  s_load_dwordx2 s[0:1], s[0:1], 0
  v_lshlrev_b32 v0, 2, v0
  v_mov_b32 v1, 42
  s_waitcnt lgkmcnt(0)
  global_store_dword v0, v1, s[0:1]
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel answer
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 4
  .amdhsa_accum_offset 4
.end_amdhsa_kernel
"""


def bundle(objects):
    """`objects` maps a processor, such as gfx942:xnack-, to its code object."""
    entries = {b"host-x86_64-unknown-linux-gnu-": b""}
    for processor, code in objects.items():
        entries[f"hipv4-amdgcn-amd-amdhsa--{processor}".encode()] = code
    header = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries))
    offset = 256
    for name, code in entries.items():
        header += struct.pack("<QQQ", offset, len(code), len(name)) + name
        offset += len(code)
    return header.ljust(256, b"\0") + b"".join(entries.values())


def compressed(plain, version, method):
    packed = zstandard.compress(plain) if method == "zstd" else zlib.compress(plain)
    sizes = {
        1: struct.pack("<I", len(plain)),
        2: struct.pack("<II", 24 + len(packed), len(plain)),
        3: struct.pack("<QQ", 32 + len(packed), len(plain)),
    }
    return (
        b"CCOB" + struct.pack("<HH", version, method == "zstd") + sizes[version] + bytes(8) + packed
    )


def relocatable(assembly, target="amdgcn-amd-amdhsa", flags=("-mcpu=gfx942",)):
    command = [zig(), "clang", "-target", target, *flags, "-x", "assembler", "-c", "-", "-o", "-"]
    return subprocess.run(command, input=assembly.encode(), capture_output=True, check=True).stdout


def host_library(folder, bundles):
    """A shared library with one bundle for each of its source files."""
    lines = ['.section .hip_fatbin, "a"'] if bundles else []
    for number, data in enumerate(bundles):
        (folder / f"{number}.bundle").write_bytes(data)
        lines += [".p2align 12", f'.incbin "{folder}/{number}.bundle"']
    (folder / "host.o").write_bytes(relocatable("\n".join(lines), "x86_64-linux-gnu", ()))
    subprocess.run(
        [zig(), "ld.lld", "-shared", "host.o", "-o", "libapp.so"], cwd=folder, check=True
    )
    return folder / "libapp.so"
