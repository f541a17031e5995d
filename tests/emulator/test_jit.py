import ctypes
import functools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from engine.emulator.codegen import jit as jit_module
from engine.emulator.codegen.flow import leave, shared
from engine.emulator.codegen.function import Routine, Unsupported
from engine.emulator.codegen.jit import Jit
from engine.emulator.codegen.pointers import Pointer
from engine.emulator.codegen.values import F16, F32, U64


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WAVESWEEP_CACHE_DIR", str(tmp_path))


@shared
def doubled(value):
    return value * 2


def doubling(number, written):
    def write():
        written.append(number)
        leave(doubled(U64(number)))

    return Routine(f"doubling {number}", "i64", (), write)


def call(jit, routine):
    return ctypes.CFUNCTYPE(ctypes.c_int64)(jit.resolve([routine])[routine])()


def test_another_process_loads_routines_and_their_callees_from_disk():
    written, first, second = [], Jit(), Jit()
    assert [call(first, doubling(n, written)) for n in (3, 4)] == [6, 8]
    assert call(second, doubling(4, written)) == 8
    assert written == [3, 4]


def test_damaged_files_are_compiled_again(tmp_path):
    written = []
    call(Jit(), doubling(3, written))
    largest = max(tmp_path.glob("handlers/*/*"), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-9])
    assert call(Jit(), doubling(3, written)) == 6
    assert written == [3, 3]


def test_threads_that_start_together_share_one_jit(monkeypatch):
    def slow_jit():
        time.sleep(0.05)
        return Jit()

    def first_use(number):
        return jit_module.jit(), call(jit_module.jit(), doubling(number, []))

    monkeypatch.setattr(jit_module, "_only_jit", functools.cache(slow_jit))
    with ThreadPoolExecutor(4) as threads:
        jits, values = zip(*threads.map(first_use, range(4)), strict=True)
    assert (len(set(jits)), values) == (1, (0, 2, 4, 6))


def test_code_for_another_cpu_is_not_reused(monkeypatch):
    written = []
    call(Jit(), doubling(3, written))
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    monkeypatch.setenv("NUMBA_CPU_FEATURES", "+64bit")
    assert call(Jit(), doubling(3, written)) == 6
    assert written == [3, 3]


def test_a_refusal_leaves_the_rest_of_its_batch_alone():
    def refuse():
        raise Unsupported("no reason")

    jit, refused, fine = Jit(), Routine("refused", "i64", (), refuse), doubling(1, [])
    assert str(jit.resolve([refused, fine])[refused]) == "no reason"
    assert call(jit, fine) == 2


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_halves_convert_on_the_plainest_cpu(monkeypatch):
    def write():
        cell = Pointer("%p0")
        cell.store(cell.load(F32).to(F16).to(F32))
        leave(U64(0))

    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    monkeypatch.setenv("NUMBA_CPU_FEATURES", "")
    jit, routine = Jit(), Routine("round_to_half", "i64", ("ptr",), write)
    round_to_half = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(jit.resolve([routine])[routine])
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[1:] + halves[:-1]) / 2
    extremes = np.float32([65519.996, 65520, 1e30, -1e-30])
    values = np.concatenate([halves, ties, np.nextafter(ties, 0), extremes])
    expected = values.astype(np.float16).astype(np.float32)
    for address in values.ctypes.data + 4 * np.arange(len(values)):
        round_to_half(int(address))
    np.testing.assert_array_equal(values, expected)
