"""LLVM's AMDGPU disassembler, asked about single instructions. Needs Debian's llvm-22."""

import ctypes
import re
import subprocess
from collections.abc import Sequence

TRIPLE = "amdgcn-amd-amdhsa"
LONGEST_BYTES = 20


class Oracle:
    def __init__(self, arch: str) -> None:
        self.arch = arch
        self._llvm = ctypes.CDLL("libLLVM-22.so")
        for part in ("TargetInfo", "TargetMC", "Disassembler"):
            getattr(self._llvm, f"LLVMInitializeAMDGPU{part}")()
        create = self._llvm.LLVMCreateDisasmCPU
        create.restype = ctypes.c_void_p
        self._context = ctypes.c_void_p(create(TRIPLE.encode(), arch.encode(), None, 0, None, None))
        self._text = ctypes.create_string_buffer(512)

    def disassemble(self, word: int) -> tuple[int, str] | None:
        """The size and text of the instruction at the start of `word`, if it is valid."""
        size = self._llvm.LLVMDisasmInstruction(
            self._context,
            word.to_bytes(LONGEST_BYTES, "little"),
            ctypes.c_uint64(LONGEST_BYTES),
            ctypes.c_uint64(0),
            self._text,
            ctypes.c_size_t(len(self._text)),
        )
        text = self._text.value.decode().strip()
        # LLVM notes operands that it cannot accept in a comment.
        return (size, text) if size and "/*" not in text else None

    def immediates(self, instructions: Sequence[bytes]) -> list[set[int]]:
        """The values that LLVM gives to the immediate operands of each instruction."""
        listing = subprocess.run(
            ["llvm-mc-22", f"-triple={TRIPLE}", f"-mcpu={self.arch}", "-disassemble", "-show-inst"],
            input="\n".join(f"[{' '.join(map(hex, code))}]" for code in instructions),
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        entries = listing.split("<MCInst ")[1:]
        return [set(map(int, re.findall(r"Imm:(-?\d+)", entry))) for entry in entries]
