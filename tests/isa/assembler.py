"""LLVM's assembler, as an oracle for single lines."""

import re
import subprocess
import sys


def assemble_lines(lines, arch):
    """For each line, its bytes, or LLVM's complaint about it."""
    command = [sys.executable, "-m", "ziglang", "clang", "-cc1as", "-triple", "amdgcn-amd-amdhsa"]
    command += ["-target-cpu", arch, "-filetype", "asm", "-show-encoding", "-"]
    source = "".join(f"line{number}: {line}\n" for number, line in enumerate(lines, start=1))
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    complaints = dict(re.findall(r":(\d+):\d+: error: (.*)", done.stderr))
    encodings = dict(re.findall(r"line(\d+):\s+.*encoding: \[(.*)\]", done.stdout))
    return [
        complaints.get(number) or bytes(int(byte, 16) for byte in encodings[number].split(","))
        for number in map(str, range(1, len(lines) + 1))
    ]
