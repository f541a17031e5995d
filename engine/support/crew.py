"""Host threads that help one, their leader, with its jobs in compiled code.

A job is a `callback(argument, seat)`. The leader calls it from seat 0, and so does each helper that
turns up before the leader is done. The callers claim the job's numbered tasks in rising order. So
nobody waits for a thread that the host is not running, unless that has claimed a task.
"""

import contextlib
import os
import threading
from typing import Any

import numpy as np
from llvmlite import ir

from engine.support.host_memory import address_of, aligned_zeros
from engine.support.native import (
    I8,
    I32,
    I64,
    call_back,
    entry_point,
    inlined,
    operation,
    record_viewer,
)
from engine.support.thread_count import MOST_THREADS

_CLOSED = 1 << 40  # is added to the door, or to the next task
_NO_TASK = 1 << 62
_DONE = 2
_EAGER_POLLS = 256  # after which a waiting thread lets others run between polls
_IDLE_POLLS = 4096  # after which a helper leaves: a few milliseconds
_LINE_WORDS = 16  # what threads write often is kept two host cache lines apart

CREW = np.dtype(
    [
        ("door", np.int64, _LINE_WORDS),  # counts the helpers in the job
        ("next_task", np.int64, _LINE_WORDS),
        ("jobs", np.int64, _LINE_WORDS),  # counts those that were shared
        ("tasks_in_hand", np.int64, (MOST_THREADS, _LINE_WORDS)),  # by seat
        *((name, np.int64) for name in ("address", "seats", "job", "argument", "is_shared")),
        ("end_task", np.int64),
    ]
)
crew_at = record_viewer(CREW)
_DOOR, _NEXT_TASK, _JOBS, _TASKS_IN_HAND = (CREW.fields[name][1] for name in CREW.names[:4])  # type: ignore[index]


@operation
def fetch_add(builder: Any, address: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", builder.inttoptr(address, I64.as_pointer()), amount, "seq_cst")


@operation
def _take_if_clear(builder: Any, address: Any) -> Any:
    """Sets a byte that is 0 to 1. Returns what it held."""
    pointer = builder.inttoptr(address, I8.as_pointer())
    result = builder.cmpxchg(pointer, I8(0), I8(1), "acquire", "acquire")
    return builder.zext(builder.extract_value(result, 0), I64)


@operation
def _acquire_byte(builder: Any, address: Any) -> Any:
    return builder.zext(
        builder.load_atomic(builder.inttoptr(address, I8.as_pointer()), "acquire", 1), I64
    )


@operation
def end_once(builder: Any, flag: Any) -> None:
    builder.store_atomic(I8(_DONE), builder.inttoptr(flag, I8.as_pointer()), "release", 1)


@operation
def _acquire(builder: Any, address: Any) -> Any:
    return builder.load_atomic(builder.inttoptr(address, I64.as_pointer()), "acquire", 8)


@operation
def _release(builder: Any, address: Any, value: Any) -> None:
    builder.store_atomic(value, builder.inttoptr(address, I64.as_pointer()), "release", 8)


@operation
def _let_others_run(builder: Any, unused: Any) -> None:
    module, name = builder.module, "sched_yield"
    builder.call(
        module.globals.get(name) or ir.Function(module, ir.FunctionType(I32, []), name), []
    )


@inlined
def _after_poll(polls: int) -> int:
    if polls > _EAGER_POLLS:
        _let_others_run((0,))
    return polls + 1


@inlined
def begin_once(flag: int) -> bool:
    """Whether the caller is the first at this byte. Any other waits for that one's `end_once`."""
    polls = 0
    while _acquire_byte((flag,)) != _DONE:
        if not _take_if_clear((flag,)):
            return True
        polls = _after_poll(polls)
    return False


@inlined
def _hand(crew: Any, seat: int) -> int:
    return crew.address + _TASKS_IN_HAND + 8 * _LINE_WORDS * seat


@inlined
def run_job(crew: Any, job: int, argument: int, first: int, end: int, is_large: bool) -> int:
    """Has the tasks from `first` to `end` done. Returns that, or where `stop_claims` ended them."""
    crew.job, crew.argument, crew.next_task[0], crew.end_task = job, argument, first, end
    crew.is_shared = is_large and crew.seats > 1
    if not crew.is_shared:
        call_back((job, argument, 0))
        return crew.end_task
    fetch_add((crew.address + _DOOR, -_CLOSED))
    fetch_add((crew.address + _JOBS, 1))
    _work(crew, 0)
    fetch_add((crew.address + _DOOR, _CLOSED))
    polls = 0
    while _acquire((crew.address + _DOOR,)) != _CLOSED:
        polls = _after_poll(polls)
    return crew.end_task


@inlined
def _work(crew: Any, seat: int) -> None:
    _release((_hand(crew, seat), 0))
    call_back((crew.job, crew.argument, seat))
    _release((_hand(crew, seat), _NO_TASK))


@inlined
def claim(crew: Any, count: int) -> int:
    """The first of `count` tasks. The caller must do those that lie before the job's end."""
    if crew.is_shared:
        return fetch_add((crew.address + _NEXT_TASK, count))
    crew.next_task[0] += count
    return crew.next_task[0] - count


@inlined
def stop_claims(crew: Any) -> None:
    unclaimed = claim(crew, _CLOSED)
    if unclaimed < _CLOSED:
        crew.end_task = min(crew.end_task, unclaimed)


@inlined
def begin_task(crew: Any, seat: int, task: int) -> None:
    """A job that uses `await_earlier_tasks` tells of each."""
    _release((_hand(crew, seat), task if crew.is_shared else _NO_TASK))


@inlined
def await_earlier_tasks(crew: Any, task: int) -> None:
    """What a task does after this, it does in the same order on any number of threads."""
    for seat in range(crew.seats if crew.is_shared else 0):
        polls = 0
        while _acquire((_hand(crew, seat),)) < task:
            polls = _after_poll(polls)


@entry_point
def _help(crew_address: int, seat: int) -> None:
    crew, seen, polls = crew_at(crew_address), 0, 0
    while polls < _IDLE_POLLS:
        jobs, polls = _acquire((crew_address + _JOBS,)), _after_poll(polls)
        if jobs != seen:
            if fetch_add((crew_address + _DOOR, 1)) < _CLOSED and seat < crew.seats:
                _work(crew, seat)
                polls = 0
            fetch_add((crew_address + _DOOR, -1))
            seen = jobs


class _Crew(threading.local):
    """Each thread that launches leads a crew of its own."""

    def __init__(self) -> None:
        self._record = aligned_zeros(1, CREW)
        self._state = self._record[0]
        self._state["address"] = self.address = address_of(self._record)
        self._helpers: dict[int, threading.Thread] = {}
        self.reset()

    def reset(self) -> None:
        self._state["door"][0] = _CLOSED
        self._state["seats"] = self._seats = 1
        self._state["tasks_in_hand"] = _NO_TASK

    def muster(self, threads: int) -> None:
        """Gets ready for jobs on that many. Helpers leave by themselves when none come."""
        if threads == 1 == self._seats:
            return
        self._state["seats"] = self._seats = threads
        for seat in range(1, threads):
            if seat not in self._helpers or not self._helpers[seat].is_alive():
                helper = threading.Thread(target=_serve, args=(self._record, seat), daemon=False)
                with contextlib.suppress(RuntimeError):  # the host allows no more threads
                    helper.start()
                    self._helpers[seat] = helper


def _serve(record: np.ndarray, seat: int) -> None:
    """It keeps the record alive, which may outlast its leader."""
    _help(address_of(record), seat)


crew = _Crew()
os.register_at_fork(after_in_child=crew.reset)  # a helper may have been at the door
