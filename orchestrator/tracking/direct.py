"""Writing a finished run straight into the tables of a SQLite store.

MLflow's client takes three transactions and some 17 ms for a run, which is more than many points
take to simulate. This takes one transaction and 1 ms.
"""

import time
import uuid
from collections.abc import Mapping

from mlflow.entities import Experiment
from mlflow.store.tracking.dbmodels import models
from sqlalchemy import create_engine, event, insert

BUSY_TIMEOUT_S = 30


class DirectWriter:
    def __init__(self, uri: str, experiment: Experiment) -> None:
        self._experiment = experiment
        self._database = create_engine(uri, connect_args={"timeout": BUSY_TIMEOUT_S})
        event.listen(
            self._database, "connect", lambda link, _: link.execute("PRAGMA synchronous=normal")
        )

    def write_run(
        self,
        name: str,
        status: str,
        params: Mapping[str, str],
        metrics: Mapping[str, float],
        tags: Mapping[str, str],
    ) -> str:
        run_id = uuid.uuid4().hex
        now_ms = int(1000 * time.time())
        run = {
            "name": name,
            "experiment_id": int(self._experiment.experiment_id),
            "artifact_uri": f"{self._experiment.artifact_location}/{run_id}/artifacts",
            "user_id": "unknown",
            "source_type": "UNKNOWN",
            "status": status,
            "start_time": now_ms,
            "end_time": now_ms,
        }
        readings = [
            row | {"timestamp": now_ms, "step": 0, "is_nan": False} for row in _rows(metrics)
        ]
        tables = {
            models.SqlRun: [run],
            models.SqlParam: _rows(params),
            models.SqlTag: _rows({**tags, "mlflow.runName": name}),
            models.SqlMetric: readings,
            models.SqlLatestMetric: readings,
        }
        with self._database.begin() as transaction:
            for table, rows in tables.items():
                if rows:
                    transaction.execute(insert(table), [row | {"run_uuid": run_id} for row in rows])
        return run_id


def _rows(values: Mapping[str, object]) -> list[dict[str, object]]:
    return [{"key": key, "value": value} for key, value in values.items()]
