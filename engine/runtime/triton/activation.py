"""The two ways in: a call in the script, or `wavesweep exec`."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from engine.errors import ConfigError
from engine.gpu import GpuConfig, load_gpu
from engine.runtime.fidelity import check_fidelity
from engine.runtime.settings import Settings
from engine.runtime.triton.imports import when_imported
from engine.runtime.triton.link import SOCKET_VARIABLE, Link
from engine.runtime.triton.simulation import Simulation

if TYPE_CHECKING:
    from engine.runtime.device import Device


def use_for_triton(
    gpu: str | os.PathLike[str] | GpuConfig = "mi300x",
    fidelity: str = "full",
    check: bool = False,
    accept: str | Sequence[str] = (),
    threads: int | None = None,
) -> Device:
    """From now on, Triton's kernels and torch.compile's run on the Device that this returns.

    Under `wavesweep exec`, that command's GPU, fidelity, checking and threads stand.
    """
    accepted = (accept,) if isinstance(accept, str) else tuple(accept)
    settings = Settings(load_gpu(gpu), fidelity, check=check, accept=accepted, threads=threads)
    check_fidelity(settings.gpu, fidelity)
    if missing := [name for name in ("torch", "triton") if not importlib.util.find_spec(name)]:
        raise ConfigError(f"{missing[0]} is missing: install wavesweep with its `triton` extra")
    previous = getattr(Simulation, "active", None)
    if previous and previous.link:
        given = previous.settings
        if (given.gpu, given.fidelity) != (settings.gpu, fidelity):
            previous.warn(
                f"the program asked for {settings.gpu.name} in {fidelity} fidelity, "
                f"and got exec's {given.gpu.name} in {given.fidelity} fidelity"
            )
        if check and not given.check:
            previous.warn("the program asked for the checker, which under exec needs --check")
        return previous.device
    simulation = Simulation(settings)
    device = simulation.device
    Simulation.active = simulation
    if previous:
        _forget_previous_gpu()
    else:
        _install()
    return device


def attach_to_exec() -> None:
    if not hasattr(Simulation, "active"):
        link = Link(os.environ[SOCKET_VARIABLE])
        Simulation.active = Simulation(link.settings, link)
        _install()


def _part(name: str) -> Any:
    """These import torch or triton."""
    return importlib.import_module(f"engine.runtime.triton.{name}")


def _install() -> None:
    when_imported("torch", _install_in_torch)
    when_imported("triton", lambda: _part("driver").install())


def _install_in_torch() -> None:
    for name in ("tensors", "cuda", "placement", "precision"):
        _part(name).install()
    when_imported("torch._dynamo", lambda: _part("compiler").install_in_dynamo())
    when_imported("torch._inductor.compile_fx", lambda: _part("compiler").install_in_inductor())


def _forget_previous_gpu() -> None:
    if "triton" in sys.modules:
        _part("driver").forget_tuning()
    if "torch._inductor.compile_fx" in sys.modules:
        _part("compiler").forget_compiled_code()
