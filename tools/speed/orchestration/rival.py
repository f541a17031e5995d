"""What a point does under Hydra multirun and Ray Tune: the same value, as one MLflow run."""

from functools import cache

from orchestrator.tracking.client import open_client

_open_once = cache(open_client)


def run_and_log(x: int, uri: str) -> float:
    from mlflow.entities import Metric, Param

    sim_ms = x + 1.0
    client, experiment_id = _open_once(uri, "wavesweep")
    run_id = client.create_run(experiment_id).info.run_id
    client.log_batch(run_id, [Metric("sim_ms", sim_ms, 0, 0)], [Param("x", str(x))])
    client.set_terminated(run_id)
    return sim_ms
