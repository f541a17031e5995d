"""Seeing to it that every point of a sweep gets the same code and the same files."""

import os
import pickle
import secrets
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from engine.support.disk_cache import digest
from orchestrator.cluster import courier
from orchestrator.cluster.messages import Answer, Briefing
from orchestrator.cluster.snapshot import Snapshot
from orchestrator.cluster.sources import COMPILER_VARIABLE, own_code, sweeps_compiler
from orchestrator.point import GridPoint, Result, Status
from orchestrator.processes import ROOT
from orchestrator.terminal import say

MAX_OPEN_QUESTIONS = 100_000
_FAULTS = (Status.ERROR, Status.CRASHED, Status.WRONG_RESULT, Status.FLAGGED, Status.INVALID)


class Supply:
    """Points run in place until one meets an edit. Then, and on a cluster, they get copies."""

    def __init__(self, snapshot: Snapshot, is_remote: bool) -> None:
        self._snapshot = snapshot
        self._mirror_name = digest(secrets.token_bytes())
        self._is_mirroring = is_remote
        self._courier: Any = None
        self.call: Any = None
        """It is answered when points have questions, which `serve` then answers."""
        self.code: Any = self._shipment() if is_remote else str(ROOT)
        """What an actor's `prepare` takes."""

    def briefing(self, code: Any) -> Briefing:
        """For an actor that was given that code."""
        signatures = own_code().signatures if isinstance(code, str) else {}
        setting = os.environ.get(COMPILER_VARIABLE)
        return Briefing(
            own_code().digest, signatures, sweeps_compiler(), setting, self._mirror_name
        )

    def courier_for(self, point: GridPoint) -> Any:
        """None if the point is to run in place."""
        if not (point.file and self._is_mirroring):
            return None
        if self._courier is None:
            ray.cloudpickle.register_pickle_by_value(courier)
            here = NodeAffinitySchedulingStrategy(
                ray.get_runtime_context().get_node_id(), soft=True
            )
            options: dict[str, Any] = {
                "max_concurrency": MAX_OPEN_QUESTIONS,
                "scheduling_strategy": here,
            }
            self._courier = ray.remote(num_cpus=0, **options)(courier.Courier).remote()
            self.call = self._courier.exchange.remote({})
        return self._courier

    def serve(self) -> None:
        try:
            questions = ray.get(self.call)
        except RayError:
            self._courier = self.call = None
            return
        answers = {
            number: pickle.dumps(self._snapshot.answer(*pickle.loads(question)))
            for number, question in questions.items()
        }
        self.call = self._courier.exchange.remote(answers)

    def close(self) -> None:
        if self._courier:
            ray.kill(self._courier)

    def is_outdated(self, code: Any, is_suspect: bool) -> bool:
        """Whether an actor with that code must go. A suspect has failed, or has seen a change."""
        if not (is_suspect and isinstance(code, str)):
            return False
        if isinstance(self.code, str) and (changed := own_code().changed_file()):
            _announce(changed)
            self.code = self._shipment()
        return not isinstance(self.code, str)

    def judge(self, point: GridPoint, answer: Answer, was_mirrored: bool) -> Result | None:
        """None if the point has met an edit, and must run again."""
        result, report, snapshot = answer.result, answer.report, self._snapshot
        if was_mirrored:
            if report and (
                other := snapshot.admit_mirrored(point.benchmark, report, answer.local_files)
            ):
                error = f"the point read another version of {other} than the rest of the sweep"
                return Result(Status.ERROR, error, wall_s=result.wall_s)
            return result
        changed = report and snapshot.admit(point.benchmark, report)
        if point.file and is_fault(result):
            changed = changed or snapshot.changed_file(point.benchmark)
        if changed and not self._is_mirroring:
            _announce(changed)
            self._is_mirroring = True
        return None if changed else result

    def _shipment(self) -> Any:
        archive = own_code().archive()
        return ray.put((digest(archive), archive))


def is_fault(result: Result) -> bool:
    """Whether a file that was edited, or is half saved, may be the cause."""
    return result.status in _FAULTS


def _announce(changed: str) -> None:
    say(
        f"{changed} has changed. The sweep goes on with its snapshot; a resume takes up the change."
    )
