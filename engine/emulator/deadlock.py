"""Noticing that a launch will never end."""

import numpy as np

from engine.emulator.faults import located, waves_of
from engine.emulator.launch import Launch
from engine.emulator.scheduler import GROUP, GROUP_BYTES
from engine.emulator.state import WAVE, Stop
from engine.errors import Deadlock

_MOST_REMEMBERED_STATES = 64


class DeadlockWatch:
    """Finds that every resident workgroup has come back to an earlier state while memory stood
    still. That proves that none will ever end; a loop that counts its trips escapes it."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._progress = (0, 0)
        self._seen: dict[int, dict[int, np.ndarray]] = {}

    def check(self) -> None:
        launch, state = self._launch, self._launch.state["total"]
        contexts = launch.contexts()
        waves = waves_of(launch, contexts)
        progress = (int(state["started"]), int(state["finished"]))
        if progress != self._progress or waves["wrote_memory"].any():
            self._progress, self._seen = progress, {}
            waves["wrote_memory"] = 0
            return
        live = np.flatnonzero(contexts[:, :GROUP_BYTES].view(GROUP)["live"])
        # Looking at one workgroup first keeps this cheap for kernels that are merely long.
        if not len(live) or not self._repeats(live[0], contexts, waves):
            return
        repeating = [self._repeats(context, contexts, waves) for context in live[1:]]
        unstarted = launch.groups - progress[0]
        if all(repeating):
            problem = "deadlock: every resident wave waits for a change that none will make"
            if unstarted:
                problem += f" ({unstarted} workgroups cannot start until others end)"
            spinning = np.isin(waves[live[0]]["stop"], (Stop.YIELD, Stop.SYNC))
            raise located(Deadlock, problem, launch, live[0], int(spinning.argmax()))

    def _repeats(self, context: int, contexts: np.ndarray, all_waves: np.ndarray) -> bool:
        waves, size = all_waves[context], int(self._launch.state["wave_bytes"])
        body = contexts[context, GROUP_BYTES:]
        registers = body[: len(waves) * size].reshape(len(waves), size)[:, WAVE.itemsize :]
        parts = [waves[field] for field in ("pc", "stop", "scc", "sgpr")]
        data = b"".join(part.tobytes() for part in (*parts, registers, body[len(waves) * size :]))
        fingerprint = hash(data)
        seen = self._seen.setdefault(context, {})
        if len(seen) > _MOST_REMEMBERED_STATES:
            seen.clear()
        counts = waves["count_bias"] + waves["pc"]
        earlier = seen.setdefault(fingerprint, counts)
        return bool(np.all((counts > earlier) | np.isin(waves["stop"], (Stop.BARRIER, Stop.END))))
