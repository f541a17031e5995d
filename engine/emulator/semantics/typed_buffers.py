"""Buffer instructions that convert, by a format in the instruction or in the descriptor."""

from functools import partial

from engine.emulator.access.buffers import BufferDescriptor
from engine.emulator.access.formats import (
    COMPONENTS,
    ELEMENT_SIZES,
    decode_elements,
    element_size,
    encode_elements,
    is_integer,
)
from engine.emulator.access.transfers import Transfer, staged, staging
from engine.emulator.codegen.flow import when
from engine.emulator.codegen.maths import join, split, where
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import F16, F32, U16, U32, Value
from engine.emulator.handlers.context import Context
from engine.emulator.handlers.memory_operands import begin_access, write_to_lds
from engine.emulator.handlers.registry import define
from engine.emulator.semantics.vector_memory import in_buffer
from engine.emulator.state import VGPR_BYTES, Access
from engine.isa.instruction import File

_SINT = 5
_SELECT_ONE, _SELECT_X = 1, 4
_IN_ORDER = sum(_SELECT_X + n << 3 * n for n in range(COMPONENTS))


def _format(context: Context) -> tuple[Value, Value, Value]:
    """The data format, the number format, and three bits for each result to select by."""
    if context.has("dfmt"):
        return U32(context.field("dfmt")), U32(context.field("nfmt")), U32(_IN_ORDER)
    buffer = BufferDescriptor(context.registers("base", 4, File.SGPR))
    return buffer.data_format, buffer.flags.field(12, 3), buffer.flags


def _zeros(context: Context, count: int) -> list[Value]:
    return [U32(0).splat(context.lanes)] * count


def _transfer(context: Context, access: Access, data_format: Value, elements: Pointer) -> None:
    for size in ELEMENT_SIZES:
        with when(element_size(data_format) == size):
            in_buffer(context, Transfer(access, size, is_typed=True), elements)


def _select(context: Context, components: Pointer, selector: Value, number_format: Value) -> Value:
    component = (components + selector % COMPONENTS * VGPR_BYTES).load(U32, context.lanes)
    one = where(is_integer(number_format), U32(1), F32(1).bits)
    constant = where(selector == _SELECT_ONE, one, 0)
    return where(selector >= _SELECT_X, component, constant)


def _load(count: int, first_half: int | None, context: Context) -> None:
    """`first_half` is None for 32-bit results, else the half of dst that gets the first."""
    begin_access(context)
    data_format, number_format, selectors = _format(context)
    elements, components = staged(*_zeros(context, COMPONENTS)), staging(COMPONENTS)
    _transfer(context, Access.LOAD, data_format, elements)
    decode_elements(data_format, number_format, elements, components)
    results = [
        _select(context, components, selectors.field(3 * n, 3), number_format) for n in range(count)
    ]
    if first_half is not None:
        zero = U16(0).splat(context.lanes)
        narrowed = [
            where(is_integer(number_format), result.to(U16), result.view(F32).to(F16).bits)
            for result in results
        ]
        halves = [*[zero] * first_half, *narrowed, zero]
        results = list(map(join, halves[::2], halves[1::2]))
    if context.field("lds"):
        write_to_lds(context, results)
    else:
        context.write_dwords("dst", results)


def _widen(half: Value, number_format: Value) -> Value:
    integer = where(number_format == _SINT, half.signed.to(U32), half.to(U32))
    return where(is_integer(number_format), integer, half.view(F16).to(F32).bits)


def _store(count: int, first_half: int | None, context: Context) -> None:
    begin_access(context)
    data_format, number_format, selectors = _format(context)
    sources = context.read_dwords("data")
    if first_half is not None:
        halves = [half for dword in sources for half in split(dword)][first_half:]
        sources = [_widen(half, number_format) for half in halves[:count]]
    components = staged(*_zeros(context, COMPONENTS))
    for n, source in reversed(list(enumerate(sources))):  # each goes where a load would find it
        selector = selectors.field(3 * n, 3)
        with when(selector >= _SELECT_X):
            (components + selector % COMPONENTS * VGPR_BYTES).store(source)
    elements = staged(*_zeros(context, COMPONENTS))
    encode_elements(data_format, number_format, components, elements)
    _transfer(context, Access.STORE, data_format, elements)


for _verb, _write in (("load", _load), ("store", _store)):
    define(f"buffer_{_verb}_format_d16_hi_x", partial(_write, 1, 1))
    for _prefix in ("buffer", "tbuffer"):
        for _count in range(1, COMPONENTS + 1):
            _letters = "xyzw"[:_count]
            define(f"{_prefix}_{_verb}_format_{_letters}", partial(_write, _count, None))
            define(f"{_prefix}_{_verb}_format_d16_{_letters}", partial(_write, _count, 0))
