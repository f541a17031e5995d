"""vmcnt and lgkmcnt, as rings of the times at which a wave's accesses complete, in order."""

from typing import Any

from engine.support.native import inlined
from engine.timing.records import LGKM_RING, PENDING, VM_RING


@inlined
def _when_at_most(done: Any, size: int, issued: int, outstanding: int) -> int:
    """0 if no more have been issued. The mask spares the host a branch that it cannot foresee."""
    return done[(issued - outstanding - 1) & (size - 1)] & (outstanding - issued) >> 63


@inlined
def vm_time(wave: Any, outstanding: int) -> int:
    """When vmcnt falls to `outstanding`. It may be PENDING."""
    return _when_at_most(wave.vm_done, VM_RING, wave.vm_issued, outstanding)


@inlined
def lgkm_time(wave: Any, outstanding: int) -> int:
    return _when_at_most(wave.lgkm_done, LGKM_RING, wave.lgkm_issued, outstanding)


@inlined
def wait_time(wave: Any, vm_count: int, lgkm_count: int) -> int:
    return max(vm_time(wave, vm_count), lgkm_time(wave, lgkm_count))


@inlined
def count_vm(wave: Any, done: int) -> int:
    """Returns the access's place in the ring if its time is PENDING, or else -1."""
    place = wave.vm_issued & (VM_RING - 1)
    wave.vm_done[place] = done = max(done, vm_time(wave, 0))
    wave.vm_issued += 1
    return place if done >= PENDING else -1


@inlined
def count_lgkm(wave: Any, done: int) -> int:
    place = wave.lgkm_issued & (LGKM_RING - 1)
    wave.lgkm_done[place] = done = max(done, lgkm_time(wave, 0))
    wave.lgkm_issued += 1
    return place if done >= PENDING else -1


@inlined
def settle(done: Any, size: int, issued: int, place: int, time: int) -> None:
    """Gives a PENDING access its time. The one before it has had its own, or is long gone."""
    before = done[(place - 1) & (size - 1)] if place or issued >= size else 0
    done[place] = max(time, before if before < PENDING else 0)
