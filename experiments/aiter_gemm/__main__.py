"""Write the times in aiter's tuning tables as a ground-truth file for sweeps."""

import argparse
import sys
from pathlib import Path

import engine
from engine.support.entry import run_and_exit
from experiments import InvalidPoint
from experiments.aiter_gemm.checkout import installed_folder
from experiments.aiter_gemm.tables import measured_rows, write_ground_truth


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m experiments.aiter_gemm", description=__doc__)
    parser.add_argument(
        "aiter",
        nargs="?",
        help="the folder of a checkout or installation; by default, this Python's",
    )
    parser.add_argument("--gpu", default="mi355x", help="whose rows to take (default: %(default)s)")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the CSV file to write")
    options = parser.parse_args(arguments)
    try:
        rows = measured_rows(options.aiter or installed_folder(), engine.load_gpu(options.gpu))
        write_ground_truth(rows, options.output)
    except (InvalidPoint, engine.ConfigError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"wrote {len(rows)} rows to {options.output}")
    return 0


if __name__ == "__main__":
    run_and_exit(main)
