"""A profile in words: what the terminal shows, and the page says too."""

import re
import textwrap
from typing import TypeVar

from engine.profile.resources import BOTTLENECKS
from engine.profile.results import Advice, InstructionCost, LineCost, Profile
from engine.support.tables import columns

ACCESS_HEADINGS = ("conflicts", "coalescing", "L1 hits", "L2 hits", "Inf. Cache hits")
NO_ADVICE = "No single cost that was tried is worth 3% of the time."
LIMITERS = {
    "waves": "wave slots",
    "vgprs": "vector registers",
    "sgprs": "scalar registers",
    "lds": "LDS",
    "barriers": "barriers",
}
UNITS = {
    "valu": "vector ALUs",
    "matrix": "matrix cores",
    "salu": "scalar ALUs",
    "lds": "LDS",
    "fabric": "the dies' links to memory",
    "coherence": "snoop filter",
    "dispatch": "dispatchers",
}
_MOST_ROWS, _LEAST_SHARE = 5, 0.01
_WIDTH, _MOST_SOURCE_CHARACTERS = 100, 80
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


Cost = TypeVar("Cost", LineCost, InstructionCost)


def costliest(ranked: list[Cost]) -> list[Cost]:
    """The few that matter. If all are small, the first of them do."""
    few = ranked[:_MOST_ROWS]
    is_flat = bool(few) and isinstance(few[0], LineCost) and few[0].share < _LEAST_SHARE
    return [each for each in few if each.share >= _LEAST_SHARE or is_flat]


def microseconds(milliseconds: float) -> str:
    return f"{milliseconds * 1000:,.2f} us"


def launch_words(profile: Profile) -> str:
    def shape(sizes: tuple[int, ...]) -> str:
        return re.sub("(x1)+$", "", "x".join(map(str, sizes)))

    time = microseconds(profile.kernel_ms) + " (sampled)" * profile.sampled
    return f"{time}, grid {shape(profile.grid)}, block {shape(profile.block)}"


def bottleneck_words(profile: Profile) -> str:
    word = profile.counters["bottleneck"]
    return f"{word}: {BOTTLENECKS[word]}"


def occupancy_words(profile: Profile) -> str:
    waves, limiter = (profile.counters[name] for name in ("occupancy", "occupancy_limiter"))
    return f"{waves:.3g} wave{'s' * (waves != 1)} per SIMD, limited by {LIMITERS[limiter]}"


def gain_words(advice: Advice, profile: Profile) -> str:
    time = microseconds(profile.kernel_ms * (1 - advice.gain))
    return f"At most {advice.gain:.0%} less time, down to {time}."


def access_cells(cost: InstructionCost) -> list[str]:
    """Under ACCESS_HEADINGS."""
    if not (access := cost.access):
        return [""] * len(ACCESS_HEADINGS)
    factor = access.conflict_factor
    conflicts = "" if factor is None else "none" if factor < 1.005 else f"{factor:.3g}x"
    shares = (access.l1_hit_rate, access.l2_hit_rate, access.infinity_cache_hit_rate)
    return [conflicts, *("" if x is None else f"{x:.0%}" for x in (access.coalescing, *shares))]


def describe(profile: Profile, remark: str = "", listing: bool = False) -> str:
    """With `listing`, every instruction follows."""
    facts = [("bottleneck", bottleneck_words(profile)), ("occupancy", occupancy_words(profile))]
    head = [f"{profile.kernel}: {launch_words(profile)}{remark}", columns(facts)]
    head += [_wrapped(note, "  note: ") for note in profile.notes]
    lines = [("share", "stalled", "line", "source")] + [
        (f"{line.share:.0%}", f"{line.stall_share:.0%}", line.where, _clipped(line.text))
        for line in costliest(profile.lines)
    ]
    advice = [
        _wrapped(f"{each.where}: {each.text} {gain_words(each, profile)}", f"  {number}. ")
        for number, each in enumerate(profile.advice, 1)
    ]
    parts = ["\n".join(head), columns(lines, right=[0, 1])]
    if profile.was_tried:
        parts.append("\n".join(advice) or f"  {NO_ADVICE}")
    if costly := costliest(profile.accesses):
        rows = [("share", "line", "access", *ACCESS_HEADINGS)] + [
            (f"{each.share:.0%}", each.where, each.text, *access_cells(each)) for each in costly
        ]
        parts.append(columns(rows, right=[0, *range(3, 8)]))
    if listing:
        parts.append(_listing(profile))
    return _UNPRINTABLE.sub(" ", "\n\n".join(parts))


def _listing(profile: Profile) -> str:
    rows = [("offset", "executions", "stall cycles", "lanes", "line", "instruction")]
    for each in profile.instructions:
        counts = f"{each.executions:,}", f"{each.stall_cycles:,.0f}", f"{each.lanes:.0f}"
        rows.append((f"{each.offset:#x}", *counts, each.where if each.place else "", each.text))
    return columns(rows, right=range(4))


def _clipped(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MOST_SOURCE_CHARACTERS else f"{text[:_MOST_SOURCE_CHARACTERS]}..."


def _wrapped(text: str, start: str) -> str:
    indents = dict(initial_indent=start, subsequent_indent=" " * len(start))
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False, **indents)  # type: ignore[arg-type]
