"""Saved views of MLflow's list of runs: one of all sweeps, and one of each recent sweep's points.

Without them the list mixes sweeps with their points, and shows no parameter or metric.
"""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlencode

if TYPE_CHECKING:
    from mlflow import MlflowClient

PARENT_TAG = "mlflow.parentRunId"
SWEEP_TAG = "wavesweep.sweep_id"
NOTE_TAG = "mlflow.note.content"
SWEEPS_VIEW = "wavesweep"
MAX_POINT_VIEWS = 50  # every page of the experiment loads them all

_VIEW_TAG = "mlflow.sharedViewState."
_POINTS_VIEW = "wavesweep-"
_IS_A_SWEEP = f"tags.`{SWEEP_TAG}` != ''"
_NAME_COLUMN = "attributes.`Run Name`"
_SWEEP_COLUMNS = {
    "metrics.`points`": 80,
    "metrics.`mean_error`": 110,
    "metrics.`geomean_sim_ms`": 140,
    "metrics.`best_speedup`": 125,
    "tags.`outcome`": 500,
}
_MAX_PARAMETER_COLUMNS = 12


def sweeps_page(client: MlflowClient, experiment_id: str) -> str:
    """What follows the server's address. The view is saved, unless it is there already."""
    from mlflow.exceptions import MlflowException

    with suppress(MlflowException):  # a shared store may not let us change the experiment
        if _VIEW_TAG + SWEEPS_VIEW not in client.get_experiment(experiment_id).tags:
            view = _view("Sweeps", _IS_A_SWEEP, 380, _SWEEP_COLUMNS)
            client.set_experiment_tag(experiment_id, _VIEW_TAG + SWEEPS_VIEW, view)
        return _view_page(experiment_id, SWEEPS_VIEW)
    return _runs_page(experiment_id, searchFilter=_IS_A_SWEEP)


def save_points_view(
    client: MlflowClient,
    experiment_id: str,
    parent_id: str,
    title: str,
    parameters: Sequence[str],
    metrics: Sequence[str],
    name_length: int,
) -> str:
    """Returns the page that lists the sweep's points."""
    from mlflow.exceptions import MlflowException

    columns = {f"metrics.`{name}`": 120 for name in metrics} | {"tags.`bottleneck`": 130}
    for name in parameters[:_MAX_PARAMETER_COLUMNS]:
        columns[f"params.`{name}`"] = 60 + 7 * len(name)
    columns["tags.`error`"] = 400
    name_width = min(max(90 + 7 * name_length, 200), 700)
    # In any order but that of their dates, runs are not folded under their parent.
    order = {"orderByKey": next(iter(columns)), "orderByAsc": True}
    view = _view(f"Points of {title}", _children_of(parent_id), name_width, columns, **order)
    with suppress(MlflowException):
        client.set_experiment_tag(experiment_id, _VIEW_TAG + _POINTS_VIEW + parent_id, view)
        _drop_old_views(client, experiment_id)
        return _view_page(experiment_id, _POINTS_VIEW + parent_id)
    return _plain_page(experiment_id, parent_id)


def _drop_old_views(client: MlflowClient, experiment_id: str) -> None:
    prefix = _VIEW_TAG + _POINTS_VIEW
    tags = client.get_experiment(experiment_id).tags
    own = [key for key in tags if key.startswith(prefix)]
    for key in sorted(own, key=lambda key: json.loads(tags[key])["createdAt"])[:-MAX_POINT_VIEWS]:
        client.delete_experiment_tag(experiment_id, key)
        run_id = key.removeprefix(prefix)
        note = client.get_run(run_id).data.tags.get(NOTE_TAG, "")
        link = _view_page(experiment_id, _POINTS_VIEW + run_id)
        client.set_tag(run_id, NOTE_TAG, note.replace(link, _plain_page(experiment_id, run_id)))


def _children_of(parent_id: str) -> str:
    return f"tags.`{PARENT_TAG}` = '{parent_id}'"


def _view_page(experiment_id: str, view: str) -> str:
    return _runs_page(experiment_id, viewStateShareKey=view)


def _plain_page(experiment_id: str, parent_id: str) -> str:
    return _runs_page(experiment_id, searchFilter=_children_of(parent_id))


def _runs_page(experiment_id: str, **query: str) -> str:
    return f"#/experiments/{experiment_id}/runs?workflowType=machine_learning&{urlencode(query)}"


def _view(
    name: str, condition: str, name_width: int, widths: Mapping[str, int], **order: object
) -> str:
    """In the form in which MLflow's own Save button stores one."""
    state = order | {
        "searchFilter": condition,
        "selectedColumns": list(widths),
        "columnOrder": [_NAME_COLUMN, "runDateAndNestInfo", "duration", *widths],
        "columnWidths": {
            _NAME_COLUMN: name_width,
            "runDateAndNestInfo": 150,
            "duration": 85,
            **widths,
        },
    }
    now_ms = time.time_ns() // 10**6
    return json.dumps({"name": name, "createdAt": now_ms, "state": json.dumps(state)})
