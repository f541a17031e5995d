"""The `list` command: what there is to sweep."""

import argparse
from collections.abc import Iterable, Sequence

import engine
import experiments
from engine.support.settings_file import SUFFIXES, read_settings
from engine.support.tables import columns
from experiments.catalogue import benchmark_file
from orchestrator.config.sweep_file import describe_sweep, shipped_sweeps
from orchestrator.errors import EXIT_OK, BadInput


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="wavesweep list", description="List the sweeps, benchmarks and GPUs."
    )
    parser.add_argument("name", nargs="?", help="a benchmark or GPU, to list its parameters")
    name = parser.parse_args(arguments).name
    try:
        if name is None:
            _list_everything()
        elif name in engine.gpu_names() or _is_a_gpu_file(name):
            _list_gpu(engine.load_gpu(name))
        else:
            _list_benchmark(experiments.find_benchmark(name))
    except (engine.ConfigError, experiments.BenchmarkError) as error:
        raise BadInput(str(error)) from error
    return EXIT_OK


def _is_a_gpu_file(name: str) -> bool:
    is_yaml = name.lower().endswith(SUFFIXES)
    return is_yaml and "run" not in read_settings(benchmark_file(name), "file")


def _list_everything() -> None:
    sweeps = [(name, describe_sweep(path)) for name, path in shipped_sweeps().items()]
    _print_table("Sweeps (+sweep=NAME)", sweeps)
    benchmarks = map(experiments.find_benchmark, experiments.benchmark_names())
    _print_table(
        "Benchmarks (grid.benchmark=NAME) and their parameters (grid.NAME=[...])",
        [(benchmark.name, ", ".join(benchmark.parameters)) for benchmark in benchmarks],
    )
    _print_table("GPUs (gpu=NAME)", map(_summarise, map(engine.load_gpu, engine.gpu_names())))
    print("`list NAME` explains the parameters of a benchmark or a GPU.")


def _summarise(gpu: engine.GpuConfig) -> tuple[str, ...]:
    timing = "calibrated" if gpu.calibrated else "uncalibrated" if gpu.timed else "functional only"
    return gpu.name, gpu.arch, f"{gpu.compute_units} CUs", f"{gpu.clock_mhz:g} MHz", timing


def _list_gpu(gpu: engine.GpuConfig) -> None:
    rows = [
        (f"gpu.{name}", f"{getattr(gpu, name)} {parameter.unit}", parameter.meaning)
        for name, parameter in engine.GPU_PARAMETERS.items()
    ]
    rows += [
        (f"gpu.{name}", getattr(gpu, name), f"{each.meaning}: {', '.join(each.shipped)} or FILE.py")
        for name, each in engine.GPU_POLICIES.items()
    ]
    _print_table(", ".join(_summarise(gpu)), rows)


def _list_benchmark(benchmark: experiments.Benchmark) -> None:
    rows = [("parameter", "default", "allowed", "meaning")]
    for name, parameter in benchmark.parameters.items():
        default = "derived" if parameter.derive else str(parameter.default)
        limits = {"from": parameter.low, "to": parameter.high}
        bounds = " ".join(f"{word} {limit}" for word, limit in limits.items() if limit is not None)
        allowed = ", ".join(map(str, parameter.choices)) or bounds
        rows.append((f"grid.{name}", default, allowed, parameter.meaning))
    _print_table(f"{benchmark.name}: {benchmark.description}", rows)


def _print_table(title: str, rows: Iterable[Sequence[str]]) -> None:
    print(f"{title}\n{columns(rows)}\n")
