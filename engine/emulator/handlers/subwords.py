"""SDWA: reading and writing one byte or word of a register."""

from engine.emulator.codegen.function import Unsupported
from engine.emulator.codegen.values import Value
from engine.emulator.handlers.context import Context

_PARTS = [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)]  # start and width
_PAD, _SIGN_EXTEND, _PRESERVE = range(3)


def _part(selector: int) -> tuple[int, int]:
    if selector >= len(_PARTS):
        raise Unsupported(f"SDWA selector {selector} is reserved")
    return _PARTS[selector]


def select_source(context: Context, source: int, bits: Value) -> Value:
    start, width = _part(context.field(f"src{source}_sel", 6))
    sign_extends = context.field("sext") >> source & 1
    return (bits.signed if sign_extends else bits).field(start, width).bits


def place_result(context: Context, bits: Value) -> Value:
    start, width = _part(context.field("dst_sel", 6))
    unused = context.field("dst_unused")
    placed = (bits.signed if unused == _SIGN_EXTEND else bits).field(0, width).bits << start
    if unused == _PRESERVE:
        return placed | context.read("dst") & ~((1 << width) - 1 << start)
    return placed
