"""The checker's options, which several commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.errors import ConfigError

if TYPE_CHECKING:
    from engine.check.findings import Finding


def add_findings_options(command: ArgumentParser) -> None:
    command.add_argument(
        "--accept",
        action="append",
        default=[],
        metavar="KERNEL:KIND",
        help="a known finding that is not to fail the check, as in scale:lds-race",
    )
    command.add_argument("--findings", metavar="FILE", help="save them as .json or .sarif")


def refuse_bad_options(options: Namespace, is_checked: bool) -> None:
    """Before any work is done."""
    from engine.check.files import findings_path
    from engine.check.findings import Acceptances

    if (options.accept or options.findings is not None) and not is_checked:
        raise ConfigError("--accept and --findings need --check")
    Acceptances(options.accept)
    if options.findings is not None:
        findings_path(options.findings)


def save_if_asked(options: Namespace, findings: "Sequence[Finding]") -> None:
    from engine.check.files import save_findings

    if options.findings:
        save_findings(findings, options.findings)
