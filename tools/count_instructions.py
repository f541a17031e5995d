"""Count the mnemonics that LLVM knows against those that we execute.

    python -m tools.count_instructions [gfx942|gfx950]

LLVM's list does not come from our tables. Every name in the compiler's executable that looks like
a mnemonic is offered to its assembler, which says whether the target has it.
"""

import argparse
import mmap
import re
import subprocess
import sys
from collections import Counter
from importlib.resources import files
from typing import NamedTuple

from engine.emulator.translation import DEFINITIONS
from engine.isa.table import load_table

EXCLUSIONS = {
    "graphics": r"v_screen_partition|v_interp|image_",
    "global wave sync": r"ds_gws_",
    "debugger and trap handler": r"s_(sethalt|setkill|sendmsghalt|rfe_)",
    "half of a scaled MFMA": r"v_mfma_ld_scale",
}
# Other spellings that the assembler takes, such as v_mfma_f32_4x4x1f32.
_ALIASES = re.compile(r"\w+_e32$|v_mfma_\w+x\d+(f|bf|xf|i)\d+(_1k)?$|v_mul_lo_i32")
_ZIG = str(files("ziglang") / "zig")
_PREFIXES = b"(?:[sv]|ds|flat|global|scratch|t?buffer|image)_"


class Count(NamedTuple):
    executed: set[str]
    excluded: dict[str, str]  # the reason for each
    missing: set[str]


def candidate_names() -> list[str]:
    """The assembler keeps its mnemonics end to end, each after a byte that gives its length."""
    with open(_ZIG, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        anchor = data.find(b"\x09v_add_f32\x09v_add_f64")
        table = data[anchor - (1 << 16) : anchor + (1 << 16)]
    starts = re.finditer(b"(?s)(?=(.)" + _PREFIXES + b")", table)
    names = (table[start.start() + 1 :][: start[1][0]] for start in starts)
    return sorted({name.decode() for name in names if re.fullmatch(rb"\w+", name)})


def llvm_mnemonics(arch: str) -> set[str]:
    names = [name for name in candidate_names() if not _ALIASES.match(name)]
    command = [_ZIG, "clang", "-cc1as", "-triple", "amdgcn-amd-amdhsa", "-target-cpu", arch, "-"]
    result = subprocess.run(command, input="\n".join(names), capture_output=True, text=True)
    refusals = r":(\d+):\d+: error: (?:invalid instruction|instruction not supported on this GPU)"
    return set(names) - {names[int(line) - 1] for line in re.findall(refusals, result.stderr)}


def count(arch: str) -> Count:
    known = llvm_mnemonics(arch)
    executed = known & load_table(arch).mnemonics & set(DEFINITIONS)
    excluded = {
        name: reason
        for name in known - executed
        for reason, pattern in EXCLUSIONS.items()
        if re.match(pattern, name)
    }
    return Count(executed, excluded, known - executed - set(excluded))


def main() -> int:
    parser = argparse.ArgumentParser(description="Count LLVM's mnemonics against those executed.")
    parser.add_argument("arch", nargs="?", default="gfx942", choices=("gfx942", "gfx950"))
    arch = parser.parse_args().arch
    executed, excluded, missing = count(arch)
    print(f"{arch}: LLVM knows {len(executed) + len(excluded) + len(missing)} mnemonics")
    print(f"{len(executed):6} executed")
    for reason, number in Counter(excluded.values()).most_common():
        print(f"{number:6} left out: {reason}")
    print(f"{len(missing):6} missing", *sorted(missing))
    return int(bool(missing))


if __name__ == "__main__":
    sys.exit(main())
