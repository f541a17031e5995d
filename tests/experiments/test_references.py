"""The shortcuts that keep references and inputs quick, against the plain way."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments.cache_latency.chain import link, visiting_order
from experiments.shared.rounding import iterate
from experiments.tango_binomial_options.benchmark import reference as binomial_prices

seeded = settings(derandomize=True, deadline=None, max_examples=25)


@seeded
@given(st.floats(0, 4, width=32), st.floats(0, 2**-6, width=32), st.integers(0, 3000))
def test_iterating_in_runs_equals_iterating_step_by_step(start, addend, times):
    def step(x):
        return x * np.float32(1.0000001) + np.float32(addend)

    expected = np.float32(start)
    for _ in range(times):
        expected = step(expected)
    assert iterate(step, np.float32(start), times) == expected


@seeded
@given(st.integers(1, 150_000))
def test_a_chain_is_one_cycle_through_every_node(nodes):
    order = visiting_order(nodes, nodes, np.random.default_rng(nodes))
    assert np.array_equal(np.sort(order), np.arange(nodes))
    words = np.zeros(nodes, np.uint32)
    link(words, order)
    assert np.array_equal(words[order], np.roll(order, -1))


def test_a_chain_revisits_cache_lines_as_often_as_a_shuffle_does():
    nodes, length = 3 * 2**18, 2**16
    rng = np.random.default_rng(0)
    ours = len(np.unique(visiting_order(nodes, length, rng) // 16))
    shuffled = len(np.unique(rng.permutation(nodes)[:length] // 16))
    assert ours == pytest.approx(shuffled, rel=0.01)


def test_the_binomial_bounds_hold_the_known_price_of_an_american_put():
    option = np.array([[100, 100, 1, 0.05, 0.2]])  # worth 6.090
    assert binomial_prices(option, 64, np.minimum) == binomial_prices(option, 64, np.maximum)
    assert binomial_prices(option, 64, np.minimum)[0] == pytest.approx(6.09, abs=0.02)
    lowest, highest = (
        binomial_prices(option, 500, winner)[0] for winner in (np.minimum, np.maximum)
    )
    assert 5 < lowest < highest == pytest.approx(6.09, abs=0.005)
