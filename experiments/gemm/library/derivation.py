"""From a state as it was written to the state that TensileLite makes a record of.

The logic files of 2024 were written over years, and many of their derived keys are stale.
TensileLite therefore fills in its defaults and derives those keys again whenever it reads one.
"""

import math
from collections.abc import Mapping
from typing import Any

from experiments.gemm.library.activations import ANY_ACTIVATION
from experiments.gemm.library.datatypes import element_bytes
from experiments.gemm.library.state import SolutionState, TypeState

# Those that differ from ours. The order of the assertions is that of their predicates.
_DEFAULTS = {
    "AssertSummationElementMultiple": 1,
    "AssertFree0ElementMultiple": 1,
    "AssertFree1ElementMultiple": 1,
    "AssertAIGreaterThanEqual": -1,
    "AssertAILessThanEqual": -1,
    "GlobalReadVectorWidthA": -1,
    "GlobalReadVectorWidthB": -1,
    "GlobalSplitUAlgorithm": "MultipleBuffer",
    "StaggerU": 32,
    "WorkGroupMapping": 8,
    "WorkGroupMappingXCC": 1,
    "WorkGroupMappingXCCGroup": -1,
}
_DEFAULT_SUPPORT = {"KernArgsVersion": 2}
# Narrow sums are widened if HighPrecisionAccumulate asks for it.
_WIDER_SUMS = {"Half": "Float", "BFloat16": "Float", "Int8": "Int32"}
_WIDEST_LOAD = 16
_SPARSE_K_MULTIPLE = 8


def settled_state(keys: Mapping[str, Any]) -> SolutionState:
    """Raises pydantic's ValidationError."""
    state = SolutionState.model_validate(keys)
    if not state.is_of_2024:
        return state
    support = _DEFAULT_SUPPORT | state.InternalSupportParams.model_dump(exclude_unset=True)
    types = _derived_types(state.ProblemType)
    state = SolutionState.model_validate(
        {**_DEFAULTS, **keys, "InternalSupportParams": support, "ProblemType": types}
    )
    changes = _accumulation(state) | _stagger(state)
    for side in "AB":
        if getattr(state, f"GlobalReadVectorWidth{side}") < 0:
            changes[f"GlobalReadVectorWidth{side}"] = _load_width(state, side)
    if types.Sparse:
        changes["AssertSummationElementMultiple"] = _SPARSE_K_MULTIPLE
    changes["WorkGroupMappingXCC"] = abs(state.WorkGroupMappingXCC)
    return state.model_copy(update=changes)


def _derived_types(types: TypeState) -> TypeState:
    given = types.model_fields_set
    sums = types.compute_type
    if types.HighPrecisionAccumulate and sums == types.DataType:
        sums = _WIDER_SUMS.get(sums, sums)
    activates = "Activation" in given and types.ActivationType in ANY_ACTIVATION
    activation_type = types.ActivationComputeDataType or sums
    if activates and activation_type != sums:
        widens = element_bytes(types.DataType) < element_bytes(types.output_type)
        is_other_size = element_bytes(activation_type) != element_bytes(sums)
        if activation_type != types.output_type or (widens and is_other_size):
            activation_type = sums
    changes = {
        "ComputeDataType": sums,
        "ActivationType": types.ActivationType if activates else "none",
        "ActivationComputeDataType": activation_type,
        "ActivationNoGuard": types.ActivationNoGuard and activates and types.Gradient,
        "UseE": activates and (types.UseE or types.Gradient),
        "BiasSrc": types.BiasSrc if types.Gradient else "D",
    }
    if "UseBias" not in given:
        changes["BiasDataTypeList"] = []
    return types.model_copy(update=changes)


def _accumulation(state: SolutionState) -> dict[str, Any]:
    """How the parts of a split K are added up, and the workspace that this takes."""
    types, algorithm = state.ProblemType, state.GlobalSplitUAlgorithm
    accumulation: str | None = algorithm
    if state.StreamK and not state.StreamKAtomic:
        accumulation = "PartialsBuffer"
    elif algorithm == "SingleBuffer" and types.compute_type == types.output_type:
        accumulation = None
    sum_bytes = element_bytes(types.compute_type)
    changes = {
        "GlobalAccumulation": accumulation,
        "WorkspaceSizePerElemC": sum_bytes,
        "WorkspaceSizePerElemBias": sum_bytes if types.UseBias and types.Gradient else 0,
    }
    if accumulation == "MultipleBufferSingleKernel":
        changes["SynchronizerSizeCheck"] = 1
    if state.StreamK:
        return changes | {"GlobalSplitU": 0, "GlobalSplitUAlgorithm": "MultipleBuffer"}
    return changes | {"StreamKAtomic": 0}


def _stagger(state: SolutionState) -> dict[str, Any]:
    """The stride between workgroups' first K steps is a power of two of steps."""
    if state.StaggerU == 0:
        return {"StaggerUMapping": 0, "StaggerStrideShift": 0}
    step_bytes = state.DepthU * element_bytes(state.ProblemType.DataType)
    steps = max(state.StaggerUStride / step_bytes, 1)
    return {"StaggerStrideShift": math.ceil(math.log2(steps))}


def _load_width(state: SolutionState, side: str) -> int:
    """The most elements that a lane can load at once, for a state that leaves this open."""
    if getattr(state, f"GlobalReadVectorWidth{side}") != -1 or not state.MatrixInstruction:
        return 1
    index = "AB".index(side)
    limit = _WIDEST_LOAD // element_bytes(state.ProblemType.input_types[index])
    if getattr(state, f"UnrollMajorLDS{side}") > 0 and state.LocalReadVectorWidth > 0:
        limit = min(limit, state.LocalReadVectorWidth)
    elements = (state.MacroTile0, state.MacroTile1)[index] * state.DepthU // state.NumThreads
    return math.gcd(elements, limit)
