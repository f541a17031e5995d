"""Arithmetic that rounds in another direction than to nearest."""

from collections.abc import Callable, Sequence

from engine.emulator.codegen.function import current
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import U32, Value

_NEAREST = 1


def round_on_host(
    direction: Value, compute: Callable[..., Value], sources: Sequence[Value]
) -> Value:
    """Compute under a rounding mode of the host: 0 is toward zero, 2 up and 3 down."""
    current().add(f"call void @llvm.set.rounding({direction})")
    result = _pinned(compute(*map(_pinned, sources)))
    current().add(f"call void @llvm.set.rounding({U32(_NEAREST)})")
    return result


def _pinned(value: Value) -> Value:
    """LLVM moves arithmetic across a change of mode, but never a volatile access."""
    slot = Pointer(current().reserve(value.llvm_type))
    slot.store(value, volatile=True)
    return slot.load(value.type, value.lanes, volatile=True)
