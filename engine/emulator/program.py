"""A kernel on one device: its own copy of the records, in which stretches can replace handlers."""

from engine.emulator.handlers.form import RECORD
from engine.emulator.handlers.registry import RUN_TIME_REFUSALS
from engine.emulator.hot.tier import Tier
from engine.emulator.translation import translate
from engine.loader import CodeObject, KernelInfo
from engine.support.host_memory import aligned_zeros


class Program:
    def __init__(
        self, code: CodeObject, kernel: KernelInfo, base_address: int, skips_values: bool = False
    ) -> None:
        self.translation = shared = translate(code, kernel, base_address, skips_values)
        self.instructions, self.start = shared.instructions, shared.start
        both = aligned_zeros(2 * len(shared.records), RECORD).reshape(2, -1)
        both[:] = shared.records
        self.records, self.plain_records = both  # the plain ones keep their handlers
        self.tier = Tier(shared.steps, self.records, shared.start)

    @property
    def code_address(self) -> int:
        return int(self.translation.links.table[0])

    def index_of(self, image_offset: int) -> int:
        return self.translation.links.indexes[image_offset]

    def explain(self, index: int) -> str:
        """Why the instruction at `index` stopped with ILLEGAL."""
        reason = self.translation.reasons.get(index)
        return reason or RUN_TIME_REFUSALS[self.instructions[index].name]
