"""The command line of `calibrate`. It imports in stages, so that errors come quickly."""

import argparse
import sys
import textwrap

import engine
from orchestrator.calibrate.recipe import DEFAULT_MAX_POINTS, load_recipe, recipe_names
from orchestrator.commands.sweep import add_config_dir

KEYS = f"""\
keys, which a recipe file may hold too:
  parameters=[a,b]            the GPU parameters to fit, starting from their present values
  bounds.NAME=[LOW,HIGH]      default: near the start, and no more than the chip has
  hold_out=[a,b]              benchmarks to judge but not fit on (default: every fourth)
  max_points={DEFAULT_MAX_POINTS}                of each benchmark, evenly spread; null: all
  trials=N                    the most to run (default: 24, and 4 for each parameter)
  recipe=NAME | FILE.yaml     values for all of these; the command line wins
  gpu=  gpu.NAME=  ground_truth=  grid.NAME=  fidelity=  timeout_s=  budget_s=  workers=
  output_dir=  ray.address=  mlflow.tracking_uri=      as for a sweep

example:
  wavesweep calibrate gpu=mi300x ground_truth=mine.csv parameters=[launch_us,hbm_gbps]
"""


def main(argv: list[str]) -> int:
    lists = {"recipes": recipe_names(), "parameters": engine.GPU_PARAMETERS}
    listed = [
        textwrap.fill(f"{title}: {', '.join(names)}", 96, subsequent_indent="  ")
        for title, names in lists.items()
    ]
    parser = argparse.ArgumentParser(
        prog="wavesweep calibrate",
        description="Fit GPU parameters to measured times, and write a file that gpu= accepts.",
        epilog="\n".join([KEYS, *listed]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    add_config_dir(parser)
    options = parser.parse_intermixed_args(argv)
    recipe = load_recipe(options.overrides, options.config_dirs)

    from orchestrator.calibrate.samples import choose_samples
    from orchestrator.sweep.grid import plan

    grid, truth = plan(recipe.settings)
    for note in truth.notes:
        print(note, file=sys.stderr)
    samples = choose_samples(recipe, grid.points, truth)

    from orchestrator.calibrate.calibration import run_calibration

    return run_calibration(recipe, samples)
