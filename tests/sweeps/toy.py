"""Launches nothing, and misbehaves on request. Its time is x + 1."""

import ctypes
import os
import sys
import time
from pathlib import Path

from engine.support.files import write_atomically
from engine.support.thread_count import default_threads
from experiments import Benchmark, InvalidPoint, Parameter, WrongResult

LEAKED = []


def run(host, p):
    notes = Path(p.notes)
    print(f"output of point {p.x}")
    if p.mode == "hang":
        ctypes.PyDLL(None).sleep(1000)  # compiled code that holds the GIL
    if p.mode == "crash" or (p.mode == "crash_once" and not (notes / "crashed.log").exists()):
        (notes / "crashed.log").touch()
        print("last words", flush=True)
        os.abort()
    if p.mode == "raise":
        raise ValueError(f"no good at {p.x}")
    if p.mode == "odd_name":
        raise ValueError("cannot use " + os.fsdecode(b"caf\xe9\0.bin"))
    if p.mode == "exit":
        sys.exit("why it stopped")
    if p.mode == "leak":
        LEAKED.append(b"x" * 300 * 2**20)
        return float(len(LEAKED))
    if p.mode == "wrong":
        raise WrongResult("the output differs")
    if p.mode == "wait":
        (notes / f"waiting-{p.x}").write_text(f"{os.getppid()} {__file__}")
        while not (notes / f"go-{p.x}").exists():
            write_atomically(notes / f"threads-{p.x}", b"%d" % default_threads(), durable=False)
            time.sleep(0.02)
    with (notes / "completed.log").open("a") as completed:
        completed.write(f"{p.x}\n")
    return p.x + 1.0


def check(p):
    if p.x > p.most:
        raise InvalidPoint(f"x exceeds {p.most}")


BENCHMARK = Benchmark(
    run,
    parameters={
        "x": Parameter(0, low=0),
        "most": Parameter(10**9),
        "mode": Parameter("ok"),
        "notes": Parameter("."),
        "size": Parameter(0),
    },
    check=check,
    work=lambda p: p.x,
    footprint=lambda p: p.size,
    steering_bytes=lambda p: p.size,
)
