"""gfx1251's V_WMMA_F64_16X16X4_F64. Nobody has confirmed its layout or rounding on hardware.

A[i][k] is in lane i + 16 (k / 2), pair k % 2, and B[k][j] likewise with j for i. C[i][j] and
D[i][j] are in lane j + 16 (i / 8), pair i % 8.
"""

from engine.emulator.codegen.maths import fma, join, split
from engine.emulator.codegen.values import F64, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import RUN_TIME_REFUSALS, handles
from engine.emulator.handlers.vector_alu import apply_signs
from engine.emulator.state import Stop

_NAME = "v_wmma_f64_16x16x4_f64"
_LANES = range(32)


def _doubles(context: Context, source: int) -> list[Value]:
    """The register pairs of a source, after abs and then neg. A constant fills them all."""
    role = f"src{source}"
    if context.is_vector(role):
        dwords = context.read_dwords(role)
        pairs = list(map(join, dwords[::2], dwords[1::2]))
    else:
        pairs = [context.read(role)] * 8
    signs = context.field("neg_hi") >> source, context.field("neg") >> source
    return [apply_signs(pair, *signs).view(F64) for pair in pairs]


@handles(_NAME)
def _multiply(context: Context) -> None:
    """Four fused steps, to nearest even and with denormals, whatever MODE says."""
    context.stop_if(context.exec_mask != 0xFFFF_FFFF, Stop.ILLEGAL)
    a, b, totals = (_doubles(context, source) for source in range(3))
    for k in range(4):
        first = 16 * (k // 2)
        from_b = b[k % 2].shuffle(first + lane % 16 for lane in _LANES)
        for pair, total in enumerate(totals):
            from_a = a[k % 2].shuffle(first + lane // 16 * 8 + pair for lane in _LANES)
            totals[pair] = fma(from_a, from_b, total)
    dwords = [dword for total in totals for dword in split(total)]
    context.store_registers(context.registers("dst", 16), dwords)


RUN_TIME_REFUSALS[_NAME] = f"{_NAME} needs all 32 lanes, but EXEC is not 0xffffffff"
