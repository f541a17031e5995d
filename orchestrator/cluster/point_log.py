"""The file that holds what a running point prints. Like the actor, this travels by value."""

import os

TAIL_BYTES = 16 * 2**10


def take_log(path: str) -> str:
    """Returns the end of the file, and removes it."""
    with open(path, "rb") as log:
        os.unlink(path)
        log.seek(max(os.fstat(log.fileno()).st_size - TAIL_BYTES, 0))
        return log.read().decode(errors="replace")
