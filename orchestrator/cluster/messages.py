"""What the driver and a worker tell each other, besides points."""

from dataclasses import dataclass, field

from experiments.kit.watch import Report, Signature
from orchestrator.point import Result


@dataclass(frozen=True)
class Briefing:
    code_digest: str
    signatures: dict[str, Signature | None]
    """Of our own files, if the worker runs them in place."""
    compiler: str
    compiler_setting: str | None
    mirror_name: str


@dataclass(slots=True)
class Answer:
    result: Result
    report: Report | None = None
    local_files: dict[str, str] = field(default_factory=dict)
    """The states of files that a point in a mirror read past it."""
    saw_other_code: bool = False
    is_worn: bool = False
    """The actor has leaked so much that it should be replaced."""
