"""LLVM's assembler, as an oracle for single lines."""

import re
import subprocess
import sys


def assemble_lines(lines, arch):
    """For each line, its bytes, or LLVM's complaint about it."""
    command = [sys.executable, "-m", "ziglang", "clang", "-cc1as", "-triple", "amdgcn-amd-amdhsa"]
    command += ["-target-cpu", arch, "-filetype", "asm", "-show-encoding", "-"]
    done = subprocess.run(command, input="\n".join(lines) + "\n", capture_output=True, text=True)
    complaints = dict(re.findall(r":(\d+):\d+: error: (.*)", done.stderr))
    encodings = iter(re.findall(r"encoding: \[(.*)\]", done.stdout))
    return [
        complaints.get(str(number)) or bytes(int(byte, 16) for byte in next(encodings).split(","))
        for number in range(1, len(lines) + 1)
    ]
