"""The scalar cache that two CUs share. Its lines are one sector long."""

from typing import Any

from engine.support.native import f64_at, i64_at, inlined, word
from engine.timing.cu.tlb import translate
from engine.timing.memory.hashing import remainder
from engine.timing.memory.l2 import read_l2
from engine.timing.memory.link import after_arrival, served
from engine.timing.memory.tags import look_up, set_at


@inlined
def load_scalar(chip: Any, die: Any, cu: Any, wave: Any, operation: Any, time: int) -> float:
    """Times a trace entry. Returns when it completes, as far as that is known."""
    port = f64_at(cu.scalar_port)
    port[0] = served(chip, port[0], chip.scalar_issue_cycles)
    time = max(time, int(port[0] - chip.scalar_issue_cycles))
    entry, cache, done = wave.cursor, chip.scalar_cache, float(time + chip.scalar_latency_cycles)
    delay = float(chip.scalar_miss_cycles + chip.scalar_latency_cycles)
    wave.cursor += 12
    for sector in range(word(entry, 1), word(entry, 2) + 1):
        die.events.scalar_reads += 1
        index = remainder(sector, cache.sets)
        way, earlier = look_up(cache, set_at(cache, cu.scalar_cache, index), sector, 0)
        cell = cu.scalar_cells + 8 * (index * cache.width + way)
        if earlier == sector:
            die.events.scalar_hits += 1
            arrival = after_arrival(chip, die, i64_at(cell)[0], time - delay, delay, 0)
        else:
            line, half = sector >> 1, 1 << (sector & 1)
            start = translate(chip, die, cu, line, float(time))
            arrival = read_l2(chip, die, operation, line, half, start, delay, cell)
        done = max(done, arrival)
    return done
