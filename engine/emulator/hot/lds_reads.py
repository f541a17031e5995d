"""Reads of LDS that follow each other from one register, whose addresses need testing only once."""

from collections.abc import Sequence

from engine.emulator.access.regular import Attempt, try_lds
from engine.emulator.access.transfers import ALL_LANES
from engine.emulator.codegen.flow import first_match, when
from engine.emulator.handlers.memory_operands import plain_transfer
from engine.emulator.handlers.pace import is_ahead
from engine.emulator.hot.steps import Step, StepContext
from engine.emulator.semantics.lds import WHOLE_READS
from engine.emulator.state import Access, Use


def reads_on(earlier: Step, later: Step) -> bool:
    if not (earlier.form.name in WHOLE_READS and later.form.name in WHOLE_READS):
        return False
    address, first = earlier.locations["addr"], earlier.locations["dst"]
    dwords = next(shape.dwords for shape in earlier.form.shapes if shape.role == "dst")
    return (
        WHOLE_READS[earlier.form.name].size == WHOLE_READS[later.form.name].size
        and later.locations["addr"] == address
        and not first <= address < first + dwords
    )


def write_reads(steps: Sequence[Step], record_count: int) -> None:
    """A wave that is traced, must wait or is irregular goes to the handlers."""
    contexts = [StepContext(step, steps[0].position) for step in steps]
    first, last = contexts[0], contexts[-1]
    transfer = plain_transfer(first, Access.LOAD, WHOLE_READS[first.form.name].size)
    parts = [part for each in contexts for part in WHOLE_READS[each.form.name].parts(each)]
    is_free = ~first.wave.is_traced & ~is_ahead(last, Use.LDS_READ)
    with first_match() as case:
        with when(is_free & (first.exec_mask == ALL_LANES)):
            try_lds(Attempt(case, transfer, first.wave, None), first.registers("addr", 1), parts)
        first.run(first.record, first.plain_record(record_count))
    last.finish()
