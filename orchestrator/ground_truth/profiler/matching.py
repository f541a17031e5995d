"""Pairing two recordings' launches: the same kernel and shape, and the same place among those."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from engine.loader.names import demangle, spellings
from orchestrator.errors import BadInput
from orchestrator.ground_truth.profiler.files import Launch, Shape
from orchestrator.ground_truth.profiler.recording import Recording

_DESCRIPTOR_SUFFIX = re.compile(r"(\s*\[clone \.kd\]|\.kd)$")


@dataclass
class Group:
    """The launches of one kernel with one shape, on each side."""

    kernel: str
    shape: Shape | str | None
    measured: list[Launch] = field(default_factory=list)
    simulated: list[Launch] = field(default_factory=list)

    @property
    def calls(self) -> tuple[int, int]:
        return _calls(self.measured), _calls(self.simulated)

    @cached_property
    def pairs(self) -> list[tuple[Launch, Launch]]:
        """Statistics have no order, so they give one pair of means."""
        if self.shape is None and self.measured and self.simulated:
            calls = min(self.calls)
            return [(_mean(self.measured, calls), _mean(self.simulated, calls))]
        return list(zip(self.measured, self.simulated, strict=False))

    @cached_property
    def totals_ms(self) -> tuple[float, float, int]:
        """Measured and simulated time of the pairs that have both, and their launches."""
        timed = [(a.time_ms, b.time_ms, a.calls) for a, b in self.pairs if a.time_ms and b.time_ms]
        real_ms, sim_ms = (sum(each[side] * each[2] for each in timed) for side in (0, 1))
        return real_ms, sim_ms, sum(calls for _, _, calls in timed)

    @property
    def error(self) -> float | None:
        real_ms, sim_ms, _ = self.totals_ms
        return sim_ms / real_ms - 1 if real_ms else None


def match(measured: Recording, simulated: Recording) -> list[Group]:
    if measured.is_printed != simulated.is_printed:
        raise BadInput(
            "a table of problem sizes can only be held against another. Save what the programs "
            "print under `wavesweep exec`, and name that file."
        )
    sides = {"measured": measured.launches, "simulated": simulated.launches}
    names = _common_names(*({each.kernel: None for each in side} for side in sides.values()))
    shape_of = _common_shape([*measured.launches, *simulated.launches])
    groups: dict[tuple, Group] = {}
    for side, launches in sides.items():
        for launch in launches:
            if (key := (names[launch.kernel], shape_of(launch.shape))) not in groups:
                groups[key] = Group(*key)
            getattr(groups[key], side).append(launch)
    return list(groups.values())


def _common_names(first: Iterable[str], second: Iterable[str]) -> dict[str, str]:
    """A name may be mangled, in full or cut down. Each gets the shorter of the two sides'."""
    sides = [
        {name: spellings(_DESCRIPTOR_SUFFIX.sub("", name)) for name in side}
        for side in (first, second)
    ]
    fullest: dict[str, str] = {}
    keys = {}
    for own, other in (sides, sides[::-1]):
        theirs = {forms[0] for forms in other.values()}
        for name, forms in own.items():
            keys[name] = next((form for form in forms if form in theirs), forms[0])
            if keys[name] == forms[0]:
                fullest.setdefault(forms[0], demangle(_DESCRIPTOR_SUFFIX.sub("", name)))
    return {name: fullest[key] for name, key in keys.items()}


def _common_shape(launches: Sequence[Launch]) -> Callable[[Shape | str | None], Shape | str | None]:
    """As much of a shape as every launch has."""
    shapes = {launch.shape for launch in launches}
    if None in shapes:
        return lambda _: None
    if any(isinstance(shape, Shape) and len(shape.threads) == 1 for shape in shapes):
        return {shape: getattr(shape, "flat", shape) for shape in shapes}.__getitem__
    return lambda shape: shape


def _calls(launches: Iterable[Launch]) -> int:
    return sum(launch.calls for launch in launches)


def _mean(launches: Sequence[Launch], calls: int) -> Launch:
    timed = [each for each in launches if each.time_ms]
    total_ms = sum((each.time_ms or 0) * each.calls for each in timed)
    longest = max(launches, key=lambda each: each.time_ms or 0)
    mean_ms = total_ms / _calls(timed) if timed else None
    return Launch(longest.kernel, None, mean_ms, calls, bottleneck=longest.bottleneck)
