"""A device's checker. Every fidelity checks the same functional run, so all find the same."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext

from engine.check.findings import Acceptances, Finding, merged, report, unaccepted
from engine.check.run.inspector import Inspector
from engine.emulator.launch import Launch
from engine.errors import CheckError, KernelFault
from engine.runtime.executor import Executor, Run
from engine.runtime.services import Services


class Checker:
    def __init__(self, executor: Executor, services: Services, acceptances: Acceptances) -> None:
        self.findings: list[Finding] = []
        self.listener: Callable[[list[Finding]], None] | None = (
            None  # takes the place of CheckError
        )
        self._executor, self._services, self._acceptances = executor, services, acceptances
        self._inspector = Inspector()
        self.initialised = self._inspector.initialised
        executor.completes_outputs = True  # a later launch may be steered by them

    def launch(self, launch: Launch) -> Run:
        """A launch that is to be timed is undone, and runs again."""
        executor, services, inspector = self._executor, self._services, self._inspector
        try:
            with services.rehearsal() if executor.keeps_time else nullcontext():
                count = inspector.run(launch, services.mailboxes())
                if executor.keeps_time:
                    inspector.undo(launch)
        except KernelFault as fault:
            found = self._collect(inspector.findings(launch))
            if not self.listener and unaccepted(found):
                fault.args = (f"{fault}\n\nBefore that, {report(found)}",)
            raise
        found = self._collect(inspector.findings(launch))
        run = executor.launch(launch) if executor.keeps_time else executor.count(count)
        if not self.listener and unaccepted(found):
            raise CheckError(report(found), unaccepted(found))
        return run

    def _collect(self, findings: Iterable[Finding]) -> list[Finding]:
        if found := self._acceptances.applied(findings):
            self.findings = merged([*self.findings, *found])
            if self.listener:
                self.listener(found)
        return found
