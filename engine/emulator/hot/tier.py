"""Decides when a kernel has run for long enough to repay compiling its stretches.

Its heat, the instructions that it has run, is kept in the disk cache beside the compiled code.
"""

import os
from collections.abc import Sequence
from functools import cached_property, partial

import msgpack
import numpy as np

from engine.emulator.codegen.function import Routine
from engine.emulator.codegen.jit import jit
from engine.emulator.hot.steps import HOST_INPUTS, Step
from engine.emulator.hot.stretches import Stretches
from engine.errors import ConfigError
from engine.support import disk_cache

_TIER_VARIABLE = "WAVESWEEP_TIER"
# Running this many instructions in stretches saves about the time that compiling them takes.
_HEAT_FOR_A_BATCH, _HEAT_FOR_AN_INSTRUCTION = 6_000_000, 200_000
_WIDE_VECTOR_DWORDS, _WIDE_VECTOR_PATIENCE = 16, 3  # their handlers leave less to save
# A kernel that has come back is likely to come back again. That guess may cost half a second.
_RETURNS_EXPECTED, _MOST_GUESSED_HEAT = 4, 100_000_000
_LEAST_SAVED_HEAT = 500_000
_ROUNDING_BITS = 0xF  # of MODE


def _chosen_tier() -> str:
    choice = os.environ.get(_TIER_VARIABLE) or "auto"
    if choice.lower() not in ("auto", "handlers", "hot"):
        raise ConfigError(f"{_TIER_VARIABLE} must be auto, handlers or hot, not {choice!r}")
    return choice.lower()


class Tier:
    """Puts the addresses of stretches into `records`. The loops come first, then the rest."""

    def __init__(self, steps: Sequence[Step | None], records: np.ndarray, entry: int) -> None:
        self._steps, self._records, self._entry = steps, records, entry
        # If known, a range with all that a wave of active lanes may read before it writes them.
        self.unset_vgprs: Sequence[int] | None = None
        self.starts: list[int] = []  # of the stretches in use
        self._heat = self._saved_heat = self._earlier_heat = 0
        self._has_loops = False
        choice, first = _chosen_tier(), next(filter(None, steps), None)
        self._is_done = choice == "handlers" or first is None or not _suits(first)
        if self._is_done:
            return
        self._name = _digest(steps, entry)
        if choice == "hot":
            self._use_all()
        elif note := _read_note(self._name):
            self._heat, self._has_loops, self.unset_vgprs, starts = msgpack.unpackb(note)
            self._is_done = self.unset_vgprs is not None
            self._saved_heat = self._earlier_heat = self._heat
            self._use(starts)

    @cached_property
    def _stretches(self) -> Stretches:
        return Stretches(self._steps)

    def warm(self, instructions: int, expected: int = 0) -> None:
        """Note work done, and how much more the launch should bring. No wave may be running."""
        self._heat += instructions
        if self._is_done or self._heat < _LEAST_SAVED_HEAT:
            return
        expected += min(_RETURNS_EXPECTED * self._earlier_heat, _MOST_GUESSED_HEAT)
        patience = _WIDE_VECTOR_PATIENCE if jit().vector_dwords >= _WIDE_VECTOR_DWORDS else 1
        looped = self._stretches.looped
        budget = (self._heat + expected) // patience - _HEAT_FOR_A_BATCH
        if budget >= len(self._steps) * _HEAT_FOR_AN_INSTRUCTION:
            self._use_all()
        elif looped and not self._has_loops and budget >= len(looped) * _HEAT_FOR_AN_INSTRUCTION:
            self._use([start for start in self._stretches.by_start if start in looped])
            self._has_loops = True
        elif self._heat < self._saved_heat * 1.25:
            return
        self._saved_heat = self._heat
        note = msgpack.packb([self._heat, self._has_loops, self.unset_vgprs, self.starts])
        _write_note(self._name, note)

    def _use_all(self) -> None:
        self._use(list(self._stretches.by_start))
        self.unset_vgprs, self._is_done = self._stretches.unset_vgprs(self._entry), True

    def _use(self, starts: list[int]) -> None:
        routines = [
            Routine(f"stretch{n} {self._name}", "i32", ("ptr", "ptr"), partial(self._write, n))
            for n in starts
        ]
        addresses = jit().resolve(routines)
        self._records["handler"][starts] = [addresses[routine] for routine in routines]
        self.starts = starts

    def _write(self, start: int) -> None:
        self._stretches.write(start)


def _read_note(name: str) -> bytes | None:
    return disk_cache.read(*jit().folder, name)


def _write_note(name: str, note: bytes) -> None:
    disk_cache.write(note, *jit().folder, name)


def _suits(step: Step) -> bool:
    """A kernel without its values has too little arithmetic left."""
    setting = step.form.setting
    is_unusual = setting.indexes_vgprs or setting.skips_vectors
    return not (is_unusual or setting.unusual_mode & _ROUNDING_BITS or setting.skips_values)


def _digest(steps: Sequence[Step | None], entry: int) -> str:
    """Of all that the stretches depend on."""
    numbers: dict[str, int] = {}
    rows: list[object] = [entry]
    for step in steps:
        if step:
            slots = step.slots
            if step.form.inputs and not set(step.form.inputs).isdisjoint(HOST_INPUTS):
                slots = [
                    step.slot(name) or 0 for name in step.form.slot_names if name not in HOST_INPUTS
                ]
            rows += numbers.setdefault(step.handler.key, len(numbers)), slots
        else:
            rows.append(None)
    return disk_cache.digest(*numbers, msgpack.packb(rows))
