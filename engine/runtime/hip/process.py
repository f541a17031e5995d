"""All that the runtime knows of one running program."""

import threading
from collections.abc import Iterable
from pathlib import Path

from engine.emulator.launch import Launch
from engine.emulator.memory import DeviceMemory
from engine.runtime.device import Device
from engine.runtime.hip.abi import HIP
from engine.runtime.hip.blocks import Blocks, Pool
from engine.runtime.hip.code import Code, Function, Registry
from engine.runtime.hip.connection import Order, ProgramGone, current
from engine.runtime.hip.handles import Handles
from engine.runtime.hip.streams import Stream, Streams, Work
from engine.runtime.hip.timeline import Timeline
from engine.runtime.ledger import Ledger
from engine.runtime.settings import Settings


class Process:
    """It has a GPU to itself. Its threads' calls take turns, by `lock`."""

    def __init__(self, pid: int, settings: Settings, ledger: Ledger, registry: Registry) -> None:
        self.pid, self.settings, self.ledger = pid, settings, ledger
        self.gpu = settings.gpu
        memory = DeviceMemory(self.gpu.hbm_bytes, shared=True)
        self.device = Device(
            self.gpu,
            settings.fidelity,
            True,
            memory,
            settings.check,
            settings.accept,
            settings.threads,
        )
        self.device.executor.completes_outputs = True
        self.device.services.write = self._hold_output
        self.device.services.on_pause = self._on_pause
        self.lock = threading.Condition(threading.Lock())
        self.timeline = Timeline(self.device.executor)
        self.streams = Streams(self.timeline, self.lock)
        self.blocks = Blocks(self.device.memory, settings.padding)
        if checker := self.device.checker:
            checker.listener, self.blocks.initialised = ledger.add_findings, checker.initialised
        self.code = Code(self.device, registry)
        self.handles = Handles()
        self.default_pool = self.pool = Pool()
        self.options: dict[object, int] = {}  # what the program may set, and only reads back
        self.threads = 0
        self.origin_us = ledger.end_us  # of its timestamps, so that they follow the last program's
        if settings.profiles or settings.timeline:
            profiler = self.device.start_profiler(
                ledger.record, settings.profiles, settings.timeline
            )
            profiler.process, profiler.origin_us = pid, self.origin_us
        self.last_stream, self.last_kernel_end_us = 0, 0.0
        self.folder = Path(f"/proc/{pid}/cwd")
        self._output: list[tuple[int, bytes]] = []

    def stream(self, handle: int) -> Stream:
        if handle in (0, HIP.hipStreamLegacy):
            return self.streams.null
        if handle != HIP.hipStreamPerThread:
            return self.handles.find(Stream, handle)
        if "stream" not in current.caller.state:
            current.caller.state["stream"] = self.streams.create(0, 0)
        return current.caller.state["stream"]

    def function(self, kernel: int) -> Function:
        """By the address of a kernel's host stub, or by the handle of a module's function."""
        if kernel in self.handles:
            return self.handles.find(Function, kernel)
        return self.code.function(kernel)

    def synchronize(self, works: list[Work]) -> None:
        self.timeline.wait_for_device(self.streams.finish(works))
        self.deliver_output()

    def query(self, works: Iterable[Work]) -> int:
        if not self.streams.are_done(works):
            return HIP.hipErrorNotReady
        self.deliver_output()
        return HIP.hipSuccess

    def deliver_output(self) -> None:
        """What kernels print appears when the host waits, which is when they would have run."""
        for file, text in self._output:
            current.caller.write(file, text, Order.PRINT)
        self._output.clear()

    def end(self) -> None:
        self.streams.has_ended = True
        with self.lock:
            self.lock.notify_all()

    def release(self) -> None:
        """Give the host its memory back, without waiting for the garbage collector."""
        with self.lock:
            for allocation in self.device.memory.allocations():
                self.device.memory.free(allocation)

    def _hold_output(self, file: int, text: bytes) -> None:
        self._output.append((file, text))

    def _on_pause(self, launch: Launch) -> None:
        if self.streams.has_ended:
            raise ProgramGone
        self.ledger.running = (launch.kernel.name, launch.finished_share)
