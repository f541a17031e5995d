"""Room round a program's allocations, for overruns that do no harm on hardware."""

from engine.emulator.memory import DeviceMemory
from engine.errors import MemoryFault, SimulationError


def padding_advice(error: SimulationError, memory: DeviceMemory, padding: int) -> str:
    """Hardware faults only on a page that is not mapped, so it lets many overruns pass."""
    if not isinstance(error, MemoryFault) or error.address is None:
        return ""
    nearest = memory.nearest(error.address)
    if nearest is None or memory.freed_at(error.address):
        return ""
    beyond = max(nearest.address - error.address, error.address - nearest.address - nearest.size)
    if beyond >= 1 << 30:
        return ""
    mib = 2 << ((beyond + padding) >> 20).bit_length()
    return (
        "\nIf the program gets away with this on hardware, "
        f"`wavesweep exec --pad {mib}M` leaves room round each allocation."
    )
