"""python -m tools.planted_costs [--gpu NAME] [--profile] [KERNEL ...]"""

import argparse

import engine
from engine.profile.text import describe
from engine.support.tables import columns
from tools.planted_costs.cases import CASES, judge

parser = argparse.ArgumentParser(description="Judge the profiler's advice on planted costs.")
parser.add_argument("kernels", nargs="*", metavar="KERNEL", help=", ".join(CASES))
parser.add_argument("--gpu", default="mi300x")
parser.add_argument("--profile", action="store_true", help="print each kernel's profile")
options = parser.parse_args()
if unknown := set(options.kernels) - set(CASES):
    parser.error(f"unknown kernels: {', '.join(unknown)}")

rows = [("kernel", "planted", "first advice", "right", "its gain", "the fix's", "error")]
for name in options.kernels or CASES:
    verdict = judge(name, engine.load_gpu(options.gpu))
    if options.profile:
        print(describe(verdict.profile), end="\n\n")
    cells = ["none", "no", "", f"{verdict.real_gain:.0%}", ""]
    for advice in verdict.profile.advice[:1]:
        cells[:2] = f"{advice.cause}:{advice.place.line}", "yes" if verdict.is_named else "no"
        cells[2::2] = f"{advice.gain:.0%}", f"{verdict.error:+.0%}"
    rows.append((name, f"{verdict.cause}:{verdict.line}", *cells))
print(columns(rows, right=[4, 5, 6]))
