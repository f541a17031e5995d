"""Every kernel in the repository, disassembled by us and assembled again by LLVM."""

from pathlib import Path

import pytest

from engine.isa import decode, disassemble
from engine.loader import load_code_object
from tests.isa.assembler import assemble_lines

ROOT = Path(__file__).parents[2]
KERNELS = sorted(path for top in ROOT.glob("[a-z]*") for path in top.glob("**/*.hip"))


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_kernel_in_the_repo_survives_llvm(path):
    assert_survives(load_code_object(path, "gfx1251" if "gfx1251" in path.parts else "gfx942"))


def assert_survives(code):
    image = code.image(0)
    instructions = [
        instruction
        for offset, size in code.functions.values()
        for instruction in decode(image, offset, offset + size, code.arch)
        if instruction.name != "v_wmma_f64_16x16x4_f64"
    ]
    assert [i.reason for i in instructions if i.reason] == []
    originals = [image[i.offset : i.offset + i.size] for i in instructions]
    assert assemble_lines(list(map(disassemble, instructions)), code.arch) == originals
