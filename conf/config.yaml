# Defaults of every sweep. A file in sweep/ changes them, and so does the command line.
defaults:
  - _self_
  - gpu: mi300a

# Names the output folder and the MLflow run. Default: the sweep file's name.
name: null

# Axes, each a value or a list. `benchmark` takes names and paths of .py files. Any other axis
# applies to the benchmarks that have that parameter, and `gpu.NAME` sweeps a GPU parameter.
grid: {}
# Groups of values that belong together. Each is crossed with the grid's other axes.
cases: []
# Run exactly the rows of the ground truth. Benchmark axes of the grid then select among them.
measured_rows: false
# Combinations that a benchmark refuses are expected, and their `invalid` rows are no failure.
allow_invalid: false
# Rank the GEMM solutions of each problem, validate the winners and write them to a library.
tune: false

# The chips of a study, as in `large_l2: {l2_bytes: 8MiB}`. Each changes `gpu`, or its own `base`.
designs: {}
baseline: null  # default: the first design, and the GPU's own value on each axis
# What a study's estimate of energy assumes. The limits are AMD's board powers.
energy:
  idle_share: 0.2  # of the limit; assumed
  mi300a_watts: 550
  mi300x_watts: 750
  mi325x_watts: 1000
  mi350x_watts: 1000
  mi355x_watts: 1400

fidelity: auto  # full, sampled, functional; auto is full when that is cheap
check: false  # look for races, missing waits and uninitialised data; a finding flags the row
accept: []  # known findings, each KERNEL:KIND
timeout_s: 600  # for one point
budget_s: null  # for the sweep
workers: null  # default: all cores
output_dir: null  # default: a new folder in outputs/; an existing one is resumed

# A file, a folder, or a shipped GPU's name. Default: the GPU's own, unless it was changed.
ground_truth: null
# Limits on the relative error of the kept rows, as fractions. Passing one fails the sweep.
gate:
  mean_error: null
  weighted_error: null
  worst_error: null

ray:
  address: null  # default: an embedded Ray on loopback

mlflow:
  tracking_uri: null  # default: $MLFLOW_TRACKING_URI, or one local SQLite store for all sweeps
  experiment: null  # default: $MLFLOW_EXPERIMENT_NAME or $MLFLOW_EXPERIMENT_ID, or wavesweep
  max_point_runs: 2000  # a larger sweep logs its table in place of a run for each point
