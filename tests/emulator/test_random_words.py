"""Whatever words a kernel holds, it ends in a Stop and writes only to memory of its own."""

import random

import numpy as np
import pytest

from engine.emulator.state import Stop
from engine.isa import decode
from engine.isa.instruction import Encoding
from tests.emulator.bare_wave import (
    LANES,
    MEMORY,
    MEMORY_BYTES,
    MEMORY_OFFSET,
    SCRATCH_OFFSET,
    Snippets,
)

COUNT = 150
JUMPS = ("s_branch", "s_cbranch", "s_call", "s_endpgm")


def random_instructions(arch, seed, count):
    """Each with another mnemonic. Zero bits are favoured, as they are more often legal."""
    generator, found = random.Random(seed), {}
    while len(found) < count:
        word = generator.getrandbits(64) & generator.getrandbits(64)
        word |= generator.getrandbits(16) << 16 | generator.choice([0, 0, 3, 3, 3, 2]) << 30
        instruction = decode(word.to_bytes(8, "little"), 0, 8, arch)[0]
        if instruction.encoding != Encoding.ILLEGAL and not instruction.name.startswith(JUMPS):
            found[instruction.name] = instruction
    return found.values()


def check(arch, seed, count):
    snippets = Snippets(arch)
    directives = {4: ".long", 8: ".quad"}
    instructions = random_instructions(arch, seed, count)
    stops = set()
    for make_wave in [snippets.add(f"{directives[i.size]} {i.word}") for i in instructions]:
        for is_wild in (True, False):
            wave = make_wave()
            wave.extents[2] = 0  # leaves one allocation
            wave.s[:] = wave.random.integers(1 << 32, size=128)
            if not is_wild:
                wave.s[0::2], wave.s[1::2] = MEMORY & 0xFFFF_FFFF, MEMORY >> 32
                wave.v[:] = LANES * 260
                wave.activate(LANES >= 0)
            before = wave.arena.copy()
            stops.add(wave.resume())
            for start, size in ((MEMORY_OFFSET, MEMORY_BYTES), (SCRATCH_OFFSET, wave.scratch.size)):
                before[start : start + size] = wave.arena[start : start + size]
            assert np.array_equal(wave.arena, before)
    assert {Stop.END, Stop.MEMORY_FAULT, Stop.ILLEGAL} <= stops


@pytest.mark.parametrize(("arch", "seed"), [("gfx942", 1), ("gfx950", 2)])
def test_random_instructions_stay_in_bounds(arch, seed):
    check(arch, seed, COUNT)
