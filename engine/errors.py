"""Everything that the engine raises."""

from collections.abc import Sequence
from typing import Any


class SimulationError(Exception):
    """Base class of every engine error."""


class ConfigError(SimulationError, ValueError):
    """An unknown GPU or fidelity, or a GPU parameter that is misspelt or impossible."""


class GpuFileWarning(UserWarning):
    """A GPU was described for an earlier release, and had to be brought up to date."""


class CompileError(SimulationError):
    """The compiler, assembler or linker refused the source."""


class CodeObjectError(SimulationError):
    """A code object is truncated, corrupt or built for another target."""


class WrongTargetError(CodeObjectError):
    """The code was built for another GPU."""


class UnknownSymbolError(SimulationError, KeyError):
    """A module has no kernel or variable of that name, or has several."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes


class LaunchError(SimulationError, ValueError):
    """The arguments or sizes of a launch do not fit the kernel or the GPU."""


class OutOfMemoryError(SimulationError):
    """An allocation does not fit in the GPU's memory."""


class IncompleteOutputError(SimulationError):
    """A buffer was read after sampling skipped some of the work that writes it."""


class CheckError(SimulationError):
    """A checked launch ran to its end, and has `findings` that are not accepted."""

    def __init__(self, message: str, findings: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


class KernelFault(SimulationError):
    """A running kernel went wrong. Details that do not apply are None."""

    def __init__(
        self,
        message: str,
        kernel: str | None = None,
        workgroup: tuple[int, int, int] | None = None,
        lane: int | None = None,
        address: int | None = None,
        disassembly: str | None = None,
        source_line: tuple[str, int] | None = None,
    ) -> None:
        super().__init__(message)
        self.kernel = kernel
        self.workgroup = workgroup
        self.lane = lane
        self.address = address
        self.disassembly = disassembly
        self.source_line = source_line


class MemoryFault(KernelFault):
    """An access outside every allocation."""


class IllegalInstruction(KernelFault):
    """An instruction that is unknown, unsupported or illegally encoded."""


class Trap(KernelFault):
    """The kernel ran s_trap, as a failed assert or abort() does."""


class Deadlock(KernelFault):
    """No resident wave can ever make progress."""
