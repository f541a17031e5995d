"""The trivial points under Ray Tune with actor reuse, on the same lean Ray as a sweep.

It takes the number of points, MLflow's URI, and who logs: Tune's `callback`, or each `trial`.
"""

import sys
from pathlib import Path

import pydantic  # noqa: F401  Tune needs it, and `connected` would hide it from Ray

from orchestrator.cluster.ray_runtime import connected
from orchestrator.tracking.client import open_client
from orchestrator.tracking.uri import resolve_uri
from tools.speed.orchestration.rival import run_and_log


def main(points: int, uri: str, logger: str) -> None:
    def trial(config: dict[str, int]) -> dict[str, float]:
        return {"sim_ms": run_and_log(config["x"], uri) if logger == "trial" else config["x"] + 1.0}

    with connected(None, cpus=2, must_stop=lambda: False):
        from ray import tune

        callbacks = []
        if logger == "callback":
            open_client(uri, "wavesweep")
            from ray.air.integrations.mlflow import MLflowLoggerCallback

            callbacks.append(MLflowLoggerCallback(uri, experiment_name="wavesweep"))
        tune.Tuner(
            trial,
            param_space={"x": tune.grid_search(list(range(points)))},
            tune_config=tune.TuneConfig(reuse_actors=True),
            run_config=tune.RunConfig(storage_path=str(Path.cwd()), verbose=0, callbacks=callbacks),
        ).fit()


if __name__ == "__main__":
    main(int(sys.argv[1]), resolve_uri(sys.argv[2]), sys.argv[3])
