"""DPP: taking the first source from another lane."""

from engine.emulator.codegen.function import Unsupported
from engine.emulator.codegen.maths import to_conditions, to_mask, where
from engine.emulator.codegen.values import BOOL, Value
from engine.emulator.handlers.context import Context


def source_lane(control: int, lane: int) -> int | None:
    """The lane that `lane` reads, or None if that is out of range."""
    row, column = lane & ~15, lane & 15
    count = control & 15
    if control <= 0xFF:
        return lane & ~3 | control >> 2 * (lane & 3) & 3
    by_count = {
        0x100: lane + count if column + count < 16 else None,
        0x110: lane - count if column >= count else None,
        0x120: row | (column - count) & 15,
        0x150: row | count,
    }
    fixed = {
        0x130: lane + 1 if lane < 63 else None,
        0x134: (lane + 1) % 64,
        0x138: lane - 1 if lane else None,
        0x13C: (lane - 1) % 64,
        0x140: lane ^ 15,
        0x141: lane ^ 7,
        0x142: row - 1 if row else lane,
        0x143: 31 if lane >= 32 else lane,
    }
    if control in fixed:
        return fixed[control]
    if control - count in by_count:
        return by_count[control - count]
    raise Unsupported(f"DPP control {control:#x} is reserved")


class Dpp:
    def __init__(self, context: Context) -> None:
        self._context = context
        sources = [source_lane(context.field("dpp_ctrl"), lane) for lane in range(context.lanes)]
        self._sources = [source or 0 for source in sources]
        active = to_conditions(context.exec_mask, context.lanes)
        in_range = BOOL.vector(source is not None for source in sources)
        self._has_source = active.shuffle(self._sources) & in_range

    def move(self, bits: Value) -> Value:
        return where(self._has_source, bits.shuffle(self._sources), 0)

    @property
    def write_mask(self) -> Value:
        context = self._context
        rows, banks = context.field("row_mask"), context.field("bank_mask")
        enabled = sum(
            (rows >> lane // 16 & banks >> lane // 4 % 4 & 1) << lane
            for lane in range(context.lanes)
        )
        mask = context.exec_mask & enabled
        return mask if context.field("bound_ctrl") else mask & to_mask(self._has_source)
