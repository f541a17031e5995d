"""Global atomics. They pass through a channel of L2, and run at the Infinity Cache."""

from typing import Any

from engine.support.native import inlined
from engine.timing.memory.hashing import scramble
from engine.timing.memory.infinity_cache import local_line
from engine.timing.memory.l2 import channel_of
from engine.timing.memory.link import await_answer, send, served
from engine.timing.records import CHANNEL_ATOMICS, Kind


@inlined
def send_atomic(chip: Any, die: Any, sector: int, steps: int, time: float, delay: float) -> None:
    """`steps` is how many of the request's lanes meet on one word."""
    channel = channel_of(chip, sector >> 1)
    die.atomic_free[channel] = served(chip, die.atomic_free[channel], chip.atomic_issue_cycles)
    die.events.atomic_queue_cycles += int(max(die.atomic_free[channel] - time, 0)) * steps
    time, detail = max(time, die.atomic_free[channel]), steps << 1 | sector & 1
    await_answer(die, send(chip, die, Kind.ATOMIC.value, sector >> 1, detail, time, 0), delay, 0)


@inlined
def run_atomic(chip: Any, fabric: Any, channel: Any, line: int, detail: int, time: float) -> float:
    """Those on one sector go one after another."""
    sector, steps = local_line(chip, line) << 1 | detail & 1, detail >> 1
    place = (sector + scramble(sector >> 2)) & (CHANNEL_ATOMICS - 1)
    done = served(chip, channel.atomic_free[place], steps * chip.atomic_line_cycles)
    channel.atomic_free[place] = done
    fabric.events.atomic_requests += steps
    fabric.events.atomic_queue_cycles += int(max(done - time, 0)) * steps
    done = max(time, done)
    fabric.atomics_free = max(int(done), fabric.atomics_free)
    return done
