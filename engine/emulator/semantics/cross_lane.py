"""Vector ALU instructions that know about lanes."""

from engine.emulator.codegen.maths import count_ones, to_conditions, to_mask, trailing_zeros, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.registry import handles
from engine.emulator.handlers.vector_alu import vector


def _lane_of(context: Context, role: str, lane: Value) -> Pointer:
    return context.registers(role, 1) + (lane & context.lanes - 1) * 4


@handles("v_readlane_b32")
def _read_lane(context: Context) -> None:
    context.write_scalar("dst", _lane_of(context, "src0", context.read_scalar("src1")).load(U32))


@handles("v_readfirstlane_b32")
def _read_first_lane(context: Context) -> None:
    first = trailing_zeros(context.exec_mask)  # with no lane active, this wraps round to lane 0
    context.write_scalar("dst", _lane_of(context, "src0", first).load(U32))


@handles("v_writelane_b32")
def _write_lane(context: Context) -> None:
    _lane_of(context, "dst", context.read_scalar("src1")).store(context.read_scalar("src0"))


def _define_count_below(half: str, first_lane: int) -> None:
    def count(mask: Value, start: Value, context: Context) -> Value:
        below = context.by_lane(lambda lane: (1 << lane) - 1 >> first_lane & 0xFFFF_FFFF)
        return count_ones(mask & below) + start

    vector(f"v_mbcnt_{half}_u32_b32", U32, count)


_define_count_below("lo", 0)
_define_count_below("hi", 32)


@handles("v_permlane16_swap_b32", "v_permlane32_swap_b32")
def _swap_rows(context: Context) -> None:
    """The odd rows of dst change places with the even rows of src0."""
    row = 16 if "16" in context.form.name else 32
    partners = [lane ^ row for lane in range(context.lanes)]
    odd_rows = sum(1 << lane for lane in range(context.lanes) if lane & row)
    mask = context.exec_mask
    moved = {"dst": context.read("src0"), "src0": context.read("dst")}
    moved = {role: value.shuffle(partners) for role, value in moved.items()}
    if not context.field("fi"):  # an inactive partner reads as in DPP
        partner_is_active = to_conditions(mask, context.lanes).shuffle(partners)
        moved = {role: where(partner_is_active, value, 0) for role, value in moved.items()}
        if not context.field("bound_ctrl"):
            mask &= to_mask(partner_is_active)
    context.write("dst", moved["dst"], mask & odd_rows)
    context.write("src0", moved["src0"], mask & ~odd_rows)
