"""The command line of a sweep. Each stage imports what it needs, so that errors come quickly."""

import argparse
import sys
from pathlib import Path

from orchestrator.errors import EXIT_BAD_INPUT, EXIT_OK

EPILOG = """\
overrides:
  +sweep=NAME | FILE.yaml     a shipped sweep, or your own
  gpu=mi300x | FILE.yaml      the chip
  gpu.clock_mhz=1700          any of its parameters; a list makes it an axis
  grid.benchmark=[a,b.py]     shipped benchmarks, or your own files
  grid.num_blocks=[1,32]      an axis, for the benchmarks that have the parameter
  fidelity=auto               full, sampled, functional; auto is full when that is cheap
  timeout_s=600 budget_s=null limits for one point and for the sweep
  workers=2                   actors (default: all cores)
  ray.address=HOST:PORT       an existing cluster (default: embedded)
  output_dir=DIR              default: a new folder in outputs/; an existing one is resumed
  ground_truth=PATH           default: the shipped measurements of the GPU
  gate.mean_error=0.1         fail the sweep above this error
  mlflow.tracking_uri=URI     default: one local SQLite store for all sweeps

commands (each has --help):
  list [NAME]                 sweeps, benchmarks and GPUs, or the parameters of one
  report DIR                  rebuild the report of stored results
  compare DIR DIR             what changed between two sweeps
  calibrate ...               fit GPU parameters to measurements
  ui                          browse the sweeps in MLflow

exit status:
  0 every point has a result    1 a point is missing, or the accuracy gate failed
  2 bad input, nothing was run  130 interrupted

example:
  python -m orchestrator +sweep=smoke gpu.clock_mhz=1700
"""


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m orchestrator",
        description="Simulate a grid of benchmark points and compare it with real hardware.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument(
        "-cd", "--config-dir", type=Path, metavar="DIR", help="also look here for +sweep=NAME"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="check the sweep and list its points, but run none"
    )
    options = parser.parse_intermixed_args(arguments)
    if not options.overrides:
        parser.print_help(sys.stderr)
        return EXIT_BAD_INPUT
    config_dirs = [options.config_dir] if options.config_dir else []
    return _run(options.overrides, config_dirs, options.dry_run)


def _run(overrides: list[str], config_dirs: list[Path], dry_run: bool) -> int:
    from orchestrator.config import load_settings
    from orchestrator.grid import plan

    settings = load_settings(overrides, config_dirs)
    grid, truth = plan(settings)
    for note in truth.notes:
        print(note, file=sys.stderr)
    if dry_run:
        for index, point in enumerate(grid.points):
            print(f"{point}: invalid: {grid.invalid[index]}" if index in grid.invalid else point)
        print(f"{len(grid.points):,} points on {settings.gpu.name}")
        return EXIT_OK

    from orchestrator.ray_runtime import check_reachable
    from orchestrator.sweep import run_sweep

    if settings.ray_address:
        check_reachable(settings.ray_address)
    return run_sweep(settings, grid, truth)
