"""Turns the meaning of a vector ALU instruction into its handler.

This layer fetches operands and applies DPP, SDWA, op_sel, abs, neg, the denormal mode, omod, clamp
and EXEC, so that a meaning is only arithmetic.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from engine.emulator.codegen.maths import (
    is_nan,
    maximum,
    minimum,
    saturate,
    where,
)
from engine.emulator.codegen.values import BOOL, I64, U16, U32, U64, Type, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.dpp import Dpp
from engine.emulator.handlers.mode import flush_denormals
from engine.emulator.handlers.registry import define
from engine.emulator.handlers.scalar_alu import Meaning, Types, evaluate, operand_roles
from engine.emulator.handlers.subwords import place_result, select_source
from engine.isa.instruction import Encoding

Flush = Literal["by mode", "always", "never"]

_SOURCE_NUMBERS = {"src0": 0, "src1": 1, "src2": 2}
_OUTPUT_FACTORS = {1: 2.0, 2: 4.0, 3: 0.5}


@dataclass(frozen=True)
class VectorOperation:
    """`types` and `meaning` are as for `scalar`, over all lanes at once.

    A BOOL source is a lane mask. A BOOL result goes to sdst if there is one, else to dst. A 16-bit
    result zeroes the upper half, unless `keeps_half`. A float result that is always exact, or sees
    to MODE's rounding and FP16_OVFL itself, has `rounds=False`. Under clamp, an integer meaning
    that `saturates` gets its sources in 64 bits, and its result is brought back to the type of the
    last of them.
    """

    types: Types
    meaning: Meaning
    flush: Flush = "by mode"
    rounds: bool = True
    keeps_half: bool = False
    saturates: bool = False

    def write(self, context: Context) -> None:
        dpp = Dpp(context) if context.has("dpp_ctrl") else None
        roles = operand_roles(self.meaning, self.types)
        operands = [self._read(context, role, type, dpp) for role, type in roles]
        results = self._evaluate(context, operands)
        mask = dpp.write_mask if dpp else context.exec_mask
        for result in results:
            if result.type != BOOL:
                context.write("dst", self._place(context, result), mask)
        for result in results:
            if result.type == BOOL:
                context.write_conditions(result, mask)

    def write_packed(self, context: Context) -> None:
        """Halves of 16 bits are computed together, as twice the lanes."""
        roles = operand_roles(self.meaning, self.types)
        is_narrow = all(type.bits == 16 for _, type in roles)
        dwords = []
        for halves in [(0, 1)] if is_narrow else [(0,), (1,)]:
            operands = [
                prepare_source(context, _read_halves(context, role, type, halves), self.flush)
                for role, type in roles
            ]
            dwords += [result.view(U32) for result in self._evaluate(context, operands)]
        context.write_dwords("dst", dwords)

    def _evaluate(self, context: Context, operands: list[Value]) -> list[Value]:
        if self.saturates and context.field("clamp"):
            wide = [x.to(I64 if x.type.is_signed else U64) for x in operands]
            (exact,) = evaluate(self.meaning, context, *wide)
            return [saturate(exact.signed, operands[-1].type)]
        compute = partial(evaluate, self.meaning, context)
        result, *flags = compute(*operands)
        if self.rounds:
            result = context.mode.rounded(lambda *x: compute(*x)[0], *operands, nearest=result)
        return [finish_result(context, result, self.flush), *flags]

    def _read(self, context: Context, role: str, type: Type, dpp: Dpp | None) -> Value:
        if type == BOOL:
            return context.read_conditions(role)
        bits = context.read(role)
        source = _SOURCE_NUMBERS.get(role)
        if dpp and source == 0:
            bits = dpp.move(bits)
        if source is not None and context.has("src0_sel"):
            bits = select_source(context, source, bits)
        if type.bits == 16 and context.field("op_sel") >> (3 if source is None else source) & 1:
            bits = bits >> 16
        bits = bits.to(type.unsigned)
        if source is not None and context.form.encoding != Encoding.VOP3P:
            bits = apply_signs(bits, context.field("abs") >> source, context.field("neg") >> source)
        return prepare_source(context, bits.view(type), self.flush)

    def _place(self, context: Context, result: Value) -> Value:
        """The bits of the whole destination."""
        if context.has("dst_sel"):
            return place_result(context, result.bits.to(U32))
        to_high_half = context.field("op_sel") & 8
        if result.type.bits != 16 or not (self.keeps_half or to_high_half):
            return result
        old, bits = context.read("dst"), result.bits.to(U32)
        return old & 0xFFFF | bits << 16 if to_high_half else old & 0xFFFF_0000 | bits


def prepare_source(context: Context, source: Value, flush: Flush = "by mode") -> Value:
    """Apply the denormal mode to a float source."""
    return _flush(source, flush, context.mode.flush_input) if source.type.is_float else source


def finish_result(context: Context, result: Value, flush: Flush = "by mode") -> Value:
    """Apply omod, the denormal mode and clamp to a float result."""
    mode = context.mode
    if not result.type.is_float:
        return result
    if omod := context.field("omod"):
        scaled = flush_denormals(mode.rounded(lambda x: x * _OUTPUT_FACTORS[omod], result))
        is_ignored = mode.ieee | mode.keeps_denormal_outputs(result.type)
        result = where(is_ignored, result, where(scaled == 0, 0, scaled))  # -0 becomes +0
    result = _flush(result, flush, mode.flush_output)
    if context.field("clamp"):
        clamped = minimum(maximum(result, 0), 1)
        result = where(is_nan(result) & ~mode.dx10_clamp, result, clamped)
    return result


def _flush(value: Value, flush: Flush, by_mode: Callable[[Value], Value]) -> Value:
    if flush == "never":
        return value
    return flush_denormals(value) if flush == "always" else by_mode(value)


def _read_halves(context: Context, role: str, type: Type, halves: tuple[int, ...]) -> Value:
    """A packed source for these halves of the result: one dword, or both 16-bit halves."""
    source = _SOURCE_NUMBERS[role]
    selected = [context.field(("op_sel", "op_sel_hi")[half]) >> source & 1 for half in halves]
    negated = [context.field(("neg", "neg_hi")[half]) >> source & 1 for half in halves]
    dwords = [*context.read_dwords(role), U32(0).splat(context.lanes)]
    if type.bits == 32:
        return apply_signs(dwords[selected[0]], 0, negated[0]).view(type)
    bits, signs = dwords[0], negated[0] << 15 | negated[1] << 31
    if selected != [0, 1]:
        order = (2 * lane + half for lane in range(context.lanes) for half in selected)
        bits = bits.view(U16).shuffle(order).view(U32)
    return (bits ^ signs if signs else bits).view(type)


def apply_signs(bits: Value, absolute: int, negate: int) -> Value:
    """The abs and then the neg modifier, each if bit 0 of its argument is set."""
    sign = 1 << bits.type.bits - 1
    if absolute & 1:
        bits = bits & ~sign
    return bits ^ sign if negate & 1 else bits


def vector(
    name: str,
    types: Types,
    meaning: Meaning,
    flush: Flush = "by mode",
    rounds: bool = True,
    keeps_half: bool = False,
    saturates: bool = False,
) -> None:
    """Define a vector instruction: see VectorOperation."""
    define(name, VectorOperation(types, meaning, flush, rounds, keeps_half, saturates).write)


def packed(
    name: str, types: Types, meaning: Meaning, rounds: bool = True, saturates: bool = False
) -> None:
    """Define a VOP3P instruction by what it does to each half: 16 bits, or a whole register."""
    define(name, VectorOperation(types, meaning, rounds=rounds, saturates=saturates).write_packed)
