"""Streams, events and callbacks."""

import operator
from collections.abc import Callable

from engine.runtime.hip.abi import HIP, Refusal, require
from engine.runtime.hip.calls.table import implements
from engine.runtime.hip.connection import Pointer
from engine.runtime.hip.process import Process
from engine.runtime.hip.streams import Callback, Event, Stream, WaitFor, Work
from engine.runtime.hip.transfers import Fill, Place

_LEAST_PRIORITY, _GREATEST_PRIORITY = 1, -1
_RELEASE_FLAGS = (
    HIP.hipEventDisableSystemFence | HIP.hipEventReleaseToDevice | HIP.hipEventReleaseToSystem
)
_EVENT_FLAGS = HIP.hipEventBlockingSync | HIP.hipEventDisableTiming | HIP.hipEventInterprocess
_CONDITIONS: dict[int, Callable[[int, int, int], bool]] = {
    HIP.hipStreamWaitValueGte: lambda found, value, mask: found & mask >= value,
    HIP.hipStreamWaitValueEq: lambda found, value, mask: found & mask == value,
    HIP.hipStreamWaitValueAnd: lambda found, value, mask: found & value & mask != 0,
    HIP.hipStreamWaitValueNor: lambda found, value, mask: ~(found | value) & mask != 0,
}


@implements("hipStreamCreate", "hipStreamCreateWithFlags", "hipStreamCreateWithPriority")
def create(process: Process, out: Pointer, flags: int = 0, priority: int = 0) -> None:
    out.check()
    require(flags in (HIP.hipStreamDefault, HIP.hipStreamNonBlocking), "the flags are unknown")
    priority = min(max(priority, _GREATEST_PRIORITY), _LEAST_PRIORITY)
    out.set(process.handles.give(process.streams.create(flags, priority)))


@implements("hipDeviceGetStreamPriorityRange")
def priority_range(process: Process, least: Pointer, greatest: Pointer) -> None:
    least.set_if_wanted(_LEAST_PRIORITY)
    greatest.set_if_wanted(_GREATEST_PRIORITY)


@implements("hipStreamDestroy")
def destroy(process: Process, handle: int) -> None:
    require(handle > HIP.hipStreamPerThread, "it is a default stream", HIP.hipErrorInvalidHandle)
    stream = process.stream(handle)
    process.streams.destroy(stream)
    process.handles.forget(stream)


@implements("hipStreamQuery")
def query(process: Process, stream: Stream) -> int:
    return process.query(process.streams.ahead_of(stream))


@implements("hipStreamSynchronize")
def synchronize(process: Process, stream: Stream) -> None:
    process.synchronize(process.streams.ahead_of(stream))


@implements("hipStreamGetFlags", read=operator.attrgetter("flags"))
@implements("hipStreamGetPriority", read=operator.attrgetter("priority"))
@implements("hipStreamGetDevice", read=lambda stream: 0)
def describe(process: Process, stream: Stream, out: Pointer, *, read: Callable[..., int]) -> None:
    out.set(read(stream))


@implements("hipGetStreamDeviceId")
def device_of(process: Process, stream: Stream) -> int:
    return 0


@implements("hipStreamAddCallback")
def add_callback(process: Process, handle: int, function: int, data: int, flags: int) -> None:
    stream = process.stream(handle)
    require(function and not flags, "the function is null, or the flags are not 0")
    if stream.capture:
        raise stream.capture.spoil("only hipLaunchHostFunc can be captured")
    process.streams.submit(stream, Callback(function, (handle, HIP.hipSuccess, data)))


@implements("hipLaunchHostFunc")
def launch_host_function(process: Process, stream: Stream, function: int, data: int) -> None:
    require(function, "the function is null")
    process.streams.submit(stream, Callback(function, (data, 0, 0)))


@implements("__wavesweepNextCallback")
def next_callback(process: Process, out: Pointer) -> None:
    callback = process.streams.next_callback()
    process.deliver_output()
    out.set(callback.function, *callback.arguments)


@implements("hipStreamWriteValue32", size=4)
@implements("hipStreamWriteValue64", size=8)
def write_value(process: Process, stream: Stream, to: int, value: int, *, size: int) -> None:
    process.streams.submit(stream, Fill(process, Place(to), (size, 1, 1), value, size))


@implements("hipStreamWaitValue32", size=4)
@implements("hipStreamWaitValue64", size=8)
def wait_value(
    process: Process, stream: Stream, at: int, value: int, flags: int, mask: int, *, size: int
) -> None:
    require(flags in _CONDITIONS, "the condition is unknown")
    at = process.blocks.on_device(at)
    block = process.blocks.holding(at, size)
    if block is None:
        raise Refusal("the pointer is not to device or pinned memory")

    def is_met() -> bool:
        with process.blocks.mirrored():
            found = int.from_bytes(block.view(at, size).tobytes(), "little")
        return _CONDITIONS[flags](found, value, mask)

    process.streams.submit(stream, WaitFor(is_met))


@implements("hipEventCreate", "hipEventCreateWithFlags")
def create_event(process: Process, out: Pointer, flags: int = 0) -> None:
    out.check()
    require(not flags & ~(_EVENT_FLAGS | _RELEASE_FLAGS), "the flags are unknown")
    is_timed_and_shared = flags & HIP.hipEventInterprocess and not flags & HIP.hipEventDisableTiming
    require((flags & _RELEASE_FLAGS).bit_count() <= 1 and not is_timed_and_shared, "flags conflict")
    out.set(process.handles.give(Event(flags)))


@implements("hipEventDestroy")
def destroy_event(process: Process, event: Event) -> None:
    process.handles.forget(event)


@implements("hipEventRecord", "hipEventRecordWithFlags")
def record(process: Process, event: Event, stream: Stream, flags: int = 0) -> None:
    require(flags <= HIP.hipEventRecordExternal, "the flags are unknown")
    process.streams.record(event, stream, is_external=bool(flags))


@implements("hipStreamWaitEvent")
def wait_event(process: Process, stream: Stream, event: Event, flags: int) -> None:
    require(flags <= HIP.hipEventWaitExternal, "the flags are unknown")
    process.streams.wait_for_event(stream, event)


@implements("hipEventQuery")
def query_event(process: Process, event: Event) -> int:
    return process.query(_recorded(event))


@implements("hipEventSynchronize")
def synchronize_event(process: Process, event: Event) -> None:
    process.synchronize(_recorded(event))


@implements("hipEventElapsedTime")
def elapsed(process: Process, out: Pointer, start: Event, stop: Event) -> int:
    out.check()
    works = _recorded(start) + _recorded(stop)
    require(len(works) == 2, "an event was never recorded", HIP.hipErrorInvalidHandle)
    is_timed = not (start.flags | stop.flags) & HIP.hipEventDisableTiming
    require(is_timed, "an event has timing disabled", HIP.hipErrorInvalidHandle)
    if not process.streams.are_done(works):
        return HIP.hipErrorNotReady
    start_us, stop_us = (work.end_us or 0.0 for work in works)
    out.set(0.0 if start is stop else process.timeline.elapsed_ms(start_us, stop_us))
    return HIP.hipSuccess


def _recorded(event: Event) -> list[Work]:
    if event.capture and event.capture.is_open:
        raise event.capture.spoil("the event is part of a capture", HIP.hipErrorCapturedEvent)
    return [event.work] if event.work else []
