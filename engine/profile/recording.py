"""The profiles and the timeline of a stretch of work."""

import math
import os
import threading
from collections import Counter
from pathlib import Path

from engine.errors import ConfigError
from engine.gpu import GpuConfig
from engine.profile.results import Profile
from engine.profile.text import describe, microseconds
from engine.profile.timeline import Span, write_trace
from engine.support.files import replacing

MOST_SPANS, MOST_LIVES = 100_000, 200_000
_MOST_KERNELS_DESCRIBED = 5


class Recording:
    """Any thread may add to it. Without `timeline` it keeps only each kernel's totals."""

    def __init__(self, gpu: GpuConfig, timeline: bool = True) -> None:
        self.gpu = gpu
        self.calls: Counter[str] = Counter()  # this and the next go by a profile's key
        self.total_us: dict[str, float] = {}
        self._profiles: dict[str, Profile] = {}
        self._spans: list[Span] | None = [] if timeline else None
        self._lives = self._left_out = 0
        self._lock = threading.Lock()

    def add(self, item: Profile | Span) -> None:
        with self._lock:
            if isinstance(item, Span):
                self._add_span(item)
            elif item.key not in self._profiles or 2 * _size(item) > _size(
                self._profiles[item.key]
            ):
                self._profiles[item.key] = item

    @property
    def profiles(self) -> list[Profile]:
        """One for each kernel, the one with the most time first."""
        with self._lock:
            return sorted(self._profiles.values(), key=lambda each: -self.total_us[each.key])

    def calls_words(self, profile: Profile) -> str:
        """Empty if the kernel was launched once."""
        calls = self.calls[profile.key]
        mean = microseconds(self.total_us[profile.key] / calls / 1000)
        return f"; launch {profile.launch} of {calls:,}, whose mean is {mean}" * (calls > 1)

    def text(self, listing: bool = False) -> str:
        """The kernels with the most time. With `listing`, all, and each of their instructions."""
        profiles = self.profiles
        shown = profiles if listing else profiles[:_MOST_KERNELS_DESCRIBED]
        parts = [describe(each, self.calls_words(each), listing) for each in shown]
        if len(profiles) > len(shown):
            parts.append(f"and {len(profiles) - len(shown)} more, which the HTML page has")
        return "\n\n".join(parts) or "no kernel was profiled"

    def __str__(self) -> str:
        return self.text()

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """One page that works offline."""
        from engine.profile.page import render

        totals = {key: (self.calls[key], self.total_us[key]) for key in self.calls}
        page = render(self.gpu, [(each, self.calls_words(each)) for each in self.profiles], totals)
        with replacing(output_path(path)) as file:
            file.write_text(page, encoding="utf-8", errors="replace")

    def save_timeline(self, path: str | os.PathLike[str]) -> None:
        if self._spans is None:
            raise ConfigError("the recording was made without a timeline")
        about = {"gpu": self.gpu.name, "calibrated": self.gpu.calibrated}
        about["later_kernels_and_copies_left_out"] = self._left_out
        with replacing(output_path(path)) as place, place.open("w", encoding="utf-8") as file:
            write_trace(file, self._spans, about)

    @property
    def timeline_note(self) -> str:
        """Empty unless kernels or copies are missing from it."""
        return f"it lacks the last {self._left_out:,} kernels and copies" * bool(self._left_out)

    def _add_span(self, span: Span) -> None:
        if span.key:
            self.calls[span.key] += 1
            self.total_us[span.key] = self.total_us.get(span.key, 0.0) + span.duration_us
        if self._spans is None:
            return
        if len(self._spans) >= MOST_SPANS:
            self._left_out += 1
            return
        lives = 0 if span.lives is None else len(span.lives)
        if self._lives + lives > MOST_LIVES:  # each of several programs may fill it
            span, lives = span.without_lives(), 0
        self._lives += lives
        self._spans.append(span)


def output_path(path: str | os.PathLike[str]) -> Path:
    place = Path(path).expanduser()
    if place.is_dir() or not place.parent.is_dir():
        raise ConfigError(f"cannot save to {path}: name a file in a folder that exists")
    if place.exists() and not place.is_file():
        raise ConfigError(f"cannot save to {path}: it is not an ordinary file")
    return place.resolve()


def _size(profile: Profile) -> int:
    return math.prod(profile.grid) * math.prod(profile.block)
