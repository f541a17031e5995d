"""The lines that the client prints."""

import sys


def show(label: str, value: object) -> None:
    print(f"{label + ':':<17}{value}")


def note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)
