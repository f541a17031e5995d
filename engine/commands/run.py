"""python -m engine run."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from engine.buffer import Buffer
from engine.commands.selection import selected_code, selected_kernels
from engine.commands.values import make_argument
from engine.device import Device
from engine.errors import ConfigError, LaunchError
from engine.loader.names import demangle, listed
from engine.timing.counters import COUNTERS

if TYPE_CHECKING:
    from engine.stream import Run


def execute(options: Namespace) -> None:
    if options.profile and options.fidelity == "functional":
        raise ConfigError("--profile needs timing: use --fidelity full or sampled")
    code = selected_code(options)
    kernels = selected_kernels(code, options)
    if len(kernels) != 1:
        raise LaunchError(f"choose a kernel with --kernel; the file has {listed(code.kernels)}")
    name = kernels[0].name

    gpu = Device(options.gpu, options.fidelity)
    random = np.random.default_rng(abs(options.seed))
    arguments = [make_argument(text, gpu, random) for text in options.args]
    printed = {position: _buffer_at(position, arguments) for position in options.print}
    saved = {path: _buffer_at(position, arguments) for position, path in options.save}
    for path in saved:
        if path.is_dir() or not path.parent.is_dir():
            raise LaunchError(f"cannot save to {path}: name a file in a folder that exists")

    run = gpu.load(code)[name].launch(options.grid, options.block, arguments, options.lds_bytes)
    print(f"{demangle(name)} on {gpu.config.name}")
    _print_summary(run)
    if options.profile:
        _print_profile(run)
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
    if run.time_ms is not None:
        _print_figure("time", run.time_ms, "ms (sampled)" if run.sampled else "ms")
    _print_figure("instructions", run.instructions, "wavefront instructions")
    for name, value in run.counters.items():
        _print_figure(name, value, "" if isinstance(value, str) else COUNTERS[name].unit)


def _print_figure(name: str, value: float | str, unit: str) -> None:
    if not isinstance(value, str):
        value = f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    print(f"  {name:<30}{value:>16} {unit}".rstrip())


def _print_profile(run: Run) -> None:
    print(f"\n{'offset':>8}{'executions':>14}{'stall cycles':>16}  instruction")
    for row in run.profile():
        print(f"{row.offset:#8x}{row.executions:>14,}{row.stall_cycles:>16,}  {row.text}")
