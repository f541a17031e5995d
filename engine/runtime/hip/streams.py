"""Streams and events, and the order in which their work is done.

Work is simulated in the call that queues it, and only its times lie in the future. The exception
is work behind a callback or a wait for a value, which is kept until they end.
"""

from __future__ import annotations

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from engine.runtime.hip.abi import HIP, Refusal, ctype, require
from engine.runtime.hip.connection import Order, ProgramGone, current
from engine.runtime.hip.graphs import ChildGraph, Command, Graph, Node
from engine.runtime.hip.handles import Handle
from engine.runtime.hip.timeline import Timeline

_POLL_SECONDS = 0.002
MARKER = Command()


@dataclass(eq=False, slots=True)
class Work:
    command: Command
    stream: Stream
    ready_us: float
    end_us: float | None = None  # None while it is kept
    awaited: int = 0  # how much kept work it must follow
    followers: list[Work] = field(default_factory=list)


class Capture:
    def __init__(self, origin: Stream, mode: int) -> None:
        self.graph, self.origin, self.mode = Graph(), origin, mode
        self.thread = current.caller.thread
        self.is_valid = self.is_open = True

    def spoil(self, reason: str, code: int = HIP.hipErrorStreamCaptureUnsupported) -> Refusal:
        self.is_valid = False
        return Refusal(reason, code)


class Stream(Handle):
    refusal = HIP.hipErrorContextIsDestroyed

    def __init__(self, number: int, flags: int, priority: int) -> None:
        super().__init__()
        self.number, self.flags, self.priority = number, flags, priority
        self.last: Work | None = None
        self.capture: Capture | None = None
        self.last_nodes: list[Node] = []


class Event(Handle):
    refusal = HIP.hipErrorInvalidHandle

    def __init__(self, flags: int) -> None:
        super().__init__()
        self.flags = flags
        self.work: Work | None = None
        self.capture: Capture | None = None
        self.last_nodes: list[Node] = []


@dataclass
class Callback(Command):
    node_type = HIP.hipGraphNodeTypeHost
    function: int
    arguments: tuple[int, int, int]

    def parameters(self) -> object:
        return ctype("hipHostNodeParams")(self.function, self.arguments[0])


@dataclass
class WaitFor(Command):
    is_met: Callable[[], bool]

    def run(self, ready_us: float, stream: int) -> float | None:
        return ready_us if self.is_met() else None


@dataclass
class _EventCommand(Command):
    event: Event

    def parameters(self) -> Event:
        return self.event


class RecordEvent(_EventCommand):
    node_type = HIP.hipGraphNodeTypeEventRecord


class WaitEvent(_EventCommand):
    node_type = HIP.hipGraphNodeTypeWaitEvent


class Streams:
    """Its caller holds `lock`, which waits let go of."""

    def __init__(self, timeline: Timeline, lock: threading.Condition) -> None:
        self.timeline, self._lock = timeline, lock
        self.has_ended = False
        self.last_call = 0.0
        self._numbers = itertools.count()
        self._all: dict[Stream, None] = {}
        self._destroyed: deque[Stream] = deque()
        self.null = self.create(0, 0)
        self._released: deque[Work] = deque()
        self._polled: list[Work] = []
        self._callbacks: deque[Work] = deque()  # ready for the program to call; one may be running
        self._is_calling_back = self._has_callback_thread = False
        self._waiters = 0

    def create(self, flags: int, priority: int) -> Stream:
        stream = Stream(next(self._numbers), flags, priority)
        self._all[stream] = None
        return stream

    def destroy(self, stream: Stream) -> None:
        """It goes once its work is done."""
        stream.capture = None
        self._destroyed.append(stream)
        while self._destroyed and not self._is_busy(self._destroyed[0].last):
            del self._all[self._destroyed.popleft()]

    def submit(self, stream: Stream, command: Command) -> Work | None:
        """None if the stream is being captured."""
        if capture := stream.capture:
            require(capture.is_valid, "the capture failed", HIP.hipErrorStreamCaptureInvalidated)
            stream.last_nodes = [capture.graph.add(command, stream.last_nodes)]
            return None
        after = self.ahead_of(stream)
        is_free = isinstance(command, _EventCommand)
        issued_us = self.timeline.record() if is_free else self.timeline.issue()
        stream.last = self._queue(command, stream, after, issued_us)
        return stream.last

    def ahead_of(self, stream: Stream) -> list[Work]:
        """What new work must follow. The null stream and the blocking ones wait for each other."""
        if stream.capture:
            raise stream.capture.spoil("the stream is being captured")
        if stream.flags & HIP.hipStreamNonBlocking:
            peers = [stream]
        elif stream is self.null:
            peers = [each for each in self._all if not each.flags & HIP.hipStreamNonBlocking]
        else:
            peers = [stream, self.null]
        for peer in peers:
            if peer.capture:
                reason = "the null stream would wait for a stream that is being captured"
                raise peer.capture.spoil(reason, HIP.hipErrorStreamCaptureImplicit)
        return [peer.last for peer in peers if peer.last]

    def everything(self) -> list[Work]:
        return [stream.last for stream in self._all if stream.last]

    def capturing(self) -> list[Stream]:
        return [stream for stream in self._all if stream.capture]

    def record(self, event: Event, stream: Stream, is_external: bool = False) -> None:
        """In a capture, an event only links streams, unless it is external."""
        if stream.capture and not is_external:
            event.capture, event.last_nodes = stream.capture, stream.last_nodes
        else:
            self.submit(stream, RecordEvent(event))

    def wait_for_event(self, stream: Stream, event: Event) -> None:
        capture = event.capture
        if capture and capture.is_open:
            if stream.capture not in (None, capture):
                raise capture.spoil("it joins two captures", HIP.hipErrorStreamCaptureMerge)
            if stream is self.null:
                raise capture.spoil("it is the null stream", HIP.hipErrorStreamCaptureImplicit)
            stream.capture = capture
            stream.last_nodes = list(dict.fromkeys(stream.last_nodes + event.last_nodes))
        elif event.work:
            self.submit(stream, WaitEvent(event))

    def are_done(self, works: Iterable[Work]) -> bool:
        self._advance()
        if any(map(self._is_busy, works)):
            self.timeline.issue()
            return False
        return True

    def finish(self, works: list[Work]) -> float:
        """Wait until they have been simulated. Returns when the last of them ends."""
        if self._polled or self._callbacks:
            self._waiters += 1
            try:
                self._advance()
                self._lock.notify_all()
                while any(work.end_us is None for work in works):
                    self._sleep(None)
            finally:
                self._waiters -= 1
        return max((work.end_us or 0.0 for work in works), default=float("-inf"))

    def next_callback(self) -> Callback:
        """For the program's thread of callbacks, which has just ended the last one."""
        if self._is_calling_back:
            self._end(self._callbacks.popleft(), self.timeline.issue_us)
            self._is_calling_back = False
        while True:
            self._advance()
            self._lock.notify_all()
            if self._callbacks and self._is_due(self._callbacks[0]):
                self._is_calling_back = True
                self.timeline.wait_for_device(self._callbacks[0].ready_us)
                assert isinstance(self._callbacks[0].command, Callback)
                return self._callbacks[0].command
            self._sleep(_POLL_SECONDS if self._callbacks or self._polled else None)

    def _is_due(self, callback: Work) -> bool:
        """Calling it moves the host's clock on, so a program may first queue all that it has."""
        is_quiet = time.monotonic() - self.last_call > _POLL_SECONDS
        return bool(self._waiters) or is_quiet or callback.ready_us <= self.timeline.issue_us

    def _is_busy(self, work: Work | None) -> bool:
        return work is not None and (work.end_us is None or work.end_us > self.timeline.issue_us)

    def _sleep(self, seconds: float | None) -> None:
        if self.has_ended:
            raise ProgramGone
        current.caller.order(Order.COUNT_CALL, False)
        current.caller.flush()
        self._lock.wait(seconds)
        current.caller.order(Order.COUNT_CALL, True)
        current.caller.flush()

    def _queue(self, command: Command, stream: Stream, after: list[Work], at_us: float) -> Work:
        if isinstance(command, ChildGraph):
            works: dict[Node, Work] = {}
            for node in command.graph.in_order():
                inputs = [works[each] for each in node.after] or after
                step = node.command if node.is_enabled else MARKER
                works[node] = self._queue(step, stream, inputs, at_us)
            command, after = MARKER, [*after, *works.values()]
        elif isinstance(command, WaitEvent) and command.event.work:
            after = [*after, command.event.work]
        work = Work(command, stream, at_us)
        if isinstance(command, RecordEvent):
            command.event.work, command.event.capture = work, None
        for earlier in after:
            if earlier.end_us is None:
                earlier.followers.append(work)
                work.awaited += 1
            else:
                work.ready_us = max(work.ready_us, earlier.end_us)
        if not work.awaited:
            self._start(work)
        return work

    def _start(self, work: Work) -> None:
        self.timeline.enter_stream(work.stream.number)
        if isinstance(work.command, Callback):
            self._callbacks.append(work)
        elif (end_us := work.command.run(work.ready_us, work.stream.number)) is not None:
            self._end(work, end_us)
            return
        else:
            self._polled.append(work)
        if not self._has_callback_thread:  # which also polls
            current.caller.order(Order.START_CALLBACKS)
            self._has_callback_thread = True
        self._lock.notify_all()

    def _end(self, work: Work, end_us: float) -> None:
        work.end_us = end_us
        for follower in work.followers:
            follower.ready_us = max(follower.ready_us, end_us)
            follower.awaited -= 1
            if not follower.awaited:
                self._released.append(follower)
        work.followers.clear()

    def _advance(self) -> None:
        """Do the kept work that can now be done."""
        while True:
            while self._released:
                self._start(self._released.popleft())
            for work in list(self._polled):
                ready_us = max(work.ready_us, self.timeline.issue_us)
                if (end_us := work.command.run(ready_us, work.stream.number)) is not None:
                    self._polled.remove(work)
                    self._end(work, end_us)
            if not self._released:
                return
