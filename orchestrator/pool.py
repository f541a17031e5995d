"""Opening a pool of actors. Ray is imported only then, once its environment is set."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from orchestrator import ray_runtime, sources

if TYPE_CHECKING:
    from orchestrator.config import Settings
    from orchestrator.scheduler import Pool


@contextmanager
def open_pool(settings: Settings) -> Iterator[Pool]:
    """Starts or joins Ray. Actors start with the first points and last until the block ends."""
    with ray_runtime.connected(settings.ray_address, settings.workers):
        from orchestrator.scheduler import Pool

        shipment = sources.pack(settings.benchmark_files.values()) if settings.ray_address else None
        with closing(Pool(settings.workers, settings.timeout_s, shipment)) as pool:
            yield pool
