"""The programs that are running, and the loop that answers the calls of one of their threads."""

import contextlib
import itertools
import socket
import struct
import time
import traceback

from engine.errors import OutOfMemoryError, SimulationError
from engine.runtime.hip.abi import HIP, PROTOTYPES, Prototype, Refusal, name_in
from engine.runtime.hip.calls.table import entry
from engine.runtime.hip.code import Registry
from engine.runtime.hip.connection import Connection, Order, ProgramGone, current
from engine.runtime.hip.process import Process
from engine.runtime.ledger import Ledger
from engine.runtime.padding import padding_advice
from engine.runtime.settings import Settings

_HEADER = struct.Struct("<qq")  # of a call: the function and the clock
_GREETING = struct.Struct("<QQ")  # whether it is a new process, and the number of it or its parent


class Programs:
    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings, self._ledger = settings, ledger
        self._running: dict[int, Process] = {}
        self._registries: dict[int, Registry] = {}  # a child may first call after its parent's end
        self._numbers, self._threads = itertools.count(1), itertools.count(1)

    def serve(self, line: socket.socket, pid: int) -> None:
        with line, contextlib.suppress(ProgramGone, OSError, struct.error):
            is_new, number = _GREETING.unpack(line.recv(_GREETING.size, socket.MSG_WAITALL))
            if is_new:
                self._attend(line, pid, self._registries.get(number, Registry()))
            elif process := self._running.get(number):
                current.caller = Connection(line, next(self._threads))
                _answer_calls(process, current.caller)

    def end(self) -> None:
        for process in list(self._running.values()):
            process.end()

    def _attend(self, lifeline: socket.socket, pid: int, inherited: Registry) -> None:
        number = next(self._numbers)
        registry = self._registries[number] = Registry(
            dict(inherited.kernels), dict(inherited.variables)
        )
        try:
            process = Process(pid, self._settings, self._ledger, registry)
        except (SimulationError, OSError) as error:
            self._ledger.fail(str(error))
            return
        self._running[number] = process
        self._ledger.count_program()
        try:
            file = process.device.memory.arena.file
            socket.send_fds(lifeline, [number.to_bytes(8, "little")], [file])
            lifeline.recv(1)
        finally:
            del self._running[number]
            process.end()
            process.release()


def _answer_calls(process: Process, caller: Connection) -> None:
    timeline, streams = process.timeline, process.streams
    with process.lock:
        process.threads += 1
    try:
        while request := caller.request():
            number, clock_ns = _HEADER.unpack_from(request)
            with process.lock:
                if streams.has_ended:
                    return
                timeline.host_ran_until(clock_ns / 1000)
                result, is_error = _answer(process, number, request)
                is_alone = process.threads == 1  # polling would take the GIL from the others
                caller.finish_call(result, int(timeline.host_us * 1000), is_error, is_alone)
                streams.last_call = time.monotonic()
            caller.flush()
    finally:
        with process.lock:
            process.threads -= 1


def _answer(process: Process, number: int, request: bytes) -> tuple[int, bool]:
    """The function's result, and whether it becomes the thread's last error."""
    try:
        return entry(number)(process, request) or 0, False
    except Refusal as refusal:
        return _refused(process, PROTOTYPES[number], refusal.code, str(refusal))
    except OutOfMemoryError as error:
        return _refused(process, PROTOTYPES[number], HIP.hipErrorOutOfMemory, str(error))
    except SimulationError as error:
        advice = padding_advice(error, process.device.memory, process.settings.padding)
        process.ledger.fail(f"{error}{advice}")
    except ProgramGone:
        raise
    except Exception:
        process.ledger.fail(f"{PROTOTYPES[number].name} failed\n{traceback.format_exc()}")
    process.deliver_output()
    current.caller.order(Order.ABORT)
    current.caller.flush()
    process.streams.has_ended = True
    # Were the other threads' sockets closed now, one of them might end the program first.
    with contextlib.suppress(OSError):
        current.caller.line.recv(1)
    raise ProgramGone


def _refused(process: Process, prototype: Prototype, code: int, reason: str) -> tuple[int, bool]:
    if prototype.result not in ("hipError_t", "hiprtcResult"):
        return 0, False
    if prototype.name.startswith("__"):
        process.ledger.warn(reason)
    else:
        name = name_in(prototype.result, code)
        process.ledger.note_failure(f"{prototype.name} returned {name}", reason)
    return code, prototype.result == "hipError_t"
