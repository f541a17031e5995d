"""What the checker reports, and how a known finding is accepted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from engine.errors import ConfigError, UnknownSymbolError
from engine.support.spelling import suggestion

_MOST_SHOWN = 10


class Kind(IntEnum):
    LDS_RACE = 1
    GLOBAL_RACE = 2
    MISSING_RELEASE = 3
    MISSING_ACQUIRE = 4
    MISSING_WAIT = 5
    MISSING_WAIT_STATES = 6
    UNINITIALISED = 7
    LDS_OUT_OF_RANGE = 8
    DIVERGENT_BARRIER = 9

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


KINDS = tuple(kind.label for kind in Kind)


@dataclass(frozen=True)
class Site:
    """One of a finding's instructions. Details that are not known are None."""

    role: str  # what it does in this finding
    offset: int  # in the code object's image, as `wavesweep disasm` shows it
    instruction: str
    file: str | None = None
    line: int | None = None
    workgroup: tuple[int, int, int] | None = None
    wave: int | None = None
    lane: int | None = None

    def __str__(self) -> str:
        who = {"workgroup": self.workgroup, "wave": self.wave, "lane": self.lane}
        actor = ", ".join(f"{name} {value}" for name, value in who.items() if value is not None)
        place = f" at {self.file}:{self.line}" * bool(self.file) + f" by {actor}" * bool(actor)
        return f"  {self.role}{place}\n    {self.offset:#06x}  {self.instruction}"


@dataclass(frozen=True)
class Finding:
    """`sites` are in the order in which they ran, and tell of the first occurrence."""

    kind: str  # one of KINDS
    kernel: str  # its symbol
    problem: str
    cure: str
    sites: tuple[Site, ...]
    count: int | None = None  # executions by a wave; None if the code was not run
    accepted: bool = False

    def __str__(self) -> str:
        from engine.loader.names import demangle  # a sweep's settings should not wait for it

        times = f" ({self.count:,} times)" if (self.count or 0) > 1 else ""
        heading = f"{self.kind} in {demangle(self.kernel)}{times}: {self.problem}"
        return "\n".join([heading, *map(str, self.sites), f"  {self.cure}"])


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Repeats of one pair of instructions become one finding."""
    firsts: dict[object, Finding] = {}
    for finding in findings:
        places = frozenset((site.offset, site.instruction) for site in finding.sites)
        key = (finding.kind, finding.kernel, places)
        if first := firsts.get(key):
            finding = replace(first, count=(first.count or 0) + (finding.count or 0) or None)
        firsts[key] = finding
    return list(firsts.values())


def unaccepted(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if not finding.accepted]


def report(findings: Sequence[Finding]) -> str:
    """The findings that are not accepted, and a line that counts them all."""
    new = unaccepted(findings)
    # An unrolled loop gives many findings on the same lines, which should not crowd out others.
    by_lines: dict[object, Finding] = {}
    for finding in new:
        lines = frozenset((site.file, site.line or -site.offset) for site in finding.sites)
        by_lines.setdefault((finding.kind, finding.kernel, lines), finding)
    shown = list(by_lines.values())[:_MOST_SHOWN]
    tally = f"the checker has {len(new) or 'no'} finding{'s' * (len(new) != 1)}"
    if len(shown) < len(new):
        tally += f", of which {len(shown)} {'is' if len(shown) == 1 else 'are'} shown"
    if len(new) < len(findings):
        tally += f" (and {len(findings) - len(new)} accepted)"
    return "\n\n".join([tally, *map(str, shown)])


class Acceptances:
    """Each is KERNEL:KIND. A kernel is named as in `module[...]`, or is * for all."""

    def __init__(self, texts: str | Iterable[str] = ()) -> None:
        self._pairs = [_parse(text) for text in ([texts] if isinstance(texts, str) else texts)]

    def applied(self, findings: Iterable[Finding]) -> list[Finding]:
        return [replace(finding, accepted=self._accepts(finding)) for finding in findings]

    def _accepts(self, finding: Finding) -> bool:
        return any(
            kind == finding.kind and _is_name_of(finding.kernel, name) for name, kind in self._pairs
        )


def _parse(text: object) -> tuple[str, str]:
    kernel, _, kind = (part.strip() for part in str(text).rpartition(":"))
    if not kernel:
        raise ConfigError(f"accept takes KERNEL:KIND, as in scale:lds-race, not {text!r}")
    if kind not in KINDS:
        raise ConfigError(f"cannot accept {text!r}: no such kind; {suggestion(kind, KINDS)}")
    return kernel, kind


def _is_name_of(symbol: str, name: str) -> bool:
    from engine.loader.names import find_symbol

    try:
        return name == "*" or bool(find_symbol(name, [symbol], "kernel"))
    except UnknownSymbolError:
        return False
