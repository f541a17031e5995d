"""The predicates that a solution state implies."""

from collections.abc import Iterable, Iterator

from experiments.gemm.library.predicate import K, Predicate, all_of, any_of, predicate
from experiments.gemm.library.record import RecordedType
from experiments.gemm.library.state import SolutionState, TypeState

_ELEMENT_MULTIPLES = {
    "AssertFree0ElementMultiple": ("Free0SizeMultiple", 0),
    "AssertFree1ElementMultiple": ("Free1SizeMultiple", 0),
    "AssertSummationElementMultiple": ("BoundSizeMultiple", -1),
}
# The key of a feature beyond a plain GEMM, and the predicate that guards it.
_FEATURES = {
    "ActivationType": "Activation",
    "UseScaleAB": "UseScaleAB",
    "F32XdlMathOp": "F32XdlMathOp",
    "Gradient": "UseGradient",
    "GroupedGemm": "GroupedGemm",
    "OutputAmaxD": "AmaxDCheck",
    "Sparse": "Sparse",
    "SwizzleTensorA": "SwizzleTensorA",
    "SwizzleTensorB": "SwizzleTensorB",
    "UseE": "UseE",
}
_UNCONSTRAINED = -1
_MIN_K_PER_SPLIT = 32


def problem_predicate(state: SolutionState, types: RecordedType, keys: Iterable[str]) -> Predicate:
    """`keys` are those of the state as it was written: assertions keep their order."""
    assertions = [key for key in keys if str(key).startswith("Assert")]
    return all_of(
        [
            *(member for key in assertions for member in _assertion(state, key)),
            *_type_checks(types),
            *_scale_checks(state.ProblemType),
            *_feature_checks(state.ProblemType),
            *_kernel_limits(state),
            *_size_bounds(state),
        ]
    )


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


def _type_checks(types: RecordedType) -> Iterator[Predicate]:
    yield predicate("OperationIdentifierEqual", types.operationIdentifier)
    if not types.useBeta:
        yield predicate("BetaZero")
    stored = [types.aType, types.bType, types.cType, types.dType]
    yield predicate("TypesEqual", [*stored, types.computeInputTypeA, types.computeInputTypeB])
    yield predicate("HighPrecisionAccumulate", types.highPrecisionAccumulate)
    yield predicate("UseBias", types.useBias)
    yield predicate("StridedBatched", types.stridedBatched)


def _scale_checks(types: TypeState) -> Iterator[Predicate]:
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


def _feature_checks(types: TypeState) -> Iterator[Predicate]:
    for key, kind in _FEATURES.items():
        value = getattr(types, key)
        if value and value != TypeState.model_fields[key].default:
            yield predicate(kind, value)


def _kernel_limits(state: SolutionState) -> Iterator[Predicate]:
    split = state.GlobalSplitU
    if not state.is_persistent and state.InternalSupportParams.KernArgsVersion >= 1:
        yield predicate("WorkgroupNumberCheck", [state.MacroTile0, state.MacroTile1, split], 0)

    width_a, width_b = _widths_along_free_sizes(state)
    yield predicate("LeadingFree0SizesGreaterOrEqual", width_a)
    yield predicate("LeadingFree1SizesGreaterOrEqual", width_b)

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


def _widths_along_free_sizes(state: SolutionState) -> tuple[int, int]:
    """The elements that one load takes along M from A, and along N from B."""
    return (
        1 if state.ProblemType.TransposeA else state.GlobalReadVectorWidthA,
        state.GlobalReadVectorWidthB if state.ProblemType.TransposeB else 1,
    )


def _size_bounds(state: SolutionState) -> Iterator[Predicate]:
    if state.BatchSizeEqual:
        yield predicate("BatchSizeEqual", state.BatchSizeEqual, 0)
    for bound in state.CustomKernelSizePredicate:
        yield predicate(bound.tag, bound.value, bound.index)
    if state.ReuseAcrossPersistent and state.ResidentKTiles:
        yield predicate("SizeGreaterThan", 0, K)
        yield predicate("SizeLessThan", state.ResidentKTiles * state.DepthU + 1, K)
