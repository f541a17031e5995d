"""The one way to make a record, from a TensileLite state or from a solution of our own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from experiments.gemm.library import documents, requirements
from experiments.gemm.library.datatypes import MX_TYPES, operation_identifier, type_name
from experiments.gemm.library.hardware import hardware_predicate
from experiments.gemm.library.record import InternalArgsSupport, Record, RecordedType, SizeMapping
from experiments.gemm.library.state import Accumulation, SolutionState, SupportState, TypeState
from experiments.gemm.names import kernel_name
from experiments.gemm.options import extents
from experiments.gemm.problem import SIDES
from experiments.gemm.solution import Solution


def read_record(path: str | Path) -> Record:
    """The record of the solution state in a YAML or MessagePack file."""
    state = documents.load(Path(path))
    return build_record(state, where=str(path))


def build_record(source: Mapping[str, Any] | Solution, where: str = "solution state") -> Record:
    """Needs no GPU. Raises a LibraryError that names `where` and the bad key."""
    keys = _state_of(source) if isinstance(source, Solution) else source
    with documents.reading(where):
        state = SolutionState.model_validate(keys)
        hardware = hardware_predicate(state.ISA, state.CUCount, state.DeviceNames)
    types = _problem_type(state.ProblemType)
    custom_name = {"name": state.CustomKernelName} if state.CustomKernelName else {}
    return Record(
        index=state.SolutionIndex,
        name=state.SolutionNameMin,
        kernelName=state.KernelNameMin,
        libraryLogicIndex=state.LibraryLogicIndex,
        problemType=types,
        sizeMapping=_size_mapping(state),
        internalArgsSupport=_internal_args(state.InternalSupportParams),
        customKernel=custom_name | state.CustomKernel,
        debugKernel=state.DebugKernel,
        ideals=state.Ideals,
        linearModel=state.LinearModel,
        hardwarePredicate=hardware,
        problemPredicate=requirements.problem_predicate(state, types, keys),
        taskPredicate=requirements.task_predicate(state),
    )


def _problem_type(types: TypeState) -> RecordedType:
    a_type, b_type = types.input_types
    compute_a, compute_b = _compute_input_types(types)
    output = types.DestDataType or types.DataType
    return RecordedType(
        operationIdentifier=operation_identifier(types.TransposeA, types.TransposeB),
        aType=a_type,
        bType=b_type,
        cType=types.DataTypeC or output,
        dType=output,
        computeInputTypeA=compute_a,
        computeInputTypeB=compute_b,
        computeType=types.ComputeDataType or output,
        transA=types.TransposeA,
        transB=types.TransposeB,
        highPrecisionAccumulate=types.HighPrecisionAccumulate,
        stridedBatched=types.StridedBatched,
        useBeta=types.UseBeta,
        useBias=types.UseBias,
        mxBlockA=types.MXBlockA,
        mxBlockB=types.MXBlockB,
        stochasticRounding=types.StochasticRounding,
    )


def _compute_input_types(types: TypeState) -> tuple[str, str]:
    """What the matrix instruction multiplies. It takes two different MX types as they are."""
    inputs = types.input_types
    multiplied = types.MacDataTypeA or types.DataType, types.MacDataTypeB or types.DataType
    is_mixed_mx = inputs[0] != inputs[1] and all(name in MX_TYPES for name in inputs)
    if is_mixed_mx and types.DataType in inputs and set(multiplied) == {types.DataType}:
        return inputs
    return multiplied


def _size_mapping(state: SolutionState) -> SizeMapping:
    return SizeMapping(
        macroTile=[state.MacroTile0, state.MacroTile1, 1],
        depthU=state.DepthU,
        waveNum=state.NumThreads // state.WavefrontSize,
        workGroup=state.WorkGroup or [state.NumThreads, 1, 1],
        matrixInstruction=state.MatrixInstruction,
        WaveGroup=state.MIWaveGroup,
        globalSplitU=state.GlobalSplitU,
        globalAccumulation=get_args(Accumulation).index(state.GlobalAccumulation),
        workspaceSizePerElemC=state.WorkspaceSizePerElemC,
        workGroupMapping=state.WorkGroupMapping,
        workGroupMappingXCC=state.WorkGroupMappingXCC,
        workGroupMappingXCCGroup=state.WorkGroupMappingXCCGroup,
        staggerU=state.StaggerU,
        clusterDim=state.ClusterDim,
        grvwA=state.GlobalReadVectorWidthA,
        grvwB=state.GlobalReadVectorWidthB,
        gwvwC=state.StoreVectorWidth,
        gwvwD=state.StoreVectorWidth,
        OneLDSBuffer=state.OneLDSBuffer,
        UnrollMajorLDSA=state.UnrollMajorLDSA,
        UnrollMajorLDSB=state.UnrollMajorLDSB,
        tileProcessingStrategy=state.strategy,
    )


def _internal_args(support: SupportState) -> InternalArgsSupport:
    return InternalArgsSupport(
        version=support.KernArgsVersion,
        persistentLoopArgsVersion=support.PersistentLoopArgsVersion,
        gsu=support.SupportUserGSU,
        wgm=support.SupportCustomWGM,
        staggerU=support.SupportCustomStaggerU,
        useUniversalArgs=support.UseUniversalArgs,
    )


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
    }
    for side in SIDES:
        name = type_name(solution.element_type(side), solution.arch)
        state[f"DataType{side}"] = state[f"MacDataType{side}"] = name
        state[f"Transpose{side}"] = getattr(solution, f"trans_{side}") == "T"
        state[f"MXBlock{side}"] = solution.scaleBlockSize if solution.has_block_scales(side) else 0
    return state
