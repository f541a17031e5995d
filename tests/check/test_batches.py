"""Following garbage a batch at a time finds just what following each instruction does."""

import random

import engine
from engine.check.run import batches
from tests.check.test_code import built

PROGRAMS = 120
START = """s_load_dwordx2 s[4:5], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
s_waitcnt lgkmcnt(0)
"""
STEPS = [
    "v_mov_b32 {a}, 1",
    "v_mov_b32 {a}, 1",
    "v_mov_b32 {a}, {b}",
    "v_mov_b32 {a}, {s}",
    "v_add_u32 {a}, {b}, {c}",
    "v_cmp_lt_u32 vcc, 20, v0\ns_nop 4\nv_cndmask_b32 {a}, {b}, {c}, vcc",
    "s_mov_b32 {s}, 3",
    "s_nop 4\nv_readlane_b32 {s}, {a}, 40\ns_nop 4",
    "s_mov_b64 exec, -1",
    "s_mov_b64 exec, 15",
    "s_cmp_eq_u32 {s}, 0\ns_cbranch_scc1 0",
    "ds_write_b32 v1, {a}",
    "ds_read_b32 {a}, v1\ns_waitcnt lgkmcnt(0)",
    "global_store_dword v1, {a}, s[4:5]",
]


def random_body(rng):
    def step():
        a, b, c = (f"v{rng.randrange(2, 5)}" for _ in range(3))
        return rng.choice(STEPS).format(a=a, b=b, c=c, s=f"s{rng.randrange(8, 10)}")

    written = [f"v_mov_b32 v{number}, 0" for number in range(2, 5) if rng.random() < 0.8]
    return START + "\n".join([*written, *(step() for _ in range(16))])


def findings_of_each(code):
    gpu, found = engine.Device("mi300x", "functional", check=True), []
    module, out = gpu.load(code), gpu.zeros(64)
    for number in range(PROGRAMS):
        try:
            module[f"k{number}"].launch(1, 64, out.address.to_bytes(8, "little"), lds_bytes=256)
            found.append([])
        except engine.CheckError as error:
            found.append(list(map(str, error.findings)))
    return found


def test_batches_change_no_finding(monkeypatch):
    rng = random.Random(5)
    code = built([random_body(rng) for _ in range(PROGRAMS)], "gfx942")
    in_batches = findings_of_each(code)
    monkeypatch.setattr(batches, "_starts", lambda _, steps: list(range(len(steps))))
    assert in_batches == findings_of_each(code)
    assert PROGRAMS / 5 < sum(map(bool, in_batches)) < PROGRAMS * 4 / 5
