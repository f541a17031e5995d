"""Black-Scholes call and put prices, one option per thread."""

import numpy as np

from experiments import Benchmark, Host, Point
from experiments.shared.options import RANGES, RATE
from experiments.shared.parameters import count, threads
from experiments.shared.shapes import cover

TAIL_POLYNOMIAL = (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153, 0)


def run(host: Host, p: Point) -> float:
    options = [host.uniform(p.size, low, high) for low, high in RANGES]
    buffers = *map(host.upload, options), host.zeros(p.size), host.zeros(p.size)
    price = host.kernel("price", *cover(p.size, p.block_size), *buffers, RATE, p.size)
    time_ms = host.measure(lambda: host.time(price))
    if host.can_verify:
        calls, puts = reference(*np.array(options, np.float64))
        host.expect("calls", buffers[-2], calls, atol=5e-4)
        host.expect("puts", buffers[-1], puts, atol=5e-4)
    return time_ms


def reference(
    spot: np.ndarray, strike: np.ndarray, term: np.ndarray, volatility: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    spread = volatility * np.sqrt(term)
    d1 = (np.log(spot / strike) + (RATE + volatility**2 / 2) * term) / spread
    discounted = strike * np.exp(-RATE * term)
    calls = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return calls, calls + discounted - spot  # put-call parity


def normal_cdf(d: np.ndarray) -> np.ndarray:
    density = np.exp(-(d**2) / 2) / np.sqrt(2 * np.pi)
    tail = density * np.polyval(TAIL_POLYNOMIAL, 1 / (1 + 0.2316419 * abs(d)))
    return np.where(d > 0, 1 - tail, tail)


BENCHMARK = Benchmark(
    run,
    parameters={"size": count(2**18, "options"), "block_size": threads()},
    can_sample=True,
    work=lambda p: 3.5 * p.size,
    footprint=lambda p: 24 * p.size,
    small={"size": 1000},
    busy={"size": 2**20},
)
