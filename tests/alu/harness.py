"""Runs a table of ALU instructions in one assembly kernel, and checks each against its oracle."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pytest

import engine
from engine.loader import assemble
from tests.alu.values import LANES, bits_of, dtype_of, inputs, is_float

PARTIAL_EXEC = 0x7F00_FFFF_0000_A5C2
FULL_EXEC = 2**64 - 1
# The first register of each parameter of an oracle. Scalar instructions use the same numbers.
REGISTERS = {"old": 16, "a": 48, "b": 80, "c": 96, "scc": 8, "vcc": 8, "exec": 10}

KERNEL = """
.text
.globl test
.p2align 8
.type test,@function
test:
    s_load_dwordx4 s[4:7], s[0:1], 0
    s_waitcnt lgkmcnt(0)
    v_lshl_add_u32 v0, s2, 6, v0
    v_lshlrev_b32 v0, 2, v0
    {body}
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel test
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 16
    .amdhsa_next_free_vgpr 128
    .amdhsa_next_free_sgpr 100
    .amdhsa_accum_offset 112
    .amdhsa_float_denorm_mode_32 {denormals}
    .amdhsa_float_denorm_mode_16_64 {denormals}
.end_amdhsa_kernel
"""


def launch(lines, rows, arch="gfx942", exec_mask=FULL_EXEC, denormals=3):
    """Run code that finds `rows` at s[4:5], its lane's byte offset in v0 and a mask in s[6:7]."""
    gpu = engine.Device({"gfx942": "mi300x", "gfx950": "mi355x"}[arch], fidelity="functional")
    source = KERNEL.format(body="\n".join(lines), denormals=denormals)
    buffer = gpu.to_device(rows)
    kernel = gpu.load(assemble(source, arch))["test"]
    kernel.launch(rows.shape[1] // 64, 64, [buffer, np.uint64(exec_mask)])
    return buffer.numpy()


def to_rows(values):
    """Each dword of the values as a row. The bits above a 16-bit value are noise."""
    data = np.ascontiguousarray(values).view(np.uint8).reshape(LANES, -1)
    noise = np.full((LANES, -data.shape[1] % 4), 0xA5, np.uint8)
    return np.hstack([data, noise]).view(np.uint32).T


def per_lane(values):
    """Python integers or numpy floats, in tuples where a lane has several."""
    lanes = list(values) if is_float(values.dtype) else values.tolist()
    return [lane[0] if len(lane) == 1 else tuple(lane) for lane in lanes]


@dataclass(eq=False)
class Op:
    """An instruction, its signature such as `u32 u32 -> u32 bool`, and what it gives in one lane.

    The oracle's parameters are the sources a, b and c, and the implicit old (the destination),
    vcc, scc and exec. The operands are filled in after the mnemonic, or at {d}, {a}, {b} and {c}.
    A 16-bit result zeroes the upper half, unless `half` says to which half it goes.
    """

    text: str
    signature: str
    oracle: Callable
    ulps: int = 0
    half: int | None = None
    given: dict = field(default_factory=dict)  # inputs to use in place of the usual ones

    @property
    def file(self):
        return self.text[0]

    @cached_property
    def sources(self):
        names, types = inspect.signature(self.oracle).parameters, self.signature.split("->")[0]
        names = [name for name, item in names.items() if item.default is item.empty]
        types = types.split() if len(types.split()) != 1 else types.split() * len(names)
        return dict(zip(names, types, strict=True))

    @cached_property
    def results(self):
        """The type of each result, by the parameter that shares its registers."""
        flag = "scc" if self.file == "s" else "vcc"
        places = {"bool": (flag, "bool"), "exec": ("exec", "u64")}
        names = self.signature.split("->")[1].split()
        return dict(places.get(name, ("old", name)) for name in names)

    @cached_property
    def values(self):
        """What every register that the instruction touches holds beforehand."""
        values = {"scc": inputs("bool", 7)} if self.file == "s" else {}
        for name, type in self.results.items():
            values[name] = inputs(type if name != "old" or "x" in type else widened(type), 5)
        for position, (name, type) in enumerate(self.sources.items()):
            values[name] = np.reshape(self.given.get(name, inputs(type, position)), (LANES, -1))
        return values

    def registers(self, name):
        first, count = REGISTERS[name], len(to_rows(self.values[name]))
        return range(first, first + count)

    def operand(self, name):
        if (self.sources | self.results)[name] == "bool":
            return "vcc"
        registers = self.registers(name)
        return f"{self.file}[{registers[0]}:{registers[-1]}]"

    def line(self):
        operands = {name: self.operand(name) for name in self.sources if name in "abc"}
        written = [self.operand(name) for name in self.results if name in ("old", "vcc")]
        if "{" in self.text:
            return self.text.format(d=written and written[0], **operands)
        mnemonic, _, modifiers = self.text.partition(" ")
        return f"{mnemonic} {', '.join([*written, *operands.values()])} {modifiers}"

    @cached_property
    def expected(self):
        columns = [per_lane(self.values[name]) for name in self.sources]
        with np.errstate(all="ignore"):
            lanes = [self.oracle(*(column[n] for column in columns)) for n in range(LANES)]
            results = zip(*lanes, strict=True) if len(self.results) > 1 else [lanes]
            named = zip(self.results.items(), results, strict=True)
            return {name: typed(result, type) for (name, type), result in named}


def widened(type):
    return "u32" if dtype_of(type)[0].itemsize < 4 else type


def typed(numbers, type):
    dtype, _ = dtype_of("u32" if type == "bool" else type)
    if is_float(dtype):
        return np.array(numbers).astype(dtype).reshape(LANES, -1)
    wrapped = np.frompyfunc(int, 1, 1)(np.array(numbers, object)) % 2**64
    return wrapped.astype(np.uint64).astype(dtype).reshape(LANES, -1)


def vector_code(op):
    flag = REGISTERS["vcc"]
    masks = [name for name, type in op.sources.items() if type == "bool"]
    return [
        *(f"v_cmp_ne_u32 vcc, 0, v{REGISTERS[name]}" for name in masks),
        "s_mov_b64 exec, s[6:7]",
        op.line(),
        "s_mov_b64 exec, -1",
        f"v_cndmask_b32 v{flag}, 0, 1, vcc",
    ]


def scalar_code(op):
    """Run the instruction once for each lane, on that lane's values."""
    registers = [register for name in op.values for register in op.registers(name)]
    return [
        "s_mov_b32 m0, 63",
        "1:",
        *(f"v_readlane_b32 s{n}, v{n}, m0" for n in registers),
        "s_mov_b64 exec, s[10:11]",
        "s_cmp_lg_u32 s8, 0",
        op.line(),
        "s_cselect_b32 s8, 1, 0",
        "s_mov_b64 s[10:11], exec",
        "s_mov_b64 exec, -1",
        *(f"v_writelane_b32 v{n}, s{n}, m0" for n in registers),
        "s_sub_u32 m0, m0, 1",
        "s_cbranch_scc0 1b",
    ]


class Table:
    """Instructions that run together, since building a kernel for each would be slow."""

    def __init__(self, ops, arch="gfx942", denormals=3, prelude=""):
        self.ops, self.arch, self.denormals, self.prelude = ops, arch, denormals, prelude
        self.parametrize = pytest.mark.parametrize("op", ops, ids=lambda op: op.text)

    @cached_property
    def outcomes(self):
        """By EXEC mask, then by instruction and parameter: what its registers hold afterwards."""
        lines, rows, places = [self.prelude], [], {}
        for op in self.ops:
            moves = []
            for name, values in op.values.items():
                places[op, name] = slice(len(rows), len(rows) + len(op.registers(name)))
                moves += enumerate(op.registers(name), start=len(rows))
                rows += list(to_rows(values))
            address = "v_add_u32 v1, {}, v0\n".format
            lines += [
                address(4 * LANES * r) + f"global_load_dword v{n}, v1, s[4:5]" for r, n in moves
            ]
            lines += ["s_waitcnt vmcnt(0)", *(scalar_code if op.file == "s" else vector_code)(op)]
            lines += [
                address(4 * LANES * r) + f"global_store_dword v1, v{n}, s[4:5]" for r, n in moves
            ]
        masks = [FULL_EXEC] if self.ops[0].file == "s" else [FULL_EXEC, PARTIAL_EXEC]
        after = {m: launch(lines, np.array(rows), self.arch, m, self.denormals) for m in masks}
        return {m: {key: after[m][place] for key, place in places.items()} for m in masks}

    def check(self, op):
        for mask, outcome in self.outcomes.items():
            active = np.array([mask >> lane % 64 & 1 for lane in range(LANES)], bool)
            for name, values in op.values.items():
                before, after = to_rows(values), outcome[op, name]
                if name == "vcc" and name in op.results:
                    before = np.zeros_like(before)
                untouched = ~active if name in op.results else slice(None)
                assert (after[:, untouched] == before[:, untouched]).all(), f"{name} changed"
                if name in op.results:
                    check_result(op, name, before, after, active)


def check_result(op, name, before, after, active):
    expected = op.expected[name]
    got = np.ascontiguousarray(after.T).view(expected.dtype)
    if got.shape != expected.shape:  # a 16-bit result
        halves = np.ascontiguousarray(before.T).view(np.uint16)
        other = 0 if op.half is None else halves[active, 1 - op.half]
        assert (bits_of(got)[active, 1 - (op.half or 0)] == other).all(), "the other half is wrong"
        got = got[:, [op.half or 0]]
    agrees = bits_of(got) == bits_of(expected)
    if is_float(expected.dtype):
        distance = abs(bits_of(got).astype(object) - bits_of(expected).astype(object))
        with np.errstate(invalid="ignore"):
            agrees = np.where(np.isnan(expected), np.isnan(got), distance <= op.ulps)
    wrong = np.flatnonzero(~agrees.all(axis=1) & active)
    if wrong.size:
        given = {source: op.values[source][wrong[0]] for source in op.sources}
        pytest.fail(f"{wrong.size} wrong: {given} gave {got[wrong[0]]}, not {expected[wrong[0]]}")
