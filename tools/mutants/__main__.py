"""python -m tools.mutants --count 500"""

import argparse
import random
from collections import Counter

from engine.support.tables import columns
from tools.mutants.mutation import KINDS, Verdict, mutants_of
from tools.mutants.subjects import subjects


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m tools.mutants",
        description="Remove one barrier, wait, fence or s_nop from correct kernels, and list the "
        "mutants in which the checker finds nothing.",
    )
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--gemms", type=int, default=20, help="how many GEMM kernels take part")
    parser.add_argument("--kind", choices=KINDS, help="default: all")
    options = parser.parse_args()

    rng, kinds = random.Random(options.seed), [options.kind] if options.kind else KINDS
    sources = []
    for subject in subjects(options.gemms):
        subject.run(subject.assembly())  # it must have no finding
        sources += [mutants_of(subject, kind, rng) for kind in kinds]
    counts = Counter[tuple[str, Verdict]]()
    while sources and counts.total() < options.count:
        source = rng.choice(sources)
        if (mutant := next(source, None)) is None:
            sources.remove(source)
        elif (verdict := mutant.verdict()) != Verdict.NEVER_RUNS:
            counts[mutant.kind, verdict] += 1
            if verdict == Verdict.MISSED:
                print(f"{mutant}\n", flush=True)
    rows = [
        (verdict, *(str(counts[kind, verdict]) for kind in kinds))
        for verdict in Verdict
        if verdict != Verdict.NEVER_RUNS
    ]
    print(columns([("", *kinds), *rows], right=range(1, len(kinds) + 1)))


main()
