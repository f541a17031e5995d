"""Opening a pool of actors. Ray is imported only then, once its environment is set."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import TYPE_CHECKING

from orchestrator.cluster import ray_runtime
from orchestrator.cluster.sources import own_code
from orchestrator.cluster.warming import head_start

if TYPE_CHECKING:
    from orchestrator.cluster.pool import Pool
    from orchestrator.cluster.snapshot import Snapshot
    from orchestrator.config.settings import Settings


@contextmanager
def open_pool(
    settings: Settings, snapshot: Snapshot, must_stop: Callable[[], bool] = lambda: False
) -> Iterator[Pool]:
    """Starts or joins Ray. Actors start with the first points and last until the block ends."""
    is_remote = bool(settings.ray_address)
    with (
        nullcontext() if is_remote else head_start(own_code().digest),
        ray_runtime.connected(settings.ray_address, settings.workers, must_stop),
    ):
        from orchestrator.cluster.nodes import Nodes
        from orchestrator.cluster.pool import Pool
        from orchestrator.cluster.supply import Supply

        supply, nodes = Supply(snapshot, is_remote), Nodes(is_remote)
        with closing(Pool(settings.workers, settings.timeout_s, supply, nodes)) as pool:
            yield pool
