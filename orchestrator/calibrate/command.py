"""The command line of `calibrate`. It imports in stages, so that errors come quickly."""

import argparse
import sys
import textwrap

import engine
from orchestrator.calibrate.recipe import DEFAULT_MAX_POINTS, load_recipe, recipe_names

KEYS = f"""\
keys, which a recipe file may hold too:
  parameters=[a,b]            the GPU parameters to fit, starting from their present values
  bounds.NAME=[LOW,HIGH]      narrower bounds than the physical ones
  hold_out=[a,b]              benchmarks to judge but not fit on (default: every fourth)
  max_points={DEFAULT_MAX_POINTS}                of each benchmark, evenly spread; null: all
  trials=N                    the most to run (default: 24, and 4 for each parameter)
  recipe=NAME | FILE.yaml     values for all of these; the command line wins
  gpu=  gpu.NAME=  ground_truth=  grid.NAME=  fidelity=  timeout_s=  budget_s=  workers=
  output_dir=  ray.address=  mlflow.tracking_uri=      as for a sweep

example:
  python -m orchestrator calibrate gpu=mi300x ground_truth=mine.csv parameters=[launch_us,hbm_gbps]
"""


def main(argv: list[str]) -> int:
    lists = {"recipes": recipe_names(), "parameters": engine.GPU_PARAMETERS}
    listed = [
        textwrap.fill(f"{title}: {', '.join(names)}", 96, subsequent_indent="  ")
        for title, names in lists.items()
    ]
    parser = argparse.ArgumentParser(
        prog="python -m orchestrator calibrate",
        description="Fit GPU parameters to measured times, and write a file that gpu= accepts.",
        epilog="\n".join([KEYS, *listed]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    recipe = load_recipe(parser.parse_args(argv).overrides)

    from orchestrator.calibrate.samples import choose_samples
    from orchestrator.grid import plan

    grid, truth = plan(recipe.settings)
    for note in truth.notes:
        print(note, file=sys.stderr)
    samples = choose_samples(recipe, grid.points, truth)

    from orchestrator.calibrate.calibration import run_calibration

    return run_calibration(recipe, samples)
