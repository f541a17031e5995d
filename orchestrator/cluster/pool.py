"""Long-lived Ray actors that run points, cheapest first, and are replaced when they hang or die."""

import dataclasses
import itertools
import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from engine.support import disk_cache, files
from engine.support.thread_count import set_share
from orchestrator.cluster import actor, point_log, shares
from orchestrator.cluster.messages import Answer
from orchestrator.cluster.nodes import Node, Nodes
from orchestrator.cluster.supply import Supply, is_fault
from orchestrator.cluster.task import Task, make_task
from orchestrator.errors import PoolError
from orchestrator.point import GridPoint, Result, Status

MAX_ATTEMPTS = 2
WARM_UP_TIMEOUT_S = 1800
LOG_TIMEOUT_S = 30  # Ray starts a process to fetch the log, which is slow on a busy node
PING_TIMEOUT_S = 60
NO_ACTOR_TIMEOUT_S = 300
NODE_REFRESH_S = 1
POLL_S = 0.1
# How far down the queue an idle actor looks for a point that fits in its node's free memory.
LOOK_AHEAD = 64
GOLDEN_RATIO = 1.618034

Finished = tuple[Task, Result]


class Phase(Enum):
    STARTING = auto()
    WARMING = auto()
    IDLE = auto()
    RUNNING = auto()


@dataclass(eq=False)
class Slot:
    """An actor and the one call that it has. A second call would die with the first."""

    handle: Any
    node: Node
    code: Any
    phase: Phase = Phase.STARTING
    call: Any = None
    since: float = 0.0
    deadline: float = math.inf
    task: Task | None = None
    is_mirrored: bool = False
    log_path: str = ""
    share_path: str = ""
    threads: int = 1

    def begin(self, phase: Phase, call: Any = None, timeout_s: float | None = None) -> None:
        self.phase, self.call, self.since = phase, call, time.monotonic()
        self.deadline = self.since + (timeout_s or math.inf)


@dataclass
class Autopsy:
    """A lost point, waiting for its log to be fetched from its node."""

    task: Task
    result: Result
    deadline: float


class Pool:
    """Open one with `orchestrator.cluster.connection.open_pool`."""

    def __init__(
        self, workers: int | None, timeout_s: float | None, supply: Supply, nodes: Nodes
    ) -> None:
        self._workers = workers or math.inf
        self._timeout_s = timeout_s
        self._supply = supply
        for module in (actor, point_log, disk_cache, files):
            ray.cloudpickle.register_pickle_by_value(module)
        self._actor_class: Any = ray.remote(num_cpus=1)(actor.Actor)
        self._read_log: Any = ray.remote(num_cpus=0, max_retries=0)(point_log.take_log)
        self._nodes = nodes
        self._slots: list[Slot] = []
        self._queue: deque[Task] = deque()
        self._autopsies: dict[Any, Autopsy] = {}
        self._finished: list[Finished] = []
        self._next_refresh = 0.0
        self._last_alive = time.monotonic()
        self._start_failure = "the cluster has no free core"

    def map(self, points: Sequence[GridPoint]) -> list[Result]:
        """Runs a batch and returns a result for each point, in their order."""
        self.submit(make_task(index, point) for index, point in enumerate(points))
        results = {}
        while self.busy:
            results.update({task.index: result for task, result in self.poll()})
        return [results[index] for index in range(len(points))]

    def submit(self, tasks: Iterable[Task]) -> None:
        self._queue.extend(sorted(tasks, key=lambda task: (task.failed_before, task.cost)))
        self._last_alive = time.monotonic()

    def withdraw(self, benchmark: str) -> list[Task]:
        """Takes a benchmark's tasks that have not started out of the queue."""
        withdrawn = [task for task in self._queue if task.point.benchmark == benchmark]
        self._queue = deque(task for task in self._queue if task.point.benchmark != benchmark)
        return withdrawn

    def promote(self, benchmark: str, count: int) -> list[Task]:
        """Moves some of a benchmark's waiting tasks, from all over its grid, to the front."""
        waiting = [task for task in self._queue if task.point.benchmark == benchmark]
        # Even steps could fall in with the period of an axis, and golden-ratio ones cannot.
        places = {int(len(waiting) * (step * GOLDEN_RATIO % 1)) for step in range(1, count + 1)}
        chosen = [waiting[place] for place in sorted(places)] if waiting else []
        for task in chosen:
            self._queue.remove(task)
        self._queue.extendleft(reversed(chosen))
        return chosen

    @property
    def busy(self) -> bool:
        return bool(self._queue or self._autopsies or any(slot.task for slot in self._slots))

    @property
    def ready_actors(self) -> int:
        return sum(slot.phase in (Phase.IDLE, Phase.RUNNING) for slot in self._slots)

    def poll(self) -> list[Finished]:
        """Waits briefly for points to end, and returns them once their actors have new work."""
        if time.monotonic() >= self._next_refresh:
            self._follow_cluster()
        self._dispatch()
        answered = self._wait()
        if self._supply.call in answered:
            self._supply.serve()
        now = time.monotonic()
        for slot in list(self._slots):
            if slot.call in answered:
                self._collect(slot)
            elif now > slot.deadline:
                self._expire(slot)
        for call, autopsy in list(self._autopsies.items()):
            if call in answered or now > autopsy.deadline:
                self._conclude(call)
        self._dispatch()
        finished, self._finished = self._finished, []
        return finished

    def close(self) -> None:
        for slot in list(self._slots):
            self._remove(slot)
        self._supply.close()

    def _wait(self) -> set[Any]:
        calls = [slot.call for slot in self._slots if slot.call] + list(self._autopsies)
        calls += [self._supply.call] if self._supply.call else []
        if not calls:
            time.sleep(POLL_S)
            return set()
        ray.wait(calls, timeout=POLL_S)
        return set(ray.wait(calls, num_returns=len(calls), timeout=0)[0])

    def _follow_cluster(self) -> None:
        now = time.monotonic()
        self._next_refresh = now + NODE_REFRESH_S
        self._nodes.refresh()
        if any(slot.phase is not Phase.STARTING for slot in self._slots):
            self._last_alive = now
        if self._nodes.all_failed() or now - self._last_alive > NO_ACTOR_TIMEOUT_S:
            raise PoolError(f"no worker could start: {self._start_failure}")
        running = sum(slot.task is not None for slot in self._slots)
        actors = Counter(slot.node for slot in self._slots)
        while len(self._slots) < min(self._workers, running + len(self._queue)):
            node = self._nodes.best_for_new_actor(actors)
            if node is None:
                break
            self._start_actor(node)
            actors[node] += 1
        self._make_room_for_next_task(actors)

    def _make_room_for_next_task(self, actors: Counter[Node]) -> None:
        """Moves an idle actor to a larger node, if the next task fits on no node that has one."""
        idle = [slot for slot in self._slots if slot.phase is Phase.IDLE]
        if not (idle and self._queue):
            return
        needed = self._queue[0].memory_bytes
        fitting = [node for node in self._nodes.usable() if node.room_bytes >= needed]
        if fitting and not any(actors[node] for node in fitting):
            self._remove(idle[0])
            self._start_actor(fitting[0])

    def _start_actor(self, node: Node) -> None:
        slot = Slot(self._actor_class.options(**_on(node)).remote(), node, self._supply.code)
        slot.begin(Phase.STARTING, slot.handle.prepare.remote(slot.code), node.start_timeout_s)
        self._slots.append(slot)

    def _dispatch(self) -> None:
        idle = [slot for slot in self._slots if slot.phase is Phase.IDLE]
        if idle:
            self._assign(idle)
        self._share_cores({slot.node: slot for slot in idle})
        for slot in idle:
            if slot.task:
                self._run(slot, slot.task)

    def _assign(self, idle: list[Slot]) -> None:
        used: Counter[Node] = Counter()
        for slot in self._slots:
            used[slot.node] += slot.task.memory_bytes if slot.task else 0
        for slot in idle:
            self._flag_oversized()
            slot.task = self._take(slot.node.room_bytes - used[slot.node])
            used[slot.node] += slot.task.memory_bytes if slot.task else 0

    def _share_cores(self, messengers: dict[Node, Slot]) -> None:
        """Lends the cores that have no point to those that have. A cluster has reserved only
        our actors' cores, and there only an actor without a call can pass the word on."""
        crews: dict[Node, list[Slot]] = defaultdict(list)
        for slot in self._slots:
            if slot.node in messengers or not self._nodes.is_remote:
                crews[slot.node].append(slot)
        for node, crew in crews.items():
            running = {slot: slot.task.cost for slot in crew if slot.task}
            cores = len(crew) if self._nodes.is_remote or self._queue else node.cpus
            cores -= sum(slot.phase in (Phase.STARTING, Phase.WARMING) for slot in crew)
            for slot, threads in shares.divide(cores, running).items():
                is_news = slot.phase is Phase.RUNNING and threads != slot.threads
                slot.threads = threads
                if is_news and self._nodes.is_remote:
                    messengers[node].handle.set_share.remote(slot.share_path, threads)
                elif is_news:
                    set_share(slot.share_path, threads)

    def _flag_oversized(self) -> None:
        largest = max((node.room_bytes for node in self._nodes.usable()), default=math.inf)
        while self._queue and self._queue[0].memory_bytes > largest:
            task = self._queue.popleft()
            reason = (
                f"the point needs about {task.memory_bytes / 2**30:,.1f} GiB of memory, "
                f"and the largest node has room for {largest / 2**30:,.1f} GiB"
            )
            self._finished.append((task, Result(Status.SKIPPED, reason)))

    def _take(self, free_bytes: int) -> Task | None:
        for position, task in enumerate(itertools.islice(self._queue, LOOK_AHEAD)):
            if task.memory_bytes <= free_bytes:
                del self._queue[position]
                return task
        return None

    def _run(self, slot: Slot, task: Task) -> None:
        courier = self._supply.courier_for(task.point)
        task.attempts += 1
        slot.is_mirrored = courier is not None
        call = slot.handle.run.remote(task.point, self._timeout_s, courier, slot.threads)
        slot.begin(Phase.RUNNING, call, self._timeout_s)

    def _collect(self, slot: Slot) -> None:
        try:
            answer = ray.get(slot.call)
        except RayError as error:
            self._bury(slot, error)
            return
        if slot.phase is Phase.STARTING:
            slot.log_path, slot.share_path, memory_limit = answer
            if slot.node.learn_limit(memory_limit):
                self._next_refresh = 0.0
            briefing = self._supply.briefing(slot.code)
            slot.begin(Phase.WARMING, slot.handle.warm_up.remote(briefing), WARM_UP_TIMEOUT_S)
            return
        task, slot.task = slot.task, None
        slot.node.failed_starts = 0
        slot.begin(Phase.IDLE)
        if task:
            self._accept(slot, task, answer)

    def _accept(self, slot: Slot, task: Task, answer: Answer) -> None:
        is_suspect = answer.saw_other_code or is_fault(answer.result)
        is_outdated = self._supply.is_outdated(slot.code, is_suspect)
        if is_outdated or answer.is_worn:
            self._remove(slot)
        result = None if is_outdated else self._supply.judge(task.point, answer, slot.is_mirrored)
        if result:
            self._finished.append((task, result))
        else:
            task.attempts -= 1
            self._queue.appendleft(task)

    def _expire(self, slot: Slot) -> None:
        self._remove(slot)
        if slot.task:
            reason = f"stopped after the limit of {self._timeout_s:g} s (timeout_s)"
            self._examine(slot, slot.task, Status.TIMEOUT, reason)
        elif slot.phase is Phase.STARTING:
            slot.node.slow_starts += 1
        else:
            self._count_failed_start(slot.node, "an actor stopped answering")

    def _bury(self, slot: Slot, error: RayError) -> None:
        self._remove(slot)
        if self._supply.is_outdated(slot.code, is_suspect=True):
            self._queue.extendleft([slot.task] if slot.task else [])
            return
        if slot.task is None:
            self._count_failed_start(slot.node, repr(getattr(error, "cause", None) or str(error)))
            return
        # The whole node may be gone, and the retry must not be spent on another dead actor.
        for other in self._slots:
            if other.node is slot.node and other.phase is Phase.IDLE:
                other.begin(Phase.WARMING, other.handle.ping.remote(), PING_TIMEOUT_S)
        if slot.task.attempts < MAX_ATTEMPTS:
            self._queue.appendleft(slot.task)
            return
        cause = "ran out of memory" if isinstance(error, OutOfMemoryError) else "died or was lost"
        reason = f"the worker {cause} in each of {MAX_ATTEMPTS} attempts"
        self._examine(
            slot, slot.task, Status.CRASHED, reason, f"\nRay on {slot.node.host}: {error}"
        )

    def _count_failed_start(self, node: Node, reason: str) -> None:
        node.failed_starts += 1
        self._start_failure = f"on {node.host}: {reason}"

    def _remove(self, slot: Slot) -> None:
        ray.kill(slot.handle, no_restart=True)  # unlike ray.cancel, this stops compiled code
        self._slots.remove(slot)
        self._next_refresh = 0.0

    def _examine(self, slot: Slot, task: Task, status: Status, reason: str, log: str = "") -> None:
        now = time.monotonic()
        result = Result(status, reason, wall_s=now - slot.since, log=log)
        call = self._read_log.options(**_on(slot.node)).remote(slot.log_path)
        self._autopsies[call] = Autopsy(task, result, now + LOG_TIMEOUT_S)

    def _conclude(self, call: Any) -> None:
        autopsy = self._autopsies.pop(call)
        try:
            log = ray.get(call, timeout=0)
        except RayError:
            log = "The point's output was lost with its node.\n"
        result = dataclasses.replace(autopsy.result, log=log + autopsy.result.log)
        self._finished.append((autopsy.task, result))


def _on(node: Node) -> dict[str, Any]:
    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=False)}
