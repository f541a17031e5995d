"""The trivial points under Ray Tune with actor reuse. It takes their number and MLflow's URI."""

import sys
from pathlib import Path

from benchmarks.orchestration.rival import run_and_log
from orchestrator.ray_runtime import connected
from orchestrator.tracking.uri import resolve_uri


def main(points: int, uri: str) -> None:
    with connected(None, cpus=2):
        from ray import tune

        tune.Tuner(
            lambda config: {"sim_ms": run_and_log(config["x"], uri)},
            param_space={"x": tune.grid_search(list(range(points)))},
            tune_config=tune.TuneConfig(reuse_actors=True),
            run_config=tune.RunConfig(storage_path=str(Path.cwd()), verbose=0),
        ).fit()


if __name__ == "__main__":
    main(int(sys.argv[1]), resolve_uri(sys.argv[2]))
