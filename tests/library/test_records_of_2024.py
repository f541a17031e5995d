"""States that TensileLite wrote in 2024 give the records that it built from them then."""

import pytest

from experiments.gemm.library import build_record
from tests.library.states import state_of_2024, type_checks

HALF = {"DataType": 4, "ComputeDataType": 0, "HighPrecisionAccumulate": True}
ACTIVATED = HALF | {"Activation": True, "ActivationType": "hipblaslt_all"}


def predicates(keys):
    return {each.type: each.value for each in build_record(keys).problemPredicate.conjuncts()}


def test_every_predicate_in_order():
    types = ACTIVATED | {"DataType": 13, "DestDataType": 12, "TransposeA": False}
    types |= {"UseBias": 1, "BiasDataTypeList": [7, 0], "UseScaleAB": "Scalar"}
    keys = state_of_2024(
        types,
        AssertFree0ElementMultiple=8,
        AssertSummationElementMultiple=32,
        GlobalSplitU=3,
        GlobalSplitUAlgorithm="MultipleBufferSingleKernel",
        MIWaveTile=[2, 3],
        NumElementsPerBatchStore=2,
    )
    spans = {"ShiftPtrElemB": 0, "ShiftPtrElemA": 0, "DUorMT1": 32, "DUorMT0": 16}
    assert build_record(keys).to_dict()["problemPredicate"]["value"] == [
        {"type": "BoundSizeMultiple", "index": -1, "value": 32},
        {"type": "Free0SizeMultiple", "index": 0, "value": 8},
        {"type": "WorkspaceCheck", "index": 0, "value": [4, 0, 3]},
        {"type": "OperationIdentifierEqual", "value": "Contraction_l_Ailk_Bljk_Cijk_Dijk"},
        *type_checks(
            ["Float8", "BFloat8", "BFloat8", "BFloat8", "Float8BFloat8"],
            BiasDataTypeWhiteList=["Float", "BFloat16"],
            ActivationEnumWhiteList=["None", "Gelu", "Relu"],
            Activation="Hipblaslt_all",
            UseBias=1,
            UseScaleAB="Scalar",
        ),
        {"type": "SynchronizerSizeCheck", "index": 0, "value": [64, 32, 6, 4, 256]},
        {"type": "LeadingFree0SizesGreaterOrEqual", "value": 2},
        {"type": "LeadingFree1SizesGreaterOrEqual", "value": 1},
        {"type": "KernelLanguageCompatible", "value": "Assembly"},
        {"type": "DeterministicMode", "value": False},
        {"type": "BufferLoadOffsetLimitCheck", "value": spans},
        {"type": "BufferLoadOffsetLimitCheck_Beta", "value": 32},
        {"type": "BufferStoreOffsetLimitCheck", "value": 32},
        {"type": "GlobalSplitUCheckMinK", "value": [32, 3]},
        {"type": "WorkgroupMappingXCCCheck", "value": [1, -1]},
    ]


def test_only_the_fields_of_its_time_are_written():
    older = build_record(state_of_2024(SolutionIndex=6)).to_dict()
    later = build_record(state_of_2024({"MXBlockA": 0})).to_dict()
    assert later.keys() - older.keys() == {"customKernel", "taskPredicate"}
    assert older["problemType"].keys() - later["problemType"].keys() == {"computeInputType"}
    assert older["sizeMapping"].keys() - later["sizeMapping"].keys() == {"CustomKernelName"}
    assert older["libraryLogicIndex"] == 6
    support = {"version": 2, "gsu": True, "wgm": True, "staggerU": True, "useUniversalArgs": True}
    assert older["internalArgsSupport"] == support


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, {"globalAccumulation": 2, "workspaceSizePerElemC": 4, "workGroupMapping": 8}),
        ({"GlobalSplitUAlgorithm": "SingleBuffer"}, {"globalAccumulation": 1}),
        ({"StreamK": 3, "GlobalSplitU": 2}, {"globalAccumulation": 4, "globalSplitU": 0}),
        ({"StreamKAtomic": 1}, {"streamKAtomic": 0}),
        ({}, {"staggerU": 32, "staggerStrideShift": 3}),
        ({"StaggerU": 0, "StaggerUMapping": 2}, {"staggerUMapping": 0, "staggerStrideShift": 0}),
        ({"WorkGroupMappingXCC": -8}, {"workGroupMappingXCC": 8}),
        ({"GlobalReadVectorWidthA": -1, "MatrixInstruction": [16, 16, 16, 1]}, {"grvwA": 4}),
    ],
)
def test_stale_keys_are_derived_again(keys, expected):
    mapping = build_record(state_of_2024(HALF, **keys)).to_dict()["sizeMapping"]
    assert mapping.items() >= expected.items()


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        (HALF | {"ActivationType": "all"}, {"Activation": "None"}),
        (HALF | {"UseE": True, "BiasSrc": "A"}, {"UseE": False, "BiasSrcWhiteList": [3]}),
        (HALF | {"UseBias": 1}, {"BiasDataTypeWhiteList": ["Float", "Half"]}),
        (HALF | {"ComputeDataType": 4}, {"ActivationComputeType": "Float"}),
        (HALF | {"Sparse": 1}, {"BoundSizeMultiple": 8}),
        (HALF | {"UseBias": 1, "Gradient": True}, {"WorkspaceCheck": [4, 4, 1]}),
        (ACTIVATED | {"Gradient": True}, {"UseE": True, "ActivationEnumWhiteList": ["Dgelu"]}),
        (ACTIVATED | {"ActivationComputeDataType": 7}, {"ActivationComputeType": "Float"}),
        (
            ACTIVATED | {"DataType": 8, "ComputeDataType": 6, "ActivationType": "all"},
            {"ActivationEnumWhiteList": ["None", "Abs", "Clippedrelu", "Leakyrelu", "Relu"]},
        ),
    ],
)
def test_a_problem_type_is_made_consistent(types, expected):
    assert predicates(state_of_2024(types)).items() >= expected.items()
