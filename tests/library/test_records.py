import re

import msgpack
import pytest

from experiments.gemm.generator.solution import Solution
from experiments.gemm.library import LibraryError, build_record, read_record
from tests.library.states import FIXTURES, fixture, state, type_checks

UNSWIZZLED = [{"type": f"SwizzleTensor{side}", "value": False} for side in "AB"]


def members(predicate):
    return [member.to_dict() for member in predicate.conjuncts()]


def values(keys, kind):
    """The values of a state's problem predicates of one type."""
    found = build_record(keys).problemPredicate.conjuncts()
    return [member.value for member in found if member.type == kind]


def test_fields_of_a_split_k_state():
    record = read_record(FIXTURES / "split_k.yaml").to_dict()
    for name in ("problemPredicate", "taskPredicate", "hardwarePredicate"):
        del record[name]
    assert record == {
        "index": 17,
        "name": "Cijk_Ailk_Bjlk_F8HS_BH_MT128x48x32_GSU4_WGM6",
        "kernelName": "Cijk_Ailk_Bjlk_F8HS_BH_MT128x48x32",
        "libraryLogicIndex": 5,
        "problemType": {
            "operationIdentifier": "Contraction_l_Ailk_Bjlk_Cijk_Dijk",
            "aType": "Float8_fnuz",
            "bType": "Half",
            "cType": "BFloat16",
            "dType": "BFloat16",
            "computeInputTypeA": "Half",
            "computeInputTypeB": "Half",
            "computeType": "Float",
            "transA": False,
            "transB": True,
            "highPrecisionAccumulate": True,
            "stridedBatched": True,
            "useBeta": True,
            "useBias": 1,
            "eType": "BFloat16",
            "biasSrcWhiteList": [3],
            "biasDataTypeWhiteList": ["Float", "Half", "BFloat16"],
            "useE": False,
            "useScaleAB": "",
            "useScaleCD": False,
            "useScaleAlphaVec": 0,
            "useInitialStridesAB": False,
            "useInitialStridesCD": False,
            "groupedGemm": False,
            "useGradient": False,
            "activationType": "None",
            "activationArgLength": 0,
            "activationComputeDataType": "Float",
            "activationNoGuard": False,
            "sparse": 0,
            "f32XdlMathOp": "Float",
            "supportDeviceUserArguments": True,
            "outputAmaxD": False,
            "swizzleTensorA": False,
            "swizzleTensorB": False,
            "mxScaleFormat": 0,
            "mxBlockA": 0,
            "mxBlockB": 0,
            "stochasticRounding": False,
        },
        "sizeMapping": {
            "macroTile": [128, 48, 1],
            "depthU": 32,
            "waveNum": 3,
            "workGroup": [16, 12, 1],
            "matrixInstruction": [16, 16, 16, 1],
            "WaveGroup": [1, 3],
            "globalSplitU": 4,
            "globalAccumulation": 2,
            "workspaceSizePerElemC": 4,
            "workGroupMapping": 6,
            "workGroupMappingXCC": 8,
            "workGroupMappingXCCGroup": -1,
            "staggerU": 64,
            "clusterDim": [1, 1],
            "grvwA": 8,
            "grvwB": 4,
            "gwvwC": 2,
            "gwvwD": 2,
            "OneLDSBuffer": 1,
            "UnrollMajorLDSA": 0,
            "UnrollMajorLDSB": 1,
            "tileProcessingStrategy": "None",
            "threadTile": [4, 4],
            "staggerUMapping": 0,
            "staggerStrideShift": 0,
            "globalSplitUPGR": 16,
            "packBatchDims": 0,
            "magicDivAlg": 2,
            "streamK": 0,
            "streamKAtomic": 0,
            "sourceKernel": False,
            "workspaceSizePerElemBias": 0,
            "activationFused": True,
            "globalSplitUCoalesced": False,
            "globalSplitUWorkGroupMappingRoundRobin": False,
        },
        "internalArgsSupport": {
            "version": 2,
            "persistentLoopArgsVersion": 0,
            "gsu": True,
            "wgm": False,
            "staggerU": True,
            "useUniversalArgs": False,
        },
        "customKernel": {},
        "debugKernel": True,
        "ideals": {32: 11.5, 4096: 96.25},
        "linearModel": {"slope": 0.5, "intercept": 3.0, "max": 100.0},
    }


def test_predicates_of_a_split_k_state():
    record = read_record(FIXTURES / "split_k.yaml").to_dict()
    types = ["Float8_fnuz", "Half", "BFloat16", "BFloat16", "Half", "Half"]
    spans = {"DUorMT0": 32, "DUorMT1": 32, "ShiftPtrElemA": 8, "ShiftPtrElemB": 0}
    assert record["problemPredicate"] == {
        "type": "And",
        "value": [
            {"type": "Free0SizeMultiple", "index": 0, "value": 2},
            {"type": "Free1SizeMultiple", "index": 0, "value": 8},
            {"type": "BoundSizeMultiple", "index": -1, "value": 16},
            {"type": "OperationIdentifierEqual", "value": "Contraction_l_Ailk_Bjlk_Cijk_Dijk"},
            *type_checks(types, UseBias=1, BiasDataTypeWhiteList=["Float", "Half", "BFloat16"]),
            *UNSWIZZLED,
            {"type": "MXBlockA", "value": 0},
            {"type": "MXBlockB", "value": 0},
            {"type": "WorkgroupNumberCheck", "index": 0, "value": [128, 48, 4]},
            {"type": "LeadingFree0SizesGreaterOrEqual", "value": 8},
            {"type": "LeadingFree1SizesGreaterOrEqual", "value": 4},
            {"type": "KernelLanguageCompatible", "value": "Assembly"},
            {"type": "BufferLoadOffsetLimitCheck", "value": spans},
            {"type": "BufferLoadOffsetLimitCheck_Beta", "value": 48},
            {"type": "BufferStoreOffsetLimitCheck", "value": 48},
            {"type": "GlobalSplitUCheckMinK", "value": [32, 4]},
            {"type": "WorkgroupMappingXCCCheck", "value": [8, -1]},
        ],
    }
    assert record["taskPredicate"] == {
        "type": "And",
        "value": [{"type": "WorkspaceCheck"}, {"type": "LaunchLimits"}],
    }
    chip = [{"type": "Processor", "value": "gfx942"}, {"type": "CUCount", "value": 304}]
    assert record["hardwarePredicate"] == {
        "type": "AMDGPU",
        "value": {"type": "And", "value": chip},
    }


def test_record_of_a_persistent_mx_state():
    record = read_record(FIXTURES / "mx_stream_k.yaml")
    spans = {"DUorMT0": 64, "DUorMT1": 256, "ShiftPtrElemA": 0, "ShiftPtrElemB": 0}
    assert members(record.problemPredicate) == [
        {"type": "OperationIdentifierEqual", "value": "Contraction_l_Alik_Bljk_Cijk_Dijk"},
        *type_checks(["Float8", "Float4", "Float", "Float", "Float8", "Float4"]),
        *UNSWIZZLED,
        {"type": "MXBlockA", "value": 32},
        {"type": "DataTypeMXSA", "value": "E8"},
        {"type": "MXBlockFreeA", "value": 1},
        {"type": "MXBlockB", "value": 16},
        {"type": "DataTypeMXSB", "value": "Float8"},
        {"type": "MXBlockFreeB", "value": 2},
        {"type": "LeadingFree0SizesGreaterOrEqual", "value": 1},
        {"type": "LeadingFree1SizesGreaterOrEqual", "value": 1},
        {"type": "KernelLanguageCompatible", "value": "Assembly"},
        {"type": "BufferLoadOffsetLimitCheck", "value": spans},
        {"type": "BufferLoadOffsetLimitCheck_Beta", "value": 256},
        {"type": "BufferStoreOffsetLimitCheck", "value": 256},
        {"type": "SizeGreaterThan", "index": 0, "value": 63},
        {"type": "SizeLessThan", "index": 1, "value": 129},
        {"type": "SizeEqual", "index": 3, "value": 128},
    ]
    assert record.taskPredicate.to_dict() == {"type": "WorkspaceCheck"}
    chips = [{"type": "PciChipId", "value": 30112}, {"type": "PciChipId", "value": 30115}]
    assert members(record.hardwarePredicate) == [
        {"type": "Processor", "value": "gfx950"},
        {"type": "Or", "value": chips},
    ]
    assert record.sizeMapping.tileProcessingStrategy == "StreamK"
    assert record.sizeMapping.globalAccumulation == 4
    assert record.customKernel == {"name": "my_kernel", "threads": [256, 1, 1]}


@pytest.mark.parametrize("name", ["split_k.yaml", "mx_stream_k.yaml"])
def test_messagepack_gives_the_same_record_as_yaml(name, tmp_path):
    path = tmp_path / "state.msgpack"
    path.write_bytes(msgpack.packb(fixture(name)))
    assert read_record(path) == read_record(FIXTURES / name)


def test_a_missing_fixture_fails_with_its_path():
    path = re.escape(str(FIXTURES / "absent.yaml"))
    with pytest.raises(FileNotFoundError, match=path):
        fixture("absent.yaml")
    with pytest.raises(LibraryError, match=path):
        read_record(FIXTURES / "absent.yaml")


def test_our_solution_goes_through_the_same_builder():
    options = {"type_A": "fp8", "type_B": "bf8", "type_C": "half", "trans_A": "T"}
    solution = Solution.from_options(
        options | {"wgts": "128x32x64", "wgs": "256x1", "tailLoops": False, "streamK": "TwoTile"}
    )
    record = build_record(solution)
    inputs = ["Float8_fnuz", "BFloat8_fnuz"]
    spans = {"DUorMT0": 128, "DUorMT1": 32, "ShiftPtrElemA": 0, "ShiftPtrElemB": 0}
    found = members(record.problemPredicate)
    checks = type_checks([*inputs, "Half", "Float", *inputs], SupportDeviceUserArguments=False)
    assert found[: 2 + len(checks)] == [
        {"type": "BoundSizeMultiple", "index": -1, "value": 64},
        {"type": "OperationIdentifierEqual", "value": "Contraction_l_Alik_Bljk_Cijk_Dijk"},
        *checks,
    ]
    assert {"type": "BufferLoadOffsetLimitCheck", "value": spans} in found
    assert members(record.taskPredicate) == [{"type": "WorkspaceCheck"}]
    assert members(record.hardwarePredicate) == [{"type": "Processor", "value": "gfx942"}]
    assert (record.sizeMapping.macroTile, record.sizeMapping.WaveGroup) == ([128, 32, 1], [4, 1])
    assert record.kernelName.startswith("RRGEMM_TN_fp8_bf8_half_float_float_WGTS128x32x64_")


def test_absent_keys_have_defaults():
    record = build_record(state())
    assert (record.sizeMapping.UnrollMajorLDSA, record.sizeMapping.UnrollMajorLDSB) == (-1, -1)
    assert record.sizeMapping.globalAccumulation == 0
    assert record.hardwarePredicate.to_dict() == {"type": "TruePred"}
    assert values(state(), "BufferStoreOffsetLimitCheck") == [32]
    assert values(state(), "BufferLoadOffsetLimitCheck_Beta") == [32]


@pytest.mark.parametrize(
    ("keys", "absent"),
    [
        ({"BufferLoad": False}, "BufferLoadOffsetLimitCheck"),
        ({"BufferLoad": False}, "BufferLoadOffsetLimitCheck_Beta"),
        ({"BufferStore": False}, "BufferStoreOffsetLimitCheck"),
        ({"InternalSupportParams": {"KernArgsVersion": 0}}, "WorkgroupNumberCheck"),
        ({"TileProcessingStrategy": "DataParallel"}, "WorkgroupNumberCheck"),
        ({"TileProcessingStrategy": "DataParallel"}, "GlobalSplitUCheckMinK"),
        ({"_GlobalAccumulation": None}, "GlobalSplitUCheckMinK"),
        ({"AssertSummationElementMultiple": 1}, "BoundSizeMultiple"),
    ],
)
def test_a_limit_is_emitted_only_where_it_applies(keys, absent):
    assert values(fixture("split_k.yaml"), absent)
    assert not values(fixture("split_k.yaml") | keys, absent)


def test_the_xcc_check_needs_both_keys():
    assert not values(state(WorkGroupMappingXCC=8), "WorkgroupMappingXCCCheck")


def test_each_operand_has_its_own_span_and_shift():
    keys = state({"TransposeB": True}, GlobalReadVectorWidthA=8, GlobalReadVectorWidthB=4)
    spans = {"DUorMT0": 64, "DUorMT1": 16, "ShiftPtrElemA": 0, "ShiftPtrElemB": 4}
    assert values(keys, "BufferLoadOffsetLimitCheck") == [spans]


@pytest.mark.parametrize(
    ("mode", "code"),
    [(None, 0), ("SingleBuffer", 1), ("MultipleBuffer", 2), ("MultipleBufferSingleKernel", 3)],
)
def test_accumulation_codes(mode, code):
    assert build_record(state(_GlobalAccumulation=mode)).sizeMapping.globalAccumulation == code


def test_size_assertions_keep_their_order_and_skip_minus_one():
    keys = state(
        AssertSizeMultiple={3: 8},
        AssertSizeEqual={"0": 96, "1": -1, "2": 2},
        AssertSizeGreaterThan={1: 5},
        AssertSizeLessThan={1: -1},
    )
    assert members(build_record(keys).problemPredicate)[:5] == [
        {"type": "SizeMultiple", "index": 3, "value": 8},
        {"type": "SizeEqual", "index": 0, "value": 96},
        {"type": "SizeEqual", "index": 2, "value": 2},
        {"type": "SizeGreaterThan", "index": 1, "value": 5},
        {"type": "OperationIdentifierEqual", "value": "Contraction_l_Alik_Bljk_Cijk_Dijk"},
    ]


def test_resident_tiles_bound_k():
    keys = state(ReuseAcrossPersistent=True, _RAPNumResidentKTiles=3)
    assert members(build_record(keys).problemPredicate)[-2:] == [
        {"type": "SizeGreaterThan", "index": 3, "value": 0},
        {"type": "SizeLessThan", "index": 3, "value": 49},
    ]


@pytest.mark.parametrize(
    ("types", "compute"),
    [
        ({"DataType": 21, "DataTypeA": 19}, ["Float6", "Float4"]),
        ({"DataType": 16, "DataTypeB": 20, "MacDataTypeA": 16}, ["BFloat8", "BFloat6"]),
        ({"DataType": 15, "DataTypeA": 19, "DataTypeB": 21}, ["Float8", "Float8"]),
        ({"DataType": 15, "DataTypeB": 21, "MacDataTypeB": 19}, ["Float8", "Float6"]),
        ({"DataType": 15, "DataTypeB": 4}, ["Float8", "Float8"]),
    ],
)
def test_mixed_mx_inputs_are_multiplied_as_they_are(types, compute):
    assert values(state(types), "TypesEqual")[0][4:] == compute


def test_int4_group_scales():
    int4 = {"DataType": 4, "DataTypeA": 24, "ScaleBlockSizesA": [64]}
    assert values(state(int4), "ScaleBlockSizeA") == [64]
    assert values(state(int4), "Int4EncodingA") == ["Signed"]
    several = {
        "ScaleBlockSizesA": [32, 128],
        "ScaleZeroPointA": True,
        "Int4EncodingA": "UnsignedBias8",
    }
    sizes = [{"type": "ScaleBlockSizeA", "value": size} for size in (32, 128)]
    assert members(build_record(state(int4 | several)).problemPredicate)[24:27] == [
        {"type": "Or", "value": sizes},
        {"type": "ScaleZeroPointA", "value": True},
        {"type": "Int4EncodingA", "value": "UnsignedBias8"},
    ]


def test_stochastic_rounding_is_a_field_and_no_predicate():
    record = build_record(state({"StochasticRounding": True}))
    assert record.problemType.stochasticRounding
    assert record.problemPredicate == build_record(state()).problemPredicate


def persistent(version, strategy, arguments=3, **keys):
    support = {"PersistentLoopArgsVersion": version, "KernArgsVersion": arguments}
    return state(InternalSupportParams=support, TileProcessingStrategy=strategy, **keys)


@pytest.mark.parametrize(
    ("version", "strategy", "cluster"), [(1, "DataParallel", [1, 1]), (2, "StreamK", [1, 2])]
)
def test_persistent_loop_arguments(version, strategy, cluster):
    record = build_record(persistent(version, strategy, ClusterDim=cluster))
    assert record.internalArgsSupport.persistentLoopArgsVersion == version
    assert record.taskPredicate.to_dict() == {"type": "TruePred"}


@pytest.mark.parametrize(
    ("isa", "devices", "chips"),
    [
        ([9, 5, 0], ["Device 75a0"], [30112]),
        ([9, 5, 0], ["Device 0058"], []),
        ([9, 4, 2], ["Device 74a1"], []),
    ],
)
def test_chip_ids_are_for_known_gfx950_chips_only(isa, devices, chips):
    found = members(build_record(state(ISA=isa, DeviceNames=devices)).hardwarePredicate)
    assert found[1:] == [{"type": "PciChipId", "value": chip} for chip in chips]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        (state(Ideals={"many": 1.0}), "Ideals.many"),
        (state(Ideals={1.5: 1.0}), "Ideals.1.5"),
        (state(AssertSizeEquals={0: 1}), "AssertSizeEquals; did you mean 'AssertSizeEqual'"),
        (state(AssertSizeEqual={4: 1}), "AssertSizeEqual"),
        (state(MacroTile1="wide"), "MacroTile1"),
        (state(_GlobalAccumulation="Atomic"), "_GlobalAccumulation"),
        (state({"DataTypeB": 99}), "ProblemType.DataTypeB: unknown type code 99"),
        (state({"DataTypeA": 24}), "ScaleBlockSizesA"),
        (state({"DataTypeA": 24, "ScaleBlockSizesA": [48]}), "ScaleBlockSizesA"),
        (state({"Int4EncodingA": "Offset"}), "Int4EncodingA"),
        (state(ISA=[9, 5, 0], DeviceNames=["75a0"]), "DeviceNames: '75a0'"),
        (state(ReuseAcrossPersistent=True), "_RAPNumResidentKTiles"),
        (
            state(CustomKernelSizePredicate=[{"tag": "SizeMultiple", "index": 0, "value": 2}]),
            "CustomKernelSizePredicate.0.tag",
        ),
        (persistent(3, "StreamK"), "PersistentLoopArgsVersion"),
        (persistent(1, "StreamK"), "needs TileProcessingStrategy DataParallel"),
        (persistent(2, "DataParallel", ClusterDim=[2, 1]), "needs TileProcessingStrategy StreamK"),
        (persistent(2, "StreamK"), "needs a ClusterDim axis above 1"),
        (persistent(1, "DataParallel", arguments=2), "needs KernArgsVersion 3"),
        (persistent(1, "DataParallel", WorkAssignment="Hybrid"), "needs WorkAssignment StaticGrid"),
        ({"MacroTile0": 16, "MacroTile1": 16, "DepthU": 8}, "ProblemType: Field required"),
    ],
)
def test_a_bad_key_is_named(keys, named):
    with pytest.raises(LibraryError, match=re.escape(named)):
        build_record(keys)
