"""Running a script so that nothing of it outlives it, even if this process is killed."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from io import BufferedReader
from pathlib import Path

from experiments.kit.errors import CommandError

MAX_OUTPUT_BYTES = 64 * 2**20
_DRAIN_S = 5


def leave_janitor(script: str, *arguments: str) -> tuple[int, int]:
    """Starts a process that runs the script once a descriptor is closed, by us or by our end.

    Returns that descriptor and the janitor's own process group. It is no child of ours, since Ray
    kills the children of an actor along with it.
    """
    waiting_end, lifeline = os.pipe()
    command = ["sh", "-c", f"exec 3<&0; (read _ <&3; {script}) &", "janitor", *arguments]
    quiet = subprocess.DEVNULL
    with open(waiting_end, "rb") as waiting:
        parent = subprocess.Popen(
            command, stdin=waiting, stdout=quiet, stderr=quiet, cwd="/", process_group=0
        )
    parent.wait()
    return lifeline, parent.pid


def run_script(script: str, folder: Path, variables: Mapping[str, str]) -> tuple[int, str]:
    """Its exit status and all that it printed, which is also passed on to standard error."""
    lifeline, group = leave_janitor("kill -s KILL 0")
    output = bytearray()
    try:
        shell = subprocess.Popen(
            ["bash", "--norc", "-eo", "pipefail", "-c", script],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=group,
        )
        reader = threading.Thread(target=_collect, args=(shell.stdout, output), daemon=True)
        reader.start()
        status = shell.wait()
    finally:
        os.close(lifeline)
    reader.join(_DRAIN_S)  # a daemon that has left the group may hold the pipe for ever
    if len(output) > MAX_OUTPUT_BYTES:
        raise CommandError(f"the command printed over {MAX_OUTPUT_BYTES // 2**20} MiB")
    return status if status >= 0 else 128 - status, output.decode(errors="replace")


def _collect(pipe: BufferedReader, output: bytearray) -> None:
    with pipe:
        while len(output) <= MAX_OUTPUT_BYTES and (chunk := pipe.read1()):
            output += chunk
            with suppress(OSError, ValueError):
                print(chunk.decode(errors="replace"), end="", file=sys.stderr, flush=True)
