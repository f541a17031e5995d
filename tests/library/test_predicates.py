import pytest

from experiments.gemm.library import Entry, build_record
from experiments.gemm.library.evaluation import objection
from experiments.gemm.library.predicate import any_of, predicate
from tests.library.libraries import BF16, MX_FP8, request
from tests.library.states import state

SPANS = {"DUorMT0": 256, "DUorMT1": 16, "ShiftPtrElemA": 0, "ShiftPtrElemB": 0}
FP4_B = MX_FP8 | {"type_A": "fp8", "type_B": "fp4"}


def cube(side):
    return {"M": side, "N": side, "K": side, "beta": 0}


# Each predicate with a request on either side of its limit.
@pytest.mark.parametrize(
    ("condition", "passes", "fails"),
    [
        (predicate("Free0SizeMultiple", 8, 0), {"M": 24, "N": 7}, {"M": 28}),
        (predicate("Free1SizeMultiple", 8, 0), {"N": 24, "M": 7}, {"N": 28}),
        (predicate("BoundSizeMultiple", 8, -1), {"K": 24, "M": 7}, {"K": 28}),
        (predicate("SizeEqual", 3, 2), {"batch": 3}, {"K": 3}),
        (predicate("SizeGreaterThan", 63, 0), {"M": 64}, {"M": 63}),
        (predicate("SizeLessThan", 129, 1), {"N": 128}, {"N": 129}),
        (predicate("SizeMultiple", 5, 3), {"K": 10}, {"K": 11}),
        (predicate("BatchSizeEqual", 1, 0), {}, {"batch": 2}),
        (predicate("LeadingFree0SizesGreaterOrEqual", 8), {"M": 8}, {"M": 7}),
        (predicate("LeadingFree1SizesGreaterOrEqual", 8), {"N": 8}, {"N": 7}),
        (
            predicate("OperationIdentifierEqual", "Contraction_l_Alik_Bjlk_Cijk_Dijk"),
            {"trans_B": "T"},
            {},
        ),
        (
            predicate("TypesEqual", ["Float8", "Float4", "Half", "Half", "Float8", "Float4"]),
            FP4_B,
            FP4_B | {"type_A": "fp4", "type_B": "fp8"},
        ),
        (
            predicate("TypesEqual", ["Float8_fnuz"] * 2 + ["Half"] * 2 + ["Float8_fnuz"]),
            MX_FP8 | {"gpu": "mi300x"},
            MX_FP8,
        ),
        (predicate("HighPrecisionAccumulate", True), BF16, {}),
        (predicate("BetaZero"), {"beta": 0}, {}),
        (predicate("MXBlockA", 32), {"scale_A": "Separate"}, {"scale_B": "Separate"}),
        (predicate("MXBlockB", 0), {"scale_A": "Separate"}, {"scale_B": "Separate"}),
        (predicate("UseBias", 0), {}, {"bias": True}),
        (predicate("BiasDataTypeWhiteList", ["Float"]), {"bias": True}, BF16 | {"bias": True}),
        (
            predicate("WorkgroupNumberCheck", [16, 32, 4], 0),
            {"M": 16 << 11, "N": 32 << 10, "batch": 2},
            {"M": (16 << 11) + 1, "N": 32 << 10, "batch": 2},
        ),
        (predicate("BufferLoadOffsetLimitCheck", SPANS), {"K": 2**22 - 1}, {"K": 2**22}),
        (
            predicate("BufferLoadOffsetLimitCheck", SPANS | {"ShiftPtrElemB": 16}),
            {"trans_B": "T", "N": 2**26 - 2},
            {"trans_B": "T", "N": 2**26 - 1},
        ),
        (predicate("BufferLoadOffsetLimitCheck_Beta", 64), {"M": 2**24, "beta": 0}, {"M": 2**24}),
        (predicate("BufferLoadOffsetLimitCheck_Beta", 64), {"M": 2**24 - 1}, {"M": 2**24}),
        (predicate("BufferStoreOffsetLimitCheck", 64), BF16 | {"M": 2**24}, {"M": 2**24}),
        (predicate("GlobalSplitUCheckMinK", [32, 4]), {"K": 128}, {"K": 127}),
        (predicate("WorkgroupMappingXCCCheck", [8, -1]), {"gpu": "mi300x"}, {"gpu": "mi300a"}),
        (
            predicate("SynchronizerSizeCheck", [16, 32, 4, 2, 256], 0),
            {"M": 16 * 40, "N": 32 * 32, "batch": 9},
            {"M": 16 * 40 + 1, "N": 32 * 32},
        ),
        # A float cube of side n has n / 6 FLOPs a byte.
        (predicate("AIGreaterThanEqual", 10), cube(60), cube(59)),
        (predicate("AILessThanEqual", 10), cube(60), cube(61)),
        (predicate("CUCount", 80), {"cu_count": 80}, {}),
        (predicate("Processor", "gfx950"), {"gpu": "mi355x"}, {}),
        (predicate("CUCount", 228), {"gpu": "mi300a"}, {}),
        (predicate("PciChipId", 0x75A0), {"gpu": "mi355x"}, {}),
        (predicate("PciChipId", 0x75A3), {"gpu": "mi355x"}, {"gpu": "mi355x", "chip_id": 0x75A0}),
        (
            any_of([predicate("SizeEqual", 1, 0), predicate("SizeEqual", 2, 0)]),
            {"M": 2},
            {"M": 3},
        ),
    ],
    ids=lambda value: getattr(value, "type", ""),
)
def test_limits(condition, passes, fails):
    assert objection(condition, request(**passes)) is None
    assert " fails: " in objection(condition, request(**fails))


def test_an_unsplit_k_may_be_short():
    assert objection(predicate("GlobalSplitUCheckMinK", [32, 1]), request(K=1)) is None


def test_xccs_must_be_a_power_of_two():
    assert "power of two" in objection(predicate("WorkgroupMappingXCCCheck", [6, 228]), request())


@pytest.mark.parametrize(
    "condition",
    [
        predicate("SynchronizerSizeCheck", [1, 2]),
        predicate("SizeEqual", 4),
        predicate("SizeMultiple", 0, 1),
        predicate("BufferLoadOffsetLimitCheck", {"DUorMT0": 1}),
    ],
)
def test_what_cannot_be_evaluated_never_holds(condition):
    assert objection(condition, request()).startswith(f"{condition} cannot be evaluated")


def task_objection(keys, **options):
    entry = Entry(build_record(keys))
    return objection(entry.record.taskPredicate, request(**options), entry)


def test_a_split_k_needs_a_copy_of_d_for_each_part():
    keys = state(GlobalSplitU=4, _WorkspaceSizePerElemC=4)
    need = 100 * 30 * 2 * 4 * 4
    assert task_objection(keys, M=100, N=30, batch=2, workspace=need) is None
    assert f"needs {need} bytes" in task_objection(keys, M=100, N=30, batch=2, workspace=need - 1)
    assert task_objection(keys | {"GlobalSplitU": 1}, workspace=0) is None


@pytest.mark.parametrize(
    ("source", "split", "need"),
    [("D", 1, 100 * 30 * 4), ("D", 2, 2 * 100 * 30 * 4), ("A", 1, 0), ("B", 2, 2 * 3030 * 4)],
)
def test_a_bias_gradient_takes_workspace(source, split, need):
    keys = state(GlobalSplitU=split, _WorkspaceSizePerElemC=4, _WorkspaceSizePerElemBias=4)
    asked = request(M=100, N=30, gradient=True, bias=True, bias_source=source)
    assert Entry(build_record(keys)).workspace_bytes(asked) == need


def test_a_split_k_never_takes_more_than_128_mib():
    keys = state(GlobalSplitU=2, _WorkspaceSizePerElemC=4)
    assert task_objection(keys, M=4096, N=4096, workspace=2**40) is None
    assert "128 MiB" in task_objection(keys, M=4096, N=4097, workspace=2**40)


def test_stream_k_needs_a_tile_for_each_cu_of_the_gpu_that_asks():
    keys = state(StreamK=3, _WorkspaceSizePerElemC=4)
    workspace = 228 * 64 * 32 * 4
    assert task_objection(keys, gpu="mi300a", workspace=workspace) is None
    assert "workspace" in task_objection(keys, gpu="mi300x", workspace=workspace)


def test_work_items_stay_below_two_to_the_32():
    assert task_objection(state(), M=64 << 12, N=32 * (2**12 - 1)) is None
    assert "LaunchLimits" in task_objection(state(), M=64 << 12, N=32 << 12)
