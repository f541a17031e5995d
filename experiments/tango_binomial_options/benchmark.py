"""American puts on binomial trees in LDS, with a full powf at every node."""

import numpy as np

from experiments import Benchmark, Host, InvalidPoint, Point
from experiments.shared.options import RANGES, RATE
from experiments.shared.parameters import count
from experiments.shared.rounding import rounding_bound

BLOCK, LANES = 1024, 64


def run(host: Host, p: Point) -> float:
    # powf may branch on its arguments, so the options are never left blank.
    spot, strike, term, volatility = (
        host.rng.uniform(low, high, p.options).astype(np.float32) for low, high in RANGES
    )
    records = np.column_stack([spot, strike, term, np.full_like(spot, RATE), volatility])
    prices = host.zeros(p.options)
    arguments = host.upload(records), prices, p.steps
    price = host.kernel("price", p.options, BLOCK, *arguments, lds_bytes=tree_bytes(p))
    time_ms = host.measure(lambda: host.time(price))
    if host.can_verify:
        lowest = reference(records, p.steps, np.minimum)
        highest = reference(records, p.steps, np.maximum)
        error = (highest - lowest) / 2 + strike * rounding_bound(8 * p.steps)
        host.expect("prices", prices, (lowest + highest) / 2, atol=error)
    return time_ms


def reference(records: np.ndarray, steps: int, winner: np.ufunc) -> np.ndarray:
    """The prices if every race between waves gives the `winner` of the old and the new value.

    A node grows with the nodes that it reads, so the minimum and the maximum bound every possible
    result. Up to 64 steps one wave does all the work, and the bounds meet.
    """
    spot, strike, term, rate, volatility = records.T.astype(np.float64)
    up, growth = np.exp(volatility * np.sqrt(term / steps)), np.exp(rate * term / steps)
    p_up = (growth - 1 / up) / (up - 1 / up)
    net_ups = np.arange(-steps, steps + 1)[:, None]
    payoffs = np.maximum(strike - spot * up**net_ups, 0)

    def node(lower: np.ndarray, upper: np.ndarray, exercise: np.ndarray) -> np.ndarray:
        return np.maximum((p_up * upper + (1 - p_up) * lower) / growth, exercise)

    old = payoffs[::2]
    for level in range(steps, 0, -1):
        exercise = payoffs[steps - level + 1 : steps + level : 2]
        new = node(old[:-1], old[1:], exercise)
        racing = np.arange(LANES - 1, level - 1, LANES)
        new[racing] = node(old[racing], winner(old[racing + 1], new[racing + 1]), exercise[racing])
        old = new
    return old[0]


def tree_bytes(p: Point) -> int:
    return 4 * (p.steps + 1)


def check(p: Point) -> None:
    if tree_bytes(p) > p.gpu.lds_bytes:
        raise InvalidPoint(
            f"{p.steps} steps need {tree_bytes(p)} bytes of LDS, and a CU has {p.gpu.lds_bytes}"
        )


BENCHMARK = Benchmark(
    run,
    parameters={
        "options": count(16, "options, one per block", high=2**22 - 1),
        "steps": count(1024, "levels of each tree"),
    },
    can_sample=True,
    check=check,
    work=lambda p: p.options * p.steps * (1.3 * p.steps + 250),
    footprint=lambda p: 24 * p.options,
    steering_bytes=lambda p: 20 * p.options,
    small={"options": 3, "steps": 40},
    busy={"options": 304, "steps": 32},
)
