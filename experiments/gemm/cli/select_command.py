"""The `select` command. The library package is slow to import, so only a run of it does."""

from __future__ import annotations

import argparse
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import engine
from engine.commands.profiling import what_is_wanted
from experiments.gemm.cli import commands
from experiments.gemm.cli.arguments import (
    GPU_OF_ARCH,
    add_device_options,
    add_options,
    add_run_options,
    chosen_gpu,
    given_options,
)
from experiments.gemm.cli.output import show
from experiments.gemm.cli.results import Results
from experiments.gemm.errors import Unsupported
from experiments.gemm.generator import files
from experiments.gemm.generator.solution import STANDARD, STREAM_K_MODES, Solution
from experiments.gemm.problem.definition import Problem
from experiments.gemm.problem.features import Features
from experiments.gemm.run import Protocol, backing
from experiments.kit.errors import InvalidPoint
from experiments.kit.parameter import Parameter

if TYPE_CHECKING:
    from experiments.gemm.library import Entry, Library, Request, Selection

_BYTES = Parameter(0, low=0)
_COUNT = Parameter(1, low=1)
_WISHES = ("wgts", "streamK", "workgroupMappingDim")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--library", type=Path, required=True, metavar="FILE", help="ours, or TensileLite's")
    add("--explain", action="store_true", help="say why each other solution lost")
    add("--validate", action="store_true", help="run the kernel once and check its result")
    add("--benchmark", action="store_true", help="time the kernel")
    add = parser.add_argument_group("demands on the kernel").add_argument
    add("--workspace", type=size, default="128MiB", help="scratch memory (default: %(default)s)")
    add("--bias", action="store_true", help="it must add a bias vector")
    add("--chip_id", type=hexadecimal, help="the GPU's PCI id, such as 75a0")
    add("--cu_count", type=count, help="the GPU's number of CUs")
    add("--wgts", metavar="MxNxK", help="it must have this tile")
    add(
        "--streamK",
        choices=STREAM_K_MODES,
        nargs="?",
        const=STANDARD,
        help="asks for StreamK; None bars it",
    )
    add("--workgroupMappingDim", metavar="X", help="-1 bars a mapping; 0 or 1 asks for one")
    add_device_options(parser)
    add_run_options(parser)
    add_options(parser, Problem, Features, Protocol)


def size(text: str) -> int:
    return _BYTES.parse(text)


def count(text: str) -> int:
    return _COUNT.parse(text)


def hexadecimal(text: str) -> int:
    return int(text, 16)


def run(arguments: argparse.Namespace) -> None:
    library, request = _library_and_request(arguments)
    selection = library.select(request)
    if selection:
        _print_selection(selection, request, library)
    losers = library.explain(request) if arguments.explain or not selection else []
    if arguments.explain:
        for loser in losers:
            show("lost", f"{_label(loser.entry)}\n{'':17}{loser.reason}")
    if selection is None:
        nearest = f"; the nearest lost because {losers[0].reason}" if losers else ""
        raise Unsupported(f"no solution in {arguments.library} on {request.gpu.name}{nearest}")
    _use(selection, request, arguments)


def _library_and_request(arguments: argparse.Namespace) -> tuple[Library, Request]:
    """Unless a GPU is named, the request is for the one that the library was made for."""
    from experiments.gemm.library import read_library

    request = _request(arguments)
    library = read_library(arguments.library, only_for=request)
    if arguments.gpu or arguments.arch:
        return library, request
    if library.tuned_on:
        arguments.gpu = library.tuned_on
        return library, _request(arguments)
    for arch, gpu in GPU_OF_ARCH.items():
        asked = dataclasses.replace(request, gpu=engine.load_gpu(gpu))
        if not library.entries and arch != request.gpu.arch:  # a lazy one left out its parts
            library = read_library(arguments.library, only_for=asked)
        if counts := library.cu_counts(arch):
            only_count = counts.pop() if len(counts) == 1 else None
            return library, dataclasses.replace(asked, cu_count=request.cu_count or only_count)
    return library, request


def _request(arguments: argparse.Namespace) -> Request:
    from experiments.gemm.library import Request

    wished = Solution.from_options({name: getattr(arguments, name) for name in _WISHES})
    options = given_options(arguments)
    return Request(
        Problem.pick(options),
        chosen_gpu(arguments),
        workspace=arguments.workspace,
        bias=arguments.bias,
        chip_id=arguments.chip_id,
        tile=wished.tile if arguments.wgts else None,
        stream_k=wished.is_stream_k if arguments.streamK else None,
        mapped=wished.workgroupMappingDim >= 0 if arguments.workgroupMappingDim else None,
        features=Features.pick(options),
        cu_count=arguments.cu_count,
    )


def _print_selection(selection: Selection, request: Request, library: Library) -> None:
    row = selection.row
    show("selected", _label(selection.entry))
    show("device", f"{request.gpu.arch} with {request.compute_units} CUs")
    if row.size:
        match = "the exact size" if selection.is_exact else "the nearest size that fits"
        show("tuned for", f"{row.label} ({match})")
    if row.gflops:
        source = "as the file records it, not simulated"
        if library.tuned_on:
            gpu = engine.load_gpu(library.tuned_on)
            source = f"simulated; {backing(gpu.name, gpu.calibrated)}"
        show("rate there", f"{row.gflops / 1000:.4g} TFLOP/s ({source})")
    show("workspace", f"{selection.entry.workspace_bytes(request)} bytes")


def _label(entry: Entry) -> str:
    """Our kernels' names are cut short, so their options say more."""
    record = entry.record
    name = entry.kernel.solution.label if entry.kernel else record.name or record.symbol
    return f"solution {record.index}: {name}"


def _use(selection: Selection, request: Request, arguments: argparse.Namespace) -> None:
    kernel = selection.entry.kernel
    if not (arguments.validate or arguments.benchmark):
        if any(what_is_wanted(arguments)):
            raise InvalidPoint("a profile needs a run: add --benchmark")
        if arguments.yaml:
            result = {"exact": selection.is_exact, "record": selection.entry.record.to_dict()}
            files.write_file(arguments.yaml, files.to_yaml(result).encode())
        return
    if kernel is None:
        raise Unsupported("TensileLite's libraries hold no kernels to validate or benchmark")
    commands.print_kernel(kernel.info)
    protocol = Protocol.pick(given_options(arguments)) if arguments.benchmark else None
    results = Results(kernel, request.problem, request.gpu)
    commands.run_kernel(results, arguments, arguments.validate, protocol)
