"""The predicates that a solution state implies."""

from collections.abc import Iterator

from experiments.gemm.library.activations import ANY_ACTIVATION, offered_activations
from experiments.gemm.library.predicate import K, Predicate, all_of, any_of, predicate
from experiments.gemm.library.record import RecordedType
from experiments.gemm.library.state import SolutionState, TypeState

_ELEMENT_MULTIPLES = {
    "AssertFree0ElementMultiple": ("Free0SizeMultiple", 0),
    "AssertFree1ElementMultiple": ("Free1SizeMultiple", 0),
    "AssertSummationElementMultiple": ("BoundSizeMultiple", -1),
}
# Predicates, in order, and the field of a record's problem type that gives the value of each.
_FEATURES = {
    "HighPrecisionAccumulate": "highPrecisionAccumulate",
    "Activation": "activationType",
    "ActivationComputeType": "activationComputeDataType",
    "ActivationNoGuard": "activationNoGuard",
    "UseGradient": "useGradient",
    "UseBias": "useBias",
    "UseE": "useE",
    "StridedBatched": "stridedBatched",
    "GroupedGemm": "groupedGemm",
    "UseScaleAB": "useScaleAB",
    "UseScaleCD": "useScaleCD",
    "UseScaleAlphaVec": "useScaleAlphaVec",
    "Sparse": "sparse",
    "F32XdlMathOp": "f32XdlMathOp",
    "SupportDeviceUserArguments": "supportDeviceUserArguments",
}
_UNCONSTRAINED = -1
_MIN_K_PER_SPLIT = 32


def problem_predicate(state: SolutionState, types: RecordedType) -> Predicate:
    members = [member for key in state.assertions for member in _assertion(state, key)]
    if state.is_of_2024:
        members += [_workspace_check(state), *_type_checks(types)]
    else:
        members += [*_type_checks(types), *_storage_checks(state.ProblemType)]
    return all_of([*members, *_kernel_limits(state), *_size_bounds(state)])


def task_predicate(state: SolutionState) -> Predicate:
    members = []
    if state.WorkspaceSizePerElemC > 0:
        members.append(predicate("WorkspaceCheck"))
    if not state.is_persistent:
        members.append(predicate("LaunchLimits"))
    return all_of(members)


def _assertion(state: SolutionState, key: str) -> Iterator[Predicate]:
    value = getattr(state, key)
    kind = key.removeprefix("Assert")
    if key in _ELEMENT_MULTIPLES:
        kind, index = _ELEMENT_MULTIPLES[key]
        if value != 1:
            yield predicate(kind, value, index)
    elif isinstance(value, dict):
        bounds = [predicate(kind, size, at) for at, size in value.items() if size != _UNCONSTRAINED]
        if bounds:
            yield all_of(bounds)
    elif value > 0:
        yield predicate(kind, value)


def _workspace_check(state: SolutionState) -> Predicate:
    copies = 1 if state.GlobalSplitUAlgorithm == "SingleBuffer" else state.GlobalSplitU
    sizes = [state.WorkspaceSizePerElemC, state.WorkspaceSizePerElemBias, copies]
    return predicate("WorkspaceCheck", sizes, 0)


def _type_checks(types: RecordedType) -> Iterator[Predicate]:
    yield predicate("OperationIdentifierEqual", types.operationIdentifier)
    if not types.useBeta:
        yield predicate("BetaZero")
    yield predicate("BiasDataTypeWhiteList", types.biasDataTypeWhiteList)
    yield predicate("BiasSrcWhiteList", types.biasSrcWhiteList)
    yield predicate("AmaxDCheck", types.outputAmaxD)
    if (kind := types.activationType.lower()) in ANY_ACTIVATION:
        names = offered_activations(kind, str(types.activationComputeDataType), types.useGradient)
        yield predicate("ActivationEnumWhiteList", names)
    multiplied = [types.computeInputType, types.computeInputTypeA, types.computeInputTypeB]
    stored = [types.aType, types.bType, types.cType, types.dType]
    yield predicate("TypesEqual", [*stored, *filter(None, multiplied)])
    for name, field in _FEATURES.items():
        yield predicate(name, getattr(types, field))


def _storage_checks(types: TypeState) -> Iterator[Predicate]:
    if types.UseE:
        yield predicate("DataTypeE", types.DataTypeE or types.output_type)
    yield predicate("SwizzleTensorA", types.SwizzleTensorA)
    yield predicate("SwizzleTensorB", types.SwizzleTensorB)
    for side in "AB":
        block = getattr(types, f"MXBlock{side}")
        yield predicate(f"MXBlock{side}", block)
        if block:
            for key in (f"DataTypeMXS{side}", f"MXBlockFree{side}"):
                yield predicate(key, getattr(types, key))
    if types.input_types[0] == "Int4":
        yield any_of(predicate("ScaleBlockSizeA", size) for size in types.ScaleBlockSizesA)
        yield predicate("ScaleZeroPointA", types.ScaleZeroPointA)
        yield predicate("Int4EncodingA", types.Int4EncodingA)


def _kernel_limits(state: SolutionState) -> Iterator[Predicate]:
    split = state.GlobalSplitU
    if state.BatchSizeEqual:
        yield predicate("BatchSizeEqual", state.BatchSizeEqual, 0)
    if state.SynchronizerSizeCheck is not None:
        yield predicate("SynchronizerSizeCheck", _synchronizer_sizes(state), 0)
    counts_workgroups = state.InternalSupportParams.KernArgsVersion >= 1 and not state.is_of_2024
    if counts_workgroups and not state.is_persistent:
        yield predicate("WorkgroupNumberCheck", [state.MacroTile0, state.MacroTile1, split], 0)

    width_a, width_b = _widths_along_free_sizes(state)
    yield predicate("LeadingFree0SizesGreaterOrEqual", width_a)
    yield predicate("LeadingFree1SizesGreaterOrEqual", width_b)
    yield predicate("KernelLanguageCompatible", state.KernelLanguage)
    if split > 1 and state.GlobalAccumulation != "MultipleBuffer":
        yield predicate("DeterministicMode", False)
    if state.StreamK and state.StreamKAtomic:
        yield predicate("DeterministicMode", False)

    if state.BufferLoad:
        spans = {
            "DUorMT0": state.MacroTile0 if state.ProblemType.TransposeA else state.DepthU,
            "DUorMT1": state.DepthU if state.ProblemType.TransposeB else state.MacroTile1,
            "ShiftPtrElemA": width_a if state.AssertFree0ElementMultiple < width_a else 0,
            "ShiftPtrElemB": width_b if state.AssertFree1ElementMultiple < width_b else 0,
        }
        yield predicate("BufferLoadOffsetLimitCheck", spans)
        yield predicate("BufferLoadOffsetLimitCheck_Beta", state.MacroTile1)
    if state.BufferStore:
        yield predicate("BufferStoreOffsetLimitCheck", state.MacroTile1)
    if state.GlobalAccumulation and not state.is_persistent:
        yield predicate("GlobalSplitUCheckMinK", [_MIN_K_PER_SPLIT, split])
    if {"WorkGroupMappingXCC", "WorkGroupMappingXCCGroup"} <= state.model_fields_set:
        mapping = [state.WorkGroupMappingXCC, state.WorkGroupMappingXCCGroup]
        yield predicate("WorkgroupMappingXCCCheck", mapping)


def _synchronizer_sizes(state: SolutionState) -> list[int]:
    """The tile, a wave's instruction tiles, its batches of stores, and the threads."""
    per_lane = state.MacroTile0 * state.MacroTile1 // state.NumThreads
    per_batch = state.NumElementsPerBatchStore
    batches = per_lane // per_batch if per_batch > 0 else 1
    wave_tiles = state.MIWaveTile[0] * state.MIWaveTile[1]
    return [state.MacroTile0, state.MacroTile1, wave_tiles, batches, state.NumThreads]


def _widths_along_free_sizes(state: SolutionState) -> tuple[int, int]:
    """The elements that one load takes along M from A, and along N from B."""
    return (
        1 if state.ProblemType.TransposeA else state.GlobalReadVectorWidthA,
        state.GlobalReadVectorWidthB if state.ProblemType.TransposeB else 1,
    )


def _size_bounds(state: SolutionState) -> Iterator[Predicate]:
    for bound in state.CustomKernelSizePredicate:
        yield predicate(bound.tag, bound.value, bound.index)
    if state.ReuseAcrossPersistent and state.ResidentKTiles:
        yield predicate("SizeGreaterThan", 0, K)
        yield predicate("SizeLessThan", state.ResidentKTiles * state.DepthU + 1, K)
