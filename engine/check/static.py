"""The checks that need no launch: waits for registers, and wait states, on every path."""

from engine.check.code.hazards import missing_wait_states
from engine.check.code.listing import Listing
from engine.check.code.waits import missing_waits
from engine.check.findings import Finding, merged
from engine.check.wording import Writer
from engine.emulator.reachable import decode_reachable
from engine.errors import ConfigError
from engine.loader import CodeObject, KernelInfo
from engine.loader.targets import runs_on

_ARCHITECTURES = ("gfx942", "gfx950")


def check_code(code: CodeObject, kernel: KernelInfo) -> list[Finding]:
    if not any(runs_on(code.arch, arch) for arch in _ARCHITECTURES):
        raise ConfigError(f"waits are checked for {' and '.join(_ARCHITECTURES)}, not {code.arch}")
    listing = Listing(decode_reachable(code, kernel, 0), kernel, guesses_jumps=False)
    writer = Writer(kernel.name, listing.instructions, code.lines)
    return merged(map(writer.of_suspect, [*missing_waits(listing), *missing_wait_states(listing)]))
