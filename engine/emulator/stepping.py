"""Running a launch under an observer that sees every instruction, as well as every access.

The waves run on a copy of the records, whose one handler calls the observer and then the real
handler. So the handlers hold no test for it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from engine.emulator.codegen.flow import leave, when
from engine.emulator.codegen.function import Routine, current
from engine.emulator.codegen.jit import jit
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import I32, I64, U32, U64, Value, emit
from engine.emulator.handlers.form import RECORD
from engine.emulator.handlers.wave import Wave
from engine.emulator.launch import Launch
from engine.support.host_memory import address_of

_BRANCH_BYTES = 8  # of a trace entry


def record_index(record: Pointer) -> Value:
    return (record + RECORD.fields["index"][1]).load(U32).to(I64)  # type: ignore[index]


def run_real_handler(wave: Wave, record: Pointer) -> None:
    real = Pointer.at(wave["stepped_records"]) + record_index(record) * RECORD.itemsize
    handler = Pointer.at(real.load(U64))
    leave(emit(I32, 0, f"musttail call i32 {handler.name}({wave}, {record})"))


def _write_step() -> None:
    wave, record = Wave("%p0"), Pointer("%p1")
    index = record_index(record)
    wave["trace"] = wave["trace_limit"] - _BRANCH_BYTES  # nobody reads it, so it never fills
    with when(index.to(U32) - wave["first_unwatched"] >= wave["unwatched_count"]):
        current().add(f"call void {Pointer.at(wave['on_step']).name}({wave}, {index})")
    run_real_handler(wave, record)


_STEP = Routine("step", "i32", ("ptr", "ptr"), _write_step)


@contextmanager
def stepping(launch: Launch, on_step: int, on_access: int, state: int) -> Iterator[None]:
    """`on_step(wave, index)` is called before each instruction, and again if the wave had to stop
    there, except for those that it names in the wave's `first_unwatched` and `unwatched_count`.
    `on_access` is the wave's observer. Both find `state` in the wave's `step_state`."""
    records, trace = launch.program.records.copy(), np.zeros(_BRANCH_BYTES, np.uint8)
    records["handler"] = jit().resolve([_STEP])[_STEP]
    with launch.altered(
        records,
        on_step=on_step,
        observer=on_access,
        step_state=state,
        stepped_records=address_of(launch.program.plain_records),
        trace=address_of(trace),
        trace_limit=address_of(trace) + _BRANCH_BYTES,
    ):
        yield
