"""Saving findings as JSON, and as SARIF for editors and code review."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from engine.check.findings import KINDS, Finding, Site
from engine.errors import ConfigError
from engine.loader.names import demangle
from engine.support.files import write_atomically


def findings_path(name: str | os.PathLike[str]) -> Path:
    """Refuses a place that `save_findings` could not use."""
    path = Path(name)
    if path.suffix.lower() not in (".json", ".sarif"):
        raise ConfigError(f"cannot save findings to {path}: the name must end in .json or .sarif")
    if path.is_dir() or not path.parent.is_dir():
        raise ConfigError(f"cannot save findings to {path}: name a file in a folder that exists")
    return path


def save_findings(findings: Iterable[Finding], name: str | os.PathLike[str]) -> None:
    """As SARIF 2.1.0 if the name ends in .sarif or .sarif.json, and otherwise as a JSON list."""
    path = findings_path(name)
    is_sarif = path.name.lower().endswith((".sarif", ".sarif.json"))
    document = _sarif(findings) if is_sarif else [asdict(finding) for finding in findings]
    write_atomically(path, f"{json.dumps(document, indent=2)}\n".encode())


def _sarif(findings: Iterable[Finding]) -> dict[str, Any]:
    driver = {"name": "wavesweep", "rules": [{"id": kind} for kind in KINDS]}
    results = [_result(finding) for finding in findings]
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}


def _result(finding: Finding) -> dict[str, Any]:
    *earlier, last = (_location(site, finding.kernel) for site in finding.sites)
    result = {
        "ruleId": finding.kind,
        "level": "error",
        "message": {"text": f"In {demangle(finding.kernel)}, {finding.problem}. {finding.cure}"},
        "locations": [last],
        "relatedLocations": earlier,
        "suppressions": [{"kind": "external"}] * finding.accepted,
    }
    return result | ({"occurrenceCount": finding.count} if finding.count else {})


def _location(site: Site, kernel: str) -> dict[str, Any]:
    place: dict[str, Any] = {"address": {"relativeAddress": site.offset}}
    if site.file:
        place |= {"artifactLocation": {"uri": _uri(site.file)}, "region": {"startLine": site.line}}
    return {
        "physicalLocation": place,
        "logicalLocations": [{"name": demangle(kernel), "decoratedName": kernel}],
        "message": {"text": f"{site.role}: {site.instruction}"},
    }


def _uri(file: str) -> str:
    """Review tools want the files of a checkout relative to it."""
    path = Path(file).absolute()
    if path.is_relative_to(Path.cwd()):
        return quote(os.fsencode(path.relative_to(Path.cwd())))
    return path.as_uri()
