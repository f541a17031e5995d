# @package _global_
# The cheapest paths down a table, one row per launch: in effect the rate of queued launches.
gpu: mi300x
grid:
  benchmark: [rodinia_pathfinder]
  cols: [100, 150, 200, 300, 500, 750, 1000, 1500, 2000, 3000, 5000, 7500, 10000, 15000, 20000,
    30000, 50000, 75000, 100000]
