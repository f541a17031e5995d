"""A meter's memory, and what it has gathered."""

import numpy as np

from engine.emulator.state import ADDRESS_BYTES
from engine.gpu import GpuConfig
from engine.support.host_memory import LazyBytes, address_of
from engine.support.integers import round_up
from engine.timing.meter import records
from engine.timing.meter.accesses import observe
from engine.timing.meter.charges import on_happening
from engine.timing.meter.records import COST, EVENT_NAMES, LIFE, METER
from engine.timing.trace import record_access


class Meter:
    """Costs add up over the runs that it is attached to, of which a sampled launch has several.

    With `remedies`, one for each instruction, it only applies them.
    """

    def __init__(self, gpu: GpuConfig, operations: int, remedies: np.ndarray | None = None) -> None:
        self.observer = observe.address
        self.on_happening = on_happening.address if remedies is None else 0
        self._gpu = gpu
        self._remedies = np.zeros(operations, np.uint8) if remedies is None else remedies
        self._costs = np.zeros((gpu.xcds, operations), COST)
        self._lives = np.zeros((gpu.xcds, 0), LIFE)
        self._meters = np.zeros(gpu.xcds, METER)
        self._meters["costs"] = _rows_of(self._costs)
        self._meters["remedies"] = address_of(self._remedies)
        self._meters["tracer"] = record_access.address

    def keep_lives(self, groups: int, waves: int, most: int) -> None:
        """Of about `most` workgroups and as many waves. If there are more, of fewer CUs."""
        gpu, meters = self._gpu, self._meters
        self._lives = np.zeros((gpu.xcds, 3 * most), LIFE)
        meters["lives"], meters["life_room"] = _rows_of(self._lives), 3 * most
        for name, count in (("cus_with_groups", groups), ("cus_with_waves", groups * waves)):
            cus = min(max(gpu.compute_units * most // count, 1), gpu.compute_units)
            meters[name] = (cus + gpu.xcds - 1 - np.arange(gpu.xcds)) // gpu.xcds

    def start(self, chip: int, dies: np.ndarray, requests: int) -> np.ndarray:
        """Returns the address of each die's part."""
        meters = self._meters
        sizes = {
            "real_addresses": ADDRESS_BYTES,
            "compute_units": self._gpu.cus_per_xcd * records.METERED_CU_BYTES,
            "senders": requests * records.SENDER_BYTES,
            "loads": 8 * records.REMEMBERED_LOADS,
        }
        die_bytes = round_up(sum(sizes.values()), 64)
        self._memory = LazyBytes(len(dies) * die_bytes)
        addresses = _rows_of(self._memory.bytes.reshape(len(dies), -1))
        for name, size in sizes.items():
            meters[name], addresses = addresses, addresses + size
        meters["chip"], meters["die"] = chip, _rows_of(dies)
        meters["life_count"] = meters["request_count"] = meters["events"] = 0
        return _rows_of(meters)

    def pass_accesses_to(self, observer: int) -> None:
        self._meters["observer"] = observer

    @property
    def sums(self) -> dict[str, np.ndarray]:
        """The fields of COST and its events, each by instruction."""
        sums = {name: self._costs[name].sum(0) for name in COST.names or ()}
        return dict(zip(EVENT_NAMES, sums.pop("events").T, strict=True)) | sums

    @property
    def lives(self) -> np.ndarray:
        """Of the last run."""
        counts = self._meters["life_count"]
        return np.concatenate([row[:count] for row, count in zip(self._lives, counts, strict=True)])


def _rows_of(array: np.ndarray) -> np.ndarray:
    return address_of(array) + np.arange(len(array)) * array.strides[0]
