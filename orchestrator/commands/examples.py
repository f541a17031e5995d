"""The `examples` command: a copy of the shipped examples to run and edit."""

import argparse
import shutil
from pathlib import Path

from experiments.catalogue import EXAMPLES
from orchestrator.errors import EXIT_OK, BadInput


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("wavesweep examples", description="Copy the examples.")
    parser.add_argument(
        "folder", nargs="?", type=Path, default=Path("examples"), help="default: examples"
    )
    folder = parser.parse_args(arguments).folder
    try:
        shutil.copytree(EXAMPLES, folder, ignore=shutil.ignore_patterns("__pycache__"))
    except OSError as error:
        raise BadInput(f"cannot copy the examples to {folder}: {error.strerror or error}") from None
    print(*sorted(file for file in folder.rglob("*") if file.is_file()), sep="\n")
    return EXIT_OK
