"""One channel of HBM. Each of its banks has one row open, and opening another costs bandwidth.

`hbm_gbps` is the rate of a stream, which opens each row once and loses what refresh costs.
"""

from typing import Any

from engine.gpu import LINE_SHIFT
from engine.support.native import inlined
from engine.timing.memory.hashing import quotient, spread

_GOLDEN_RATIO = 1.618034  # spreads the phases of any run of channels evenly


@inlined
def use_hbm(chip: Any, fabric: Any, channel: Any, local: int, size: int) -> float:
    """The cycles that the access takes of the channel."""
    fabric.events.hbm_traffic_bytes += size
    row = quotient(local << LINE_SHIFT, chip.hbm_row_bytes)
    bank = spread(row, chip.hbm_banks)
    if channel.open_rows[bank] != row:
        channel.open_rows[bank] = row
        size += chip.hbm_row_miss_bytes
    size = int(size * chip.hbm_data_share)
    fabric.events.hbm_busy_bytes += size
    return size * chip.hbm_pace


@inlined
def crowding_cycles(chip: Any, free: float) -> float:
    """What a load waits beyond its turn, by how much of the quantum its channel has given away.

    Real latency grows well before a channel is saturated, from refresh, bank conflicts and bursts
    of writes, all of which the queue smooths away.
    """
    return min(max(free - chip.quantum_start, 0.0) / chip.quantum, 1.0) * chip.hbm_crowding_cycles


@inlined
def after_refresh(chip: Any, channel: int, time: float) -> float:
    """When a read can start. Channels take turns, so a wave that awaits many lines meets one."""
    if not chip.hbm_refresh_cycles:
        return time
    turns = time / chip.hbm_refresh_interval_cycles + channel * _GOLDEN_RATIO
    elapsed = (turns - int(turns)) * chip.hbm_refresh_interval_cycles
    return time + max(chip.hbm_refresh_cycles - elapsed, 0)
