"""wavesweep run."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

import numpy as np

from engine.check.findings import report
from engine.commands.checking import refuse_bad_options, save_if_asked
from engine.commands.profiling import deliver, what_is_wanted
from engine.commands.selection import selected_code, selected_kernels
from engine.commands.values import make_argument
from engine.errors import CheckError, KernelFault, LaunchError
from engine.loader.names import demangle, listed
from engine.profile.counters import COUNTERS
from engine.runtime.buffer import Buffer
from engine.runtime.device import Device
from engine.runtime.ledger import backing
from engine.support.tables import columns

if TYPE_CHECKING:
    from engine.runtime.executor import Run


def execute(options: Namespace) -> None:
    wanted = what_is_wanted(options)
    refuse_bad_options(options, options.check)
    code = selected_code(options)
    kernels = selected_kernels(code, options)
    if len(kernels) != 1:
        raise LaunchError(f"choose a kernel with --kernel; the file has {listed(code.kernels)}")
    name = kernels[0].name

    gpu = Device(
        options.gpu,
        options.fidelity,
        check=options.check,
        accept=options.accept,
        threads=options.threads,
    )
    random = np.random.default_rng(abs(options.seed))
    arguments = [make_argument(text, gpu, random) for text in options.args]
    printed = {position: _buffer_at(position, arguments) for position in options.print}
    saved = {path: _buffer_at(position, arguments) for position, path in options.save}
    for path in saved:
        if path.is_dir() or not path.parent.is_dir():
            raise LaunchError(f"cannot save to {path}: name a file in a folder that exists")

    kernel = gpu.load(code)[name]
    try:
        with gpu.profiling(*wanted) if any(wanted) else nullcontext() as recording:
            run = kernel.launch(options.grid, options.block, arguments, options.lds_bytes)
    except (CheckError, KernelFault):
        save_if_asked(options, gpu.findings)
        raise
    save_if_asked(options, gpu.findings)
    if recording:
        print(deliver(recording, options), end="\n\n")
    print(f"{demangle(name)} on {gpu.config.name}")
    _print_summary(run)
    if options.check:
        print(report(gpu.findings))
    for position, buffer in printed.items():
        print(f"\nargs[{position}] =\n{buffer.numpy()}")
    for path, buffer in saved.items():
        array = buffer.numpy()
        with path.open("wb") as file:
            np.save(file, array)


def _buffer_at(position: int, arguments: Sequence[object]) -> Buffer:
    buffers = {n: value for n, value in enumerate(arguments) if isinstance(value, Buffer)}
    if position not in buffers:
        raise LaunchError(f"argument {position} is not a buffer; the buffers are {list(buffers)}")
    return buffers[position]


def _print_summary(run: Run) -> None:
    rows = []
    if run.time_ms is not None:
        rows.append(_figure("time", run.time_ms, f"ms ({_caveats(run)})"))
    rows.append(_figure("instructions", run.instructions, "wavefront instructions"))
    rows += [_figure(name, value, COUNTERS[name].unit) for name, value in run.counters.items()]
    print(columns(rows, right=[1]))


def _caveats(run: Run) -> str:
    error = f" to within about {run.sampling_error:.1%}" if run.sampling_error else ""
    return f"sampled{error}; " * run.sampled + backing(run.calibrated)


def _figure(name: str, value: float | str, unit: str) -> tuple[str, str, str]:
    if isinstance(value, str):
        return name, value, ""
    return name, f"{value:,.0f}" if value >= 1000 else f"{value:.4g}", unit
