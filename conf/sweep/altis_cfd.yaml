# @package _global_
# Two stages of an Euler solver on a mesh with random neighbours; one flux plus one update.
gpu: mi300x
grid:
  benchmark: [altis_cfd]
  size: [500, 750, 1000, 1500, 2000, 3000, 5000, 7500, 10000, 15000, 20000, 30000, 50000, 75000,
    100000, 150000, 200000, 300000, 500000, 750000, 1000000, 1500000, 2000000, 3000000, 5000000,
    7500000, 10000000]
