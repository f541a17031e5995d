"""The one way to make a record, from a TensileLite state or from a solution of our own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from experiments.gemm.generator.names import kernel_name
from experiments.gemm.generator.solution import Solution
from experiments.gemm.library import documents, requirements
from experiments.gemm.library.activations import ANY_ACTIVATION, ARGUMENTS_OF_ANY
from experiments.gemm.library.datatypes import (
    MX_TYPES,
    name_in_2024,
    operand_types,
    operation_identifier,
    type_name,
)
from experiments.gemm.library.derivation import settled_state
from experiments.gemm.library.hardware import hardware_predicate
from experiments.gemm.library.record import SCALE_FORMATS, Record, RecordedType
from experiments.gemm.library.state import Accumulation, SolutionState, TypeState
from experiments.gemm.problem.definition import SIDES
from experiments.gemm.problem.options import extents

Fields = dict[str, Any]

# The parts of a split K that the kernel which adds them up loads at once.
_SPLIT_PARTS_LOADED = 16


def read_record(path: str | Path) -> Record:
    """The record of the solution state in a YAML or MessagePack file."""
    state = documents.load(Path(path))
    return build_record(state, where=str(path))


def build_record(source: Mapping[str, Any] | Solution, where: str = "solution state") -> Record:
    """Needs no GPU. Raises a LibraryError that names `where` and the bad key."""
    keys = _state_of(source) if isinstance(source, Solution) else source
    with documents.reading(where):
        state = settled_state(keys)
        hardware = hardware_predicate(state.ISA, state.CUCount, state.DeviceNames)
    types = RecordedType(**_problem_type(state))
    has_index = "SolutionIndex" in state.model_fields_set
    logic_index = state.SolutionIndex if has_index else -1
    fields: Fields = {
        "index": state.SolutionIndex,
        "name": state.SolutionNameMin,
        "kernelName": state.KernelNameMin,
        "libraryLogicIndex": (
            logic_index if state.LibraryLogicIndex is None else state.LibraryLogicIndex
        ),
        "problemType": types,
        "sizeMapping": _size_mapping(state),
        "internalArgsSupport": _internal_args(state),
        "debugKernel": state.DebugKernel,
        "ideals": state.Ideals,
        "linearModel": state.LinearModel,
        "hardwarePredicate": hardware,
        "problemPredicate": requirements.problem_predicate(state, types),
    }
    if not state.is_of_2024:
        custom_name = {"name": state.CustomKernelName} if state.CustomKernelName else {}
        fields["customKernel"] = custom_name | state.CustomKernel
        fields["taskPredicate"] = requirements.task_predicate(state)
    return Record(**fields)


def _problem_type(state: SolutionState) -> Fields:
    types = state.ProblemType
    spell = name_in_2024 if state.is_of_2024 else str
    a_type, b_type = types.input_types
    fields = {
        "operationIdentifier": operation_identifier(types.TransposeA, types.TransposeB),
        "transA": types.TransposeA,
        "transB": types.TransposeB,
        "aType": spell(a_type),
        "bType": spell(b_type),
        "cType": spell(types.DataTypeC or types.output_type),
        "dType": spell(types.output_type),
        "eType": spell(types.DataTypeE or types.output_type),
        "computeType": types.compute_type,
        "useBeta": types.UseBeta,
        "useBias": types.UseBias,
        "biasSrcWhiteList": ["ABCD".index(types.BiasSrc)],
        "useE": types.UseE,
        "useScaleAB": types.UseScaleAB,
        "useScaleCD": types.UseScaleCD,
        "useScaleAlphaVec": types.UseScaleAlphaVec,
        "biasDataTypeWhiteList": list(map(spell, types.bias_types)),
        "highPrecisionAccumulate": types.HighPrecisionAccumulate,
        "useInitialStridesAB": types.UseInitialStridesAB,
        "useInitialStridesCD": types.UseInitialStridesCD,
        "stridedBatched": types.StridedBatched,
        "groupedGemm": types.GroupedGemm,
        "useGradient": types.Gradient,
        "activationType": types.ActivationType.capitalize(),
        "activationArgLength": ARGUMENTS_OF_ANY if types.ActivationType in ANY_ACTIVATION else 0,
        "activationComputeDataType": spell(types.ActivationComputeDataType or types.compute_type),
        "activationNoGuard": types.ActivationNoGuard,
        "sparse": types.Sparse,
        "f32XdlMathOp": types.F32XdlMathOp,
        "supportDeviceUserArguments": types.SupportUserArgs,
        "outputAmaxD": types.OutputAmaxD,
    }
    if state.is_of_2024:
        return fields | {"computeInputType": spell(types.DataType)}
    compute_a, compute_b = _compute_input_types(types)
    return fields | {
        "computeInputTypeA": compute_a,
        "computeInputTypeB": compute_b,
        "swizzleTensorA": types.SwizzleTensorA,
        "swizzleTensorB": types.SwizzleTensorB,
        "mxBlockA": types.MXBlockA,
        "mxBlockB": types.MXBlockB,
        "mxScaleFormat": SCALE_FORMATS.get(state.MXScaleFormat, state.MXScaleFormat),
        "stochasticRounding": types.StochasticRounding,
    }


def _compute_input_types(types: TypeState) -> tuple[str, str]:
    """What the matrix instruction multiplies. It takes two different MX types as they are."""
    inputs = types.input_types
    a, b = types.MacDataTypeA or types.DataType, types.MacDataTypeB or types.DataType
    is_mixed_mx = inputs[0] != inputs[1] and all(name in MX_TYPES for name in inputs)
    if is_mixed_mx and types.DataType in inputs and {a, b} == {types.DataType}:
        return inputs
    return operand_types(a)[0], operand_types(b)[1]


def _size_mapping(state: SolutionState) -> Fields:
    accumulation = state.GlobalAccumulation
    if state.is_of_2024 and accumulation in (None, "SingleBuffer"):
        accumulation = state.GlobalSplitUAlgorithm
    fields = {
        "waveNum": state.NumThreads // state.WavefrontSize,
        "workGroup": state.WorkGroup or [state.NumThreads, 1, 1],
        "macroTile": [state.MacroTile0, state.MacroTile1, 1],
        "threadTile": state.ThreadTile,
        "matrixInstruction": state.MatrixInstruction,
        "grvwA": state.GlobalReadVectorWidthA,
        "grvwB": state.GlobalReadVectorWidthB,
        "gwvwC": state.StoreVectorWidth,
        "gwvwD": state.StoreVectorWidth,
        "depthU": state.DepthU,
        "staggerU": state.StaggerU,
        "staggerUMapping": state.StaggerUMapping,
        "globalSplitUPGR": _SPLIT_PARTS_LOADED,
        "globalSplitU": state.GlobalSplitU,
        "staggerStrideShift": state.StaggerStrideShift,
        "workGroupMapping": state.WorkGroupMapping,
        "packBatchDims": 0,
        "magicDivAlg": state.MagicDivAlg,
        "streamK": state.StreamK,
        "streamKAtomic": state.StreamKAtomic,
        "sourceKernel": state.KernelLanguage == "Source",
        "globalAccumulation": get_args(Accumulation).index(accumulation),
        "workspaceSizePerElemC": state.WorkspaceSizePerElemC,
        "workspaceSizePerElemBias": state.WorkspaceSizePerElemBias,
        "activationFused": state.ActivationFused,
        "workGroupMappingXCC": state.WorkGroupMappingXCC,
        "workGroupMappingXCCGroup": state.WorkGroupMappingXCCGroup,
        "globalSplitUCoalesced": state.GlobalSplitUCoalesced,
        "globalSplitUWorkGroupMappingRoundRobin": state.GlobalSplitUWorkGroupMappingRoundRobin,
    }
    if state.is_of_2024:
        return fields | {"CustomKernelName": state.CustomKernelName}
    return fields | {
        "WaveGroup": state.MIWaveGroup,
        "clusterDim": state.ClusterDim,
        "OneLDSBuffer": state.OneLDSBuffer,
        "UnrollMajorLDSA": state.UnrollMajorLDSA,
        "UnrollMajorLDSB": state.UnrollMajorLDSB,
        "tileProcessingStrategy": state.strategy,
    }


def _internal_args(state: SolutionState) -> Fields:
    support = state.InternalSupportParams
    fields = {
        "version": support.KernArgsVersion,
        "gsu": support.SupportUserGSU,
        "wgm": support.SupportCustomWGM,
        "staggerU": support.SupportCustomStaggerU,
        "useUniversalArgs": support.UseUniversalArgs,
    }
    if state.is_of_2024:
        return fields
    return fields | {"persistentLoopArgsVersion": support.PersistentLoopArgsVersion}


def _state_of(solution: Solution) -> dict[str, Any]:
    tile_m, tile_n, tile_k = solution.tile
    is_mapped = solution.workgroupMappingDim >= 0
    return {
        "SolutionNameMin": kernel_name(solution),
        "KernelNameMin": kernel_name(solution),
        "ISA": solution.arch,
        "ProblemType": _type_state_of(solution),
        "InternalSupportParams": {
            "SupportUserGSU": False,
            "SupportCustomWGM": False,
            "SupportCustomStaggerU": False,
            "UseUniversalArgs": False,
        },
        "MacroTile0": tile_m,
        "MacroTile1": tile_n,
        "DepthU": tile_k,
        "NumThreads": solution.threads,
        "WorkGroup": [*extents(solution.wgs), 1],
        "MatrixInstruction": extents(solution.mi),
        "MIWaveGroup": solution.waves,
        "WorkGroupMapping": solution.workgroupMappingValue if is_mapped else 1,
        "WorkGroupMappingXCC": solution.workgroupRemapXCCValue if solution.workgroupRemapXCC else 1,
        "BufferStore": solution.store.endswith("WithBuffer"),
        "AssertSummationElementMultiple": 1 if solution.tailLoops else tile_k,
        "TileProcessingStrategy": "StreamK" if solution.is_stream_k else None,
        "_GlobalAccumulation": "PartialsBuffer" if solution.is_stream_k else None,
        "_WorkspaceSizePerElemC": solution.bits("acc") // 8 if solution.is_stream_k else 0,
    }


def _type_state_of(solution: Solution) -> dict[str, Any]:
    state: dict[str, Any] = {
        "DataType": type_name(solution.type_A, solution.arch),
        "DataTypeC": type_name(solution.type_C, solution.arch),
        "DestDataType": type_name(solution.type_D, solution.arch),
        "ComputeDataType": type_name(solution.type_acc, solution.arch),
        "HighPrecisionAccumulate": solution.bits("acc") > solution.bits("A"),
        "SupportUserArgs": False,
    }
    for side in SIDES:
        name = type_name(solution.element_type(side), solution.arch)
        state[f"DataType{side}"] = state[f"MacDataType{side}"] = name
        state[f"Transpose{side}"] = getattr(solution, f"trans_{side}") == "T"
        state[f"MXBlock{side}"] = solution.scaleBlockSize if solution.has_block_scales(side) else 0
    return state
