"""Validate seeded random combinations of types, transposes, ragged sizes and solution options."""

import argparse
import itertools
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import engine
from experiments.gemm import run
from experiments.gemm.cli.arguments import GPU_OF_ARCH
from experiments.gemm.generator import rules
from experiments.gemm.generator.instructions import ARCHITECTURES, SMALL_TYPES, instructions_for
from experiments.gemm.generator.kernel import generate
from experiments.gemm.generator.solution import (
    LOAD_PATHS,
    SCHEDULERS,
    STORE_PATHS,
    STREAM_K_MODES,
    Solution,
)
from experiments.gemm.problem.definition import INIT_MODES, INPUT_TYPES, SIDES, TYPE_BITS, Problem
from experiments.kit.errors import InvalidPoint, WrongResult

Choices = dict[str, Any]


@dataclass(frozen=True)
class Combination:
    """Options that obey the rules. `options` holds only those that were drawn."""

    options: Choices
    problem: Problem
    solution: Solution
    gpu: engine.GpuConfig

    @classmethod
    def of(cls, options: Choices) -> "Combination":
        problem, solution = Problem.pick(options), Solution.pick(options)
        gpu = engine.load_gpu(GPU_OF_ARCH[solution.arch])
        rules.check_problem(problem)
        rules.check_solution(solution)
        rules.check_fit(solution, problem, gpu)
        return cls(options, problem, solution, gpu)

    def validate(self) -> None:
        run.validate(generate(self.solution), self.problem, self.gpu)

    def __str__(self) -> str:
        return " ".join(f"--{name}={value}" for name, value in self.options.items())


def combinations(seed: int) -> Iterator[Combination]:
    """An endless series. Types are drawn first, so those with more rules come up no less often."""
    rng = random.Random(seed)
    while True:
        yield _complete(rng, _draw_types(rng))


def _complete(rng: random.Random, types: Choices) -> Combination:
    while True:
        options = types | _draw_tile(rng, types) | _draw_schedule(rng) | _draw_problem(rng)
        options |= _draw_paths(rng, options)
        try:
            return Combination.of(options)
        except InvalidPoint:
            continue


def _draw_types(rng: random.Random) -> Choices:
    type_a = type_b = rng.choice([*INPUT_TYPES, *SMALL_TYPES])
    is_small = type_a in SMALL_TYPES
    if is_small and rng.random() < 0.5:
        type_b = rng.choice(SMALL_TYPES)
    outputs = ["double"] if type_a == "double" else ["float", "half", "bf16"]
    types: Choices = {"type_A": type_a, "type_B": type_b, "type_C": rng.choice(outputs)}
    types["type_D"] = rng.choice(outputs) if type_a == type_b else "float"
    types |= {f"trans_{side}": rng.choice("NT") for side in SIDES}
    is_scaled = is_small and rng.random() < 0.65
    if is_scaled:
        types |= _draw_scales(rng)
    needs_gfx950 = is_scaled or min(TYPE_BITS[type_a], TYPE_BITS[type_b]) < 8
    return types | {"arch": "gfx950" if needs_gfx950 else rng.choice(ARCHITECTURES)}


def _draw_scales(rng: random.Random) -> Choices:
    modes = [rng.choice(["Separate"] * 4 + ["SingleScale", "None"]) for _ in SIDES]
    scales: Choices = {}
    for side, mode in zip(SIDES, modes, strict=True):
        scales[f"scale_{side}"] = mode
        if mode == "Separate":
            scales[f"scaleLayout_{side}"] = rng.choice(["packed", "padded"])
        if mode == "SingleScale":
            scales[f"scaleValue_{side}"] = rng.choice([0.25, 2.0])
    if "Separate" not in modes:
        return scales
    scales["swizzleScale"] = rng.random() < 0.4
    if rng.random() < 0.6:
        return scales
    sts = "/".join(rng.choice(["32x8", "64x4"]) for _ in SIDES)
    storages: list[Choices] = [{"sts": sts, "pretileScale": True}]
    if set(modes) == {"Separate"}:
        tn = {"trans_A": "T", "trans_B": "N"}
        generic = tn | {"scaleSkipPermlane": "PreSwizzleScale", "sts": sts}
        gfx950 = tn | {"scaleSkipPermlane": "PreSwizzleScaleGFX950", "sts": "32x8/32x8"}
        storages += [generic, generic | {"pretileScale": True}, gfx950 | {"pretileScale": True}]
    return scales | rng.choice(storages)


def _draw_tile(rng: random.Random, types: Choices) -> Choices:
    instruction = rng.choice(instructions_for(types["type_A"], types["type_B"]))
    waves = [rng.choice([1, 2, 2, 4]) for _ in SIDES]
    m, n = (instruction.size * count * rng.choice([1, 1, 2, 3]) for count in waves)
    k = instruction.depth * rng.choice([1, 2, 3, 4])
    tile = {"mi": instruction.shape, "wgts": f"{m}x{n}x{k}", "wgs": f"{64 * waves[0]}x{waves[1]}"}
    if rng.random() < 0.3 and types["trans_A"] == "T":
        tile["pretileA"] = f"{rng.choice([4, 16])}x{rng.choice([k, instruction.depth])}"
    if rng.random() < 0.3 and types["trans_B"] == "N":
        tile["pretileB"] = f"{rng.choice([k, instruction.depth])}x{rng.choice([4, 16])}"
    return tile


def _draw_schedule(rng: random.Random) -> Choices:
    schedule: Choices = {"store": rng.choice(STORE_PATHS), "betaInFMA": rng.random() < 0.7}
    if rng.random() < 0.6:
        schedule |= {"prefetch": True, "prefetchInFlight": rng.choice([1, 1, 2, 2, 3, 4])}
        schedule["prefetchMixMemOps"] = rng.random() < 0.4
        schedule["prefetchLDSFactor"] = rng.choice([0, 0, 1, 2])
    schedule["scheduler"] = rng.choice(["Priority", "Priority", *SCHEDULERS])
    if rng.random() < 0.4:
        schedule["workgroupMappingDim"] = rng.choice([0, 1])
        schedule["workgroupMappingValue"] = rng.choice([2, 3, 8])
    if rng.random() < 0.3:
        schedule["workgroupRemapXCC"] = True
    if rng.random() < 0.4:
        schedule |= {"streamK": rng.choice(STREAM_K_MODES[1:]), "numWGs": rng.choice([0, 2, 5, 11])}
    return schedule


def _draw_paths(rng: random.Random, options: Choices) -> Choices:
    paths: Choices = {"ldsBankSwizzle": rng.choice(["None", "Swizzle"])}
    for side in SIDES:
        paths[f"load_{side}"] = rng.choice(LOAD_PATHS)
        if "LDS" in paths[f"load_{side}"] and rng.random() < 0.4:
            length = rng.choice([-1, 48, 128, 256, 1024])
            paths[f"padLDS_{side}"] = f"{length},{rng.choice([-1, 4, 8, 16])}"
        if options.get(f"scale_{side}") == "Separate":
            paths[f"loadScale_{side}"] = rng.choice(LOAD_PATHS)
    if options.get("swizzleScale") and options.get("prefetch"):
        paths["prefetchScale"] = rng.random() < 0.7
    if rng.random() < 0.15:
        paths |= {"tailLoops": False, "K": int(options["wgts"].split("x")[2]) * rng.randint(1, 5)}
    return paths


def _draw_problem(rng: random.Random) -> Choices:
    problem: Choices = {name: rng.randint(1, rng.choice([20, 300, 300])) for name in "MN"}
    problem |= {"K": rng.randint(1, rng.choice([40, 700, 700])), "batch": rng.choice([1, 1, 2, 3])}
    problem |= {"alpha": rng.choice([2.0, 1.0, -0.3]), "beta": rng.choice([0.5, 0.0, -1.7])}
    if rng.random() < 0.3:
        problem[f"initMode_{rng.choice('ABC')}"] = rng.choice(INIT_MODES)
    return problem


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    arguments = parser.parse_args()
    failures = 0
    for combination in itertools.islice(combinations(arguments.seed), arguments.count):
        try:
            combination.validate()
            print(f"ok     {combination}", flush=True)
        except (WrongResult, engine.SimulationError) as error:
            print(f"FAILED {combination}\n       {error}", flush=True)
            failures += 1
    print(f"{arguments.count - failures} of {arguments.count} combinations verified")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
