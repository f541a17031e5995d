"""The shape of a matrix instruction, and how long it keeps the matrix core busy."""

import re

from engine.isa.instruction import Instruction

PASS_CYCLES = 4
# The groups are M, N, K, the blocks if there are several, and the input type.
MFMA = re.compile(r"v_s?mfmac?(?:_scale)?_\w+?_(\d+)x(\d+)x(\d+)(?:_(\d+)b)?_([a-z0-9]+)")
# Multiply-adds per cycle of one matrix core, by input type.
_MATRIX_RATES = dict(f64=32, f32=32, xf32=128, f16=256, bf16=256, i8=512, fp8=512, bf8=512)
_MULTI_BLOCK_RATE = 128
_GFX950_RATES = dict(f64=16, f16=512, bf16=512, i8=1024, f8f6f4=2048)


def matrix_cycles(instruction: Instruction, shape: re.Match[str]) -> int:
    m, n, k, blocks = (int(number or 1) for number in shape.groups()[:4])
    inputs = shape[5]
    rate = _MATRIX_RATES.get(inputs, 0)
    if instruction.name.startswith("v_smfmac"):  # it skips half of its depth, and so of its time
        is_deep = instruction.operands["src1"].dwords >= 8
        return m * n * k // (rate * (4 if is_deep else 2))
    # gfx950 doubles the rate only in its new, deeper shapes, and halves that of f64.
    if instruction.arch == "gfx950" and inputs in _GFX950_RATES:
        is_deep = instruction.operands["src0"].dwords >= 4
        rate = _GFX950_RATES[inputs] if is_deep or inputs == "f64" else rate
        if inputs == "f8f6f4" and min(instruction.fields[key] for key in ("cbsz", "blgp")) < 2:
            rate //= 2  # an 8-bit operand
    if blocks > 1:
        rate = rate // 2 if inputs == "f64" else min(rate, _MULTI_BLOCK_RATE)
    return max(m * n * k * blocks // max(rate, 1), PASS_CYCLES)
