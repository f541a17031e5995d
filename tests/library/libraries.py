"""Requests and small libraries for the tests."""

import engine
from experiments.gemm.library import Entry, Library, Request, Row, Table, build_record
from experiments.gemm.problem.definition import Problem
from experiments.gemm.problem.features import Features
from tests.library.states import state

BF16 = {"type_A": "bf16", "type_B": "bf16", "type_C": "bf16", "type_D": "bf16"}
MX_FP8 = {
    "type_A": "fp8",
    "type_B": "fp8",
    "type_C": "half",
    "type_D": "half",
    "scale_A": "Separate",
    "scale_B": "Separate",
    "gpu": "mi355x",
}


def request(gpu="mi300x", **options):
    """For TN unless told otherwise. The options are a problem's, features and a request's."""
    known = Problem.parameters().keys() | Features.parameters().keys()
    own = {name: value for name, value in options.items() if name not in known}
    problem = Problem.pick({"trans_A": "T"} | options)
    return Request(problem, engine.load_gpu(gpu), features=Features.pick(options), **own)


def library_of(*solutions):
    """From pairs of (M, N, K) and a state. The solutions are numbered in that order."""
    entries, rows = [], []
    for index, ((m, n, k), keys) in enumerate(solutions):
        entries.append(Entry(build_record(keys | {"SolutionIndex": index})))
        rows.append(Row((m, n, 1, k), index))
    return Library(entries, [Table(rows)])


def custom_name(fields="_WGT_16x16x128_UR_2", a="", b=""):
    return f"RR_GEMM_TN_FP8_FP8_Half_Half_Float_SA_BE8M0_32{a}_SB_BE8M0_32{b}{fields}"


def mx_state(name, types=None, **keys):
    """A state that suits MX_FP8."""
    fp8 = {"DataType": 15, "DestDataType": 4, "HighPrecisionAccumulate": True}
    blocks = {"MXBlockA": 32, "MXBlockB": 32}
    return state(fp8 | blocks | (types or {}), CustomKernelName=name, ISA="gfx950", **keys)


def chosen(library, **options):
    """The index of the selected solution, or None."""
    selection = library.select(request(**options))
    return selection and selection.entry.record.index


def reasons(library, **options):
    losers = library.explain(request(**options))
    return {loser.entry.record.index: loser.reason for loser in losers}
