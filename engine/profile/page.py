"""The HTML page of some profiles. It is one file, with no script."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from engine.gpu import GpuConfig
from engine.loader.source_lines import SourceLine
from engine.profile import text
from engine.profile.counters import COUNTERS
from engine.profile.resources import BOTTLENECKS
from engine.profile.results import InstructionCost, Profile, short_path
from engine.profile.roofline import levels_of, roofline_svg

_MOST_KERNELS, _MOST_INSTRUCTIONS = 20, 1500  # those with the most time are shown
_FOLDED_BEYOND, _SHOWN_OF_FOLDED = 12, 6


class SourceRow(NamedTuple):
    place: SourceLine | None
    text: str
    share: float
    follows_gap: bool
    shown: list[InstructionCost]
    folded: list[InstructionCost]
    left_out: int


def render(
    gpu: GpuConfig, profiles: Sequence[tuple[Profile, str]], totals: Mapping[str, tuple[int, float]]
) -> str:
    """Each profile comes with a remark on its launches. `totals` has calls and microseconds."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "size": _size, "figure": _figure}
    return environment.get_template("page.html.jinja").render(
        gpu=gpu,
        profiles=profiles,
        most_kernels=_MOST_KERNELS,
        totals=totals,
        all_us=sum(totals[profile.key][1] for profile, _ in profiles),
        words=text,
        counters=COUNTERS,
        bottlenecks=BOTTLENECKS,
        levels_of=levels_of,
        roofline_svg=roofline_svg,
        source_rows=_source_rows,
        anchor=_anchor,
    )


def _anchor(profile: Profile, place: SourceLine | None, offset: int) -> str:
    """Empty if the page has no such place."""
    if place is None:
        return f"k{profile.key[:12]}-at{offset}"
    if place.line not in profile.sources.get(place.file, ()):
        return ""
    return f"k{profile.key[:12]}-{list(profile.sources).index(place.file)}-{place.line}"


def _source_rows(profile: Profile) -> dict[str, list[SourceRow]]:
    """By file. Instructions without a line come last."""
    kept = {each.offset for each in _costliest(profile.instructions, _MOST_INSTRUCTIONS)}
    by_place = defaultdict(list)
    for each in profile.instructions:
        by_place[each.place].append(each)

    def row(place: SourceLine | None, source: str, follows_gap: bool) -> SourceRow:
        costs = by_place[place]
        listed = shown = [each for each in costs if each.offset in kept]
        if place and len(listed) > _FOLDED_BEYOND:
            shown = _costliest(listed, _SHOWN_OF_FOLDED)
        folded = listed if shown is not listed else []
        share = sum(each.share for each in costs)
        return SourceRow(place, source, share, follows_gap, shown, folded, len(costs) - len(listed))

    files = {
        short_path(file): [
            row(SourceLine(file, number), source, number - 1 not in lines)
            for number, source in lines.items()
        ]
        for file, lines in profile.sources.items()
    }
    return files | ({"Without a line": [row(None, "", False)]} if by_place[None] else {})


def _costliest(costs: list[InstructionCost], count: int) -> list[InstructionCost]:
    """In the order of the code."""
    return sorted(sorted(costs, key=lambda each: -each.share)[:count], key=lambda each: each.offset)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def _size(count: float) -> str:
    power = min((len(str(int(count))) - 1) // 3, 4)
    return f"{_figure(float(f'{count / 1000**power:.3g}'))} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def _figure(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
