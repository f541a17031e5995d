"""No instruction that LLVM knows goes missing, and the manual's count is true."""

from pathlib import Path

import pytest

from engine.isa.table import load_table
from tools.count_instructions import count

MANUAL = Path(__file__).parents[2] / "docs" / "instructions.md"


@pytest.mark.parametrize("arch", ["gfx942", "gfx950"])
def test_every_mnemonic_is_executed_or_left_out_on_purpose(arch):
    executed, excluded, missing = count(arch)
    assert missing == set()
    known = executed | set(excluded)
    assert known == load_table(arch).mnemonics
    assert (
        f"| {arch} | {len(known):,} | {len(executed):,} | {len(excluded)} |" in MANUAL.read_text()
    )
