"""Finds the code that a kernel can run, so that its neighbours cost nothing to load."""

from itertools import pairwise

from engine.emulator.lowering import lower
from engine.isa import decode
from engine.isa.instruction import Encoding, Instruction
from engine.loader import CodeObject, KernelInfo

COMPUTED_JUMPS = ("s_setpc_b64", "s_swappc_b64")
BRANCHES = ("s_branch", "s_cbranch_", "s_call_b64")


def decode_reachable(code: CodeObject, kernel: KernelInfo, base_address: int) -> list[Instruction]:
    """The kernel alone or, if control can leave it, all code but that of the other kernels."""
    image = code.image(base_address)
    pieces = _pieces(code)
    own = _decode_piece(image, kernel.entry, pieces[kernel.entry], code.arch, kernel.wave_size)
    if not any(_leaves(item, kernel.entry, pieces[kernel.entry]) for item in own):
        return _joined([own])
    entries = {other.entry for other in code.kernels.values()}
    return _joined(
        [
            own
            if start == kernel.entry
            else _decode_piece(image, start, end, code.arch, kernel.wave_size)
            for start, end in pieces.items()
            if start == kernel.entry or start not in entries
        ]
    )


def _pieces(code: CodeObject) -> dict[int, int]:
    """Where each function starts and ends. One of unknown size reaches to the next."""
    first, last = code.text
    sizes = dict(code.functions.values())
    starts = {first, *(kernel.entry for kernel in code.kernels.values())}
    starts |= {start for start in sizes if first <= start < last and start % 4 == 0}
    return {
        start: min(start + sizes[start], following) if sizes.get(start) else following
        for start, following in pairwise(sorted({*starts, last}))
    }


def _decode_piece(image: bytes, start: int, end: int, arch: str, lanes: int) -> list[Instruction]:
    instructions = decode(image, start, end, arch) or [_past_the_end(start)]
    return lower(instructions, lanes) if arch == "gfx1251" else instructions


def _leaves(instruction: Instruction, start: int, end: int) -> bool:
    if instruction.name.startswith(BRANCHES) and "simm16" in instruction.fields:
        return not start <= instruction.branch_target < end
    return instruction.name in COMPUTED_JUMPS


def _joined(pieces: list[list[Instruction]]) -> list[Instruction]:
    """No piece may run on into another that does not follow it in memory."""
    instructions = list(pieces[0])
    for piece in pieces[1:]:
        end = instructions[-1].offset + instructions[-1].size
        if end < piece[0].offset:
            instructions.append(_past_the_end(end))
        instructions += piece
    return instructions


def _past_the_end(offset: int) -> Instruction:
    reason = "the wave ran past the end of a function"
    return Instruction(offset, 4, "illegal", Encoding.ILLEGAL, reason=reason)
