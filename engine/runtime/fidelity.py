"""How closely a device can be simulated."""

from engine.errors import ConfigError
from engine.gpu import GpuConfig
from engine.support.spelling import suggestion

FIDELITIES = ("full", "sampled", "functional")
NEEDS_TIMING = 'a profile needs timing: use fidelity="full" or "sampled"'


def check_fidelity(gpu: GpuConfig, fidelity: str) -> None:
    if fidelity not in FIDELITIES:
        raise ConfigError(f"unknown fidelity {fidelity!r}; {suggestion(fidelity, FIDELITIES)}")
    if fidelity != "functional" and not gpu.timed:
        raise ConfigError(f'{gpu.arch} has no timing model: use fidelity="functional"')
