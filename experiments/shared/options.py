"""The market that the option-pricing benchmarks draw from."""

RATE = 0.02
# Spot price, strike, term in years and volatility are uniform in these ranges.
RANGES = ((5, 200), (1, 300), (0.25, 10), (0.1, 1))
