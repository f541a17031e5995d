"""The machines of a Ray cluster, as far as placing actors and points goes."""

from collections import Counter
from dataclasses import dataclass

import ray
from ray.exceptions import RayError

from orchestrator.cluster.memory_limit import memory_limit_bytes
from orchestrator.errors import PoolError

ACTOR_BYTES = 400 * 2**20
"""What an actor needs before it runs a point."""
USABLE_MEMORY_SHARE = 0.85
MAX_FAILED_STARTS = 3
START_TIMEOUT_S = 20


@dataclass(eq=False)
class Node:
    id: str
    host: str
    cpus: int
    memory_bytes: int
    is_limit_known: bool = False
    """Whether an actor has told what the node's job may use. Until then it gets only that one."""
    alive: bool = True
    failed_starts: int = 0
    """Actors that failed to start here since the last one that succeeded."""
    slow_starts: int = 0
    """Actors that Ray found no free core for."""

    def learn_limit(self, memory_bytes: int | None) -> bool:
        """Returns whether that is news."""
        self.memory_bytes = min(self.memory_bytes, memory_bytes or self.memory_bytes)
        was_known, self.is_limit_known = self.is_limit_known, True
        return not was_known

    @property
    def slots(self) -> int:
        """How many actors the node can hold."""
        if not self.alive or self.failed_starts >= MAX_FAILED_STARTS:
            return 0
        return min(self.cpus, max(self.memory_bytes // (2 * ACTOR_BYTES), 1))

    @property
    def start_timeout_s(self) -> float:
        """Short at first, so that a busy node is soon passed over, and longer for a slow one."""
        return START_TIMEOUT_S * (1 + self.slow_starts)

    @property
    def room_bytes(self) -> int:
        """The memory that the node's points may use together."""
        return max(int(USABLE_MEMORY_SHARE * self.memory_bytes) - self.slots * ACTOR_BYTES, 0)


class Nodes:
    def __init__(self, is_remote: bool) -> None:
        self.is_remote = is_remote
        self._known: dict[str, Node] = {}

    def refresh(self) -> None:
        try:
            entries = ray.nodes()
        except RayError as error:
            raise PoolError(f"the Ray cluster stopped answering: {error}") from error
        for entry in entries:
            resources = entry.get("Resources", {})
            node = Node(
                entry["NodeID"],
                entry["NodeManagerHostname"],
                int(resources.get("CPU", 0)),
                int(resources.get("memory", 0)),
            )
            if not self.is_remote and node.id not in self._known:
                node.learn_limit(memory_limit_bytes())
            self._known.setdefault(node.id, node).alive = entry["Alive"]

    def usable(self) -> list[Node]:
        return [node for node in self._known.values() if node.slots]

    def all_failed(self) -> bool:
        """Whether there are nodes with cores, and actors fail to start on every one."""
        alive = [node for node in self._known.values() if node.alive and node.cpus]
        return bool(alive) and not self.usable()

    def best_for_new_actor(self, actors: Counter[Node]) -> Node | None:
        """The emptiest node. Among equals it is the largest, so that every point finds room."""
        free = [
            node
            for node in self.usable()
            if actors[node] < (node.slots if node.is_limit_known else 1)
        ]
        return min(
            free, key=lambda node: (node.slow_starts, actors[node], -node.room_bytes), default=None
        )
