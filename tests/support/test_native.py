import gc
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.errors import TypingError

from engine.support import lean_numba
from engine.support.host_memory import address_of
from engine.support.native import entry_point, f64_at, i64_at, inlined, internal
from engine.support.sources import sources_of

ROOT = Path(__file__).parents[2]
SCRIPT = """
import sys
from engine.support.entry_points import load_declared
from engine.support.native import entry_point

@entry_point
def add(first, second):
    return first + second + %d

load_declared()
print(add(2**40, -2), "engine.support.lean_numba" in sys.modules, "numba" in sys.modules)
"""


def test_the_key_of_compiled_code_covers_every_module_that_it_loads():
    script = (
        "import sys, engine; before = set(sys.modules)\n"
        "import engine.timing.chip\n"
        "for name in set(sys.modules) - before:\n"
        "    if name.startswith('engine.'): print(sys.modules[name].__file__)"
    )
    listed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    loaded = {Path(line) for line in listed.splitlines()}
    compiled = {path for path in loaded if "@inlined" in path.read_text()}
    assert len(compiled) > 5
    others = {ROOT / "engine/emulator/state.py", Path(lean_numba.__file__)}
    assert compiled | others <= sources_of(ROOT / "engine/timing/chip.py")


def test_processes_compile_once_between_them_and_again_after_an_edit(tmp_path):
    def run(processes, addend):
        script = tmp_path / "script.py"
        script.write_text(SCRIPT % addend)
        environment = os.environ | {"WAVESWEEP_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
        children = [
            subprocess.Popen([sys.executable, script], env=environment, stdout=subprocess.PIPE)
            for _ in range(processes)
        ]
        return sorted(child.communicate()[0].decode().split() for child in children)

    total = str(2**40)
    assert run(2, 2) == [[total, "False", "False"], [total, "True", "True"]]
    assert run(1, 3) == [[str(2**40 + 1), "True", "True"]]


def _mixture(whole, real, rounds):
    total = min(whole, rounds, 7) + int(real) + int(whole > 0)
    for turn in range(rounds):
        total += (whole // (turn + 1)) % 5 + abs(turn - 3)
    return max(total, real), min(real, 1.5, whole)


_compiled_mixture = internal(_mixture)


@inlined
def _store(address, pair):
    f64_at(address)[0], f64_at(address)[1] = pair


@entry_point
def _mix(whole, reals, rounds):
    _store(reals, _compiled_mixture(whole, f64_at(reals)[0], rounds))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(-(2**40), 2**40), st.floats(-1e9, 1e9), st.integers(0, 9))
def test_compiled_code_agrees_with_python(whole, real, rounds):
    reals = np.array([real, 0.0])
    _mix(whole, address_of(reals), rounds)
    assert tuple(reals) == _mixture(whole, real, rounds)


def test_numba_optimises_nothing_and_is_left_as_it_was(monkeypatch):
    """If this fails, a new numba has moved what lean_numba relies on."""

    def twice(value):
        return max(value + value, 0) + max(value + value, 1)

    resolved, resolve = [], numba.types.BaseFunction.get_call_type

    def counting(function, context, arguments, keywords):
        resolved.append((function, tuple(arguments)))
        return resolve(function, context, arguments, keywords)

    numba.njit(lambda: 0)()  # numba's run-time library is compiled once in any case
    monkeypatch.setattr(numba.types.BaseFunction, "get_call_type", counting)
    monkeypatch.delattr(numba.core.codegen.CPUCodeLibrary, "finalize")
    monkeypatch.setattr(lean_numba, "_call_types", {})
    text = str(lean_numba.module_of(twice, "twice", -1))
    assert text.count("add nsw i64") == 3 and "alwaysinline" in text
    assert len(resolved) == len(set(resolved)) > 0
    assert numba.types.BaseFunction.get_call_type is counting


def test_an_exception_in_compiled_code_reaches_python():
    @entry_point
    def pick(address, index):
        return (i64_at(address)[0], index)[index]

    cell = np.array([5])
    assert pick(address_of(cell), 0) == 5
    with pytest.raises(RuntimeError, match="exception in pick"):
        pick(address_of(cell), 2)


def test_what_an_entry_point_cannot_do_is_refused():
    captured = 1
    with pytest.raises(TypeError, match="captured"):
        entry_point(lambda: captured)
    with pytest.raises(TypingError, match="must return an integer"):
        entry_point(lambda value: value / 2)(1)
    assert gc.isenabled()
