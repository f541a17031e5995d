"""Noticing that the points which an actor ran have left too much behind."""

import gc
import resource
import time

import psutil

MAX_LEAKED_BYTES = 400 * 2**20
MAX_LEAKED_THREADS = 100
MAX_LEAKED_FILES = 200
CHECK_INTERVAL_S = 0.02


class Wear:
    """Counts from the end of the first point, whose loading and caching would only be repeated."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._limits: tuple[float, ...] | None = None
        self._next_check = 0.0

    def is_excessive(self) -> bool:
        if time.monotonic() < self._next_check:
            return False
        self._next_check = time.monotonic() + CHECK_INTERVAL_S
        if self._limits is None:
            resident, threads, files = self._use()
            most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[0] % 2**32  # -1 is unlimited
            files += min(MAX_LEAKED_FILES, (most_files - files) // 2)
            self._limits = (resident + MAX_LEAKED_BYTES, threads + MAX_LEAKED_THREADS, files)
        if self._is_over():
            gc.collect()
            return self._is_over()
        return False

    def _use(self) -> tuple[int, int, int]:
        return self._process.memory_info().rss, self._process.num_threads(), self._process.num_fds()

    def _is_over(self) -> bool:
        try:
            return any(
                use > limit for use, limit in zip(self._use(), self._limits or (), strict=True)
            )
        except (OSError, psutil.Error):  # no descriptor is left to ask with
            return True
