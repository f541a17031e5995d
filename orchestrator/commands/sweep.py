"""The command line of a sweep. Each stage imports what it needs, so that errors come quickly."""

from __future__ import annotations

import argparse
import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from orchestrator.errors import EXIT_BAD_INPUT, EXIT_INTERRUPTED, EXIT_OK, BadInput

if TYPE_CHECKING:
    from orchestrator.cluster.snapshot import Snapshot
    from orchestrator.config.settings import Settings
    from orchestrator.ground_truth import GroundTruth
    from orchestrator.sweep.grid import Grid
    from orchestrator.sweep.sequel import Sequel

EPILOG = """\
overrides:
  +sweep=NAME | FILE.yaml     a shipped sweep, or your own
  gpu=mi300x | FILE.yaml      the chip; a list of them makes a study
  gpu.clock_mhz=1700          any of its parameters; a list makes it an axis
  designs.big.l2_bytes=8MiB   a design of a study, held against baseline=NAME
  grid.benchmark=[a,b.py]     shipped benchmarks, or your own .py and .yaml files
  grid.num_blocks=[1,32]      an axis, for the benchmarks that have the parameter
  fidelity=auto               full, sampled, functional; auto is full when that is cheap
  check=true accept=[K:KIND]  flag rows with races, missing waits or uninitialised data
  timeout_s=600 budget_s=null limits for one point and for the sweep
  workers=2                   actors (default: all cores)
  ray.address=HOST:PORT       an existing cluster (default: embedded)
  output_dir=DIR              default: a new folder in outputs/; an existing one is resumed
  ground_truth=PATH           default: the shipped measurements of the unchanged GPU
  gate.mean_error=0.1         fail the sweep above this error
  mlflow.tracking_uri=URI     default: $MLFLOW_TRACKING_URI, or one local SQLite store

exit status:
  0 every point has a result    1 a point is missing, or the accuracy gate failed
  2 bad input, nothing was run  130 interrupted

example:
  wavesweep sweep +sweep=smoke gpu.clock_mhz=1700
"""


class Plan(NamedTuple):
    settings: Settings
    grid: Grid
    truth: GroundTruth
    sequel: Sequel
    snapshot: Snapshot


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    overrides = [f"+sweep={options.config_name}"] * bool(options.config_name) + options.overrides
    if not overrides:
        parser.print_help(sys.stderr)
        return EXIT_BAD_INPUT
    jobs = _multirun(overrides, options.config_dirs) if options.multirun else [overrides]
    plans = [make_plan(job, options.config_dirs) for job in jobs]
    status = EXIT_OK
    for plan in plans:
        if options.cfg:
            _print_config(plan.settings, options.package)
        elif options.dry_run:
            _print_points(plan)
        elif status != EXIT_INTERRUPTED:
            status = max(status, run_plan(plan)[0])
    return status


def add_config_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        *("-cd", "--config-dir", "-cp", "--config-path"),
        dest="config_dirs",
        type=_folder,
        action="append",
        default=[],
        metavar="DIR",
        help="also look for sweeps in DIR and DIR/sweep, and for GPUs in DIR/gpu",
    )


def make_plan(
    overrides: Sequence[str], config_dirs: Sequence[Path], sections: dict[str, Any] | None = None
) -> Plan:
    gc.set_threshold(50_000)  # imports and grids make lasting objects, and little garbage
    from orchestrator.config.settings import load_settings
    from orchestrator.sweep.grid import plan
    from orchestrator.tuning import sequel_of

    settings = load_settings(overrides, config_dirs, sections)
    sequel = sequel_of(settings.resolved)
    sequel.check(settings)
    grid, truth = plan(settings)
    for note in truth.notes:
        print(note, file=sys.stderr)
    from orchestrator.sweep.provenance import take_snapshot

    return Plan(settings, grid, truth, sequel, take_snapshot(settings))


def run_plan(plan: Plan) -> tuple[int, Path]:
    """The exit status, and the sweep's folder."""
    from orchestrator.cluster.ray_runtime import check_reachable
    from orchestrator.sweep.driver import drive_sweep

    if plan.settings.ray_address:
        check_reachable(plan.settings.ray_address)
    return drive_sweep(*plan)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="wavesweep sweep",
        description="Simulate a grid of benchmark points and compare it with real hardware.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE")
    add("--dry-run", action="store_true", help="check the sweep and list its points, but run none")
    add_config_dir(parser)
    add("-cn", "--config-name", metavar="NAME", help="the same as +sweep=NAME")
    add("-m", "--multirun", action="store_true", help="with gpu=a,b and the like: a sweep for each")
    add("-c", "--cfg", choices=["job", "all"], help="print the settings, and run nothing")
    add("-p", "--package", metavar="KEY", help="with --cfg: print only this section")
    add("--resolve", action="store_true", help="accepted: --cfg always resolves ${...}")
    return parser


def _folder(text: str) -> Path:
    if not (folder := Path(text).expanduser()).is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {text}")
    return folder


def _multirun(overrides: list[str], config_dirs: list[Path]) -> list[list[str]]:
    """Sweeps that would share an output folder get numbered ones inside it."""
    from orchestrator.config.overrides import multirun_jobs
    from orchestrator.config.settings import load_settings

    jobs = multirun_jobs(overrides)
    folders = [load_settings(job, config_dirs).output_dir for job in jobs]
    for number, (job, folder) in enumerate(zip(jobs, folders, strict=True)):
        if folder and folders.count(folder) > 1:
            job.append(f"output_dir={folder / str(number)}")
    return jobs


def _print_config(settings: Settings, section: str | None) -> None:
    import yaml

    shown = settings.resolved
    for key in section.split(".") if section else ():
        if not isinstance(shown, dict) or key not in shown:
            raise BadInput(f"the settings have no section {section}")
        shown = shown[key]
    print(yaml.safe_dump(shown, sort_keys=False, explicit_start=True), end="")


def _print_points(plan: Plan) -> None:
    from orchestrator.sweep.description import chips_of

    invalid = plan.grid.invalid
    for index, point in enumerate(plan.grid.points):
        print(f"{point}: invalid: {invalid[index]}" if index in invalid else point)
    print(f"{len(plan.grid.points):,} points on {chips_of(plan.settings)}")
