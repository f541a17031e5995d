"""python -m tools.random_programs --count 2000"""

import argparse
import sys

import engine
from tools.random_programs.compare import disagreements, source_of

LEVELS = ("-O0", "-O2", "-O3")
BATCH = 10  # programs in one compilation


def failures_in(gpu: engine.Device, seeds: range, level: str) -> list[str]:
    try:
        return list(disagreements(gpu, seeds, level))
    except engine.CompileError as error:
        if len(seeds) == 1:
            return [f"seed {seeds[0]} {level}: the compiler failed: {str(error).splitlines()[0]}"]
    # Such programs can crash a compiler, and one of them should not hide the rest of its batch.
    return [line for seed in seeds for line in failures_in(gpu, range(seed, seed + 1), level)]


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m tools.random_programs",
        description="Compare random programs on the simulator with the same C on the host.",
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--level", choices="023", help="default: each batch takes the next level")
    parser.add_argument("--gpu", default="mi300a")
    parser.add_argument("--fidelity", default="functional")
    parser.add_argument("--show", action="store_true", help="only print the source")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    if options.show:
        print(source_of(seeds))
        return 0

    gpu = engine.Device(options.gpu, options.fidelity)
    failures = 0
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        level = f"-O{options.level}" if options.level else LEVELS[batch[0] // BATCH % len(LEVELS)]
        for line in failures_in(gpu, batch, level):
            failures += 1
            print(line, flush=True)
    print(f"{len(seeds) - failures} of {len(seeds)} programs agree")
    return 1 if failures else 0


sys.exit(main())
