"""The shapes that most chips have. The model is also compiled with them as constants.

That only saves the host work. A chip that differs in any of them gets the same times from the
general code.
"""

from typing import Any

import numpy as np

from engine.support.native import record_viewer
from engine.timing.records import CHIP


def _lru_cache(sets: int, ways: int) -> dict[str, int]:
    return dict(sets=sets, ways=ways, width=ways, touch=0, victim=0)


_USUAL = dict(
    scalar_cache=_lru_cache(16, 16),
    l1=_lru_cache(4, 64),
    tlb=_lru_cache(1, 32),
    l2=_lru_cache(2048, 16),
    infinity_cache=_lru_cache(1024, 16),
    l2_channels=16,
    memory_channels=128,
    most_dirty_lines=8192,
    die_tlb_entries=32768,
    choose_wave=0,
    on_happening=0,
    skips_barriers=0,
)
usual_chip_at = record_viewer(CHIP, _USUAL)


def is_usual(record: np.void, usual: dict[str, Any] = _USUAL) -> bool:
    return all(
        is_usual(record[name], value) if isinstance(value, dict) else record[name] == value
        for name, value in usual.items()
    )
