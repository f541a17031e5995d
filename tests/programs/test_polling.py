"""When the two ends of a call poll for each other. The clock is made up, so nothing is timed."""

import socket
import struct
from types import SimpleNamespace

import pytest

from engine.runtime.hip import connection
from engine.runtime.hip.connection import POLL_NS, REST_NS, Connection


class Program:
    """Each reading of the clock takes a tenth of a poll."""

    def __init__(self, ours, theirs):
        self.caller, self.line = Connection(ours, 1), theirs
        self.now = self.call_at = 0

    def monotonic_ns(self):
        self.now += POLL_NS // 10
        if self.call_at and self.now >= self.call_at:
            self.call_at = 0
            self.line.sendall(b"call")
        return self.now

    def call_after(self, ns):
        self.call_at = self.now + ns
        assert self.caller.request() == b"call"

    def told_to_poll(self, may_poll=True):
        self.caller.finish_call(0, 0, False, may_poll)
        self.caller.flush()
        return struct.unpack("<7Q", self.line.recv(56))[4]


@pytest.fixture
def program(monkeypatch):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.settimeout(10)
        program = Program(ours, theirs)
        monkeypatch.setattr(connection, "time", SimpleNamespace(monotonic_ns=program.monotonic_ns))
        yield program


def test_polling_goes_on_while_calls_come_quickly(program):
    for _ in range(3):
        assert program.told_to_poll() == POLL_NS
        program.call_after(POLL_NS // 2)


def test_a_poll_that_runs_out_is_followed_by_a_rest(program):
    assert program.told_to_poll() == POLL_NS
    program.call_after(POLL_NS + 2 * POLL_NS // 10)  # at the reading that ends the poll
    assert program.told_to_poll() == 0
    program.now += REST_NS
    assert program.told_to_poll() == POLL_NS


def test_a_thread_with_company_does_not_poll(program):
    assert program.told_to_poll(may_poll=False) == 0


def test_a_thread_that_ends_during_a_poll_is_noticed(program):
    program.told_to_poll()
    program.line.close()
    assert program.caller.request() == b""
