"""What predicates mean. A predicate that is not known here is never taken to hold."""

import math
import operator
from collections.abc import Callable
from typing import Any

from experiments.gemm.library.activations import ANY_ACTIVATION
from experiments.gemm.library.contents import Entry
from experiments.gemm.library.datatypes import name_in_2024, on_architecture, operand_types
from experiments.gemm.library.hardware import chip_accepts
from experiments.gemm.library.predicate import BATCH, K, M, N, Predicate
from experiments.gemm.library.request import Request
from experiments.gemm.problem.options import NONE

Verdict = tuple[bool, str]
"""Whether a predicate holds, and the fact about the request that decided it."""
Test = Callable[[Request, Any], Verdict]

_OFFSET_LIMIT_BITS = 8 << 32  # a buffer instruction's byte offset has 32 bits
_MAX_WORKGROUPS = 1 << 24
_MAX_WORK_ITEMS = 1 << 32
_MAX_SPLIT_BYTES = 128 << 20
_SIZE_NAMES = ("M", "N", "batch", "K")
_MAX_SYNCHRONIZERS = 40960
_WAVE_SIZE = 64


def objection(predicate: Predicate, request: Request, entry: Entry | None = None) -> str | None:
    """Why the predicate rules the request out, or None. Task predicates need the `entry`."""
    for member in predicate.conjuncts():
        if reason := _member_objection(member, request, entry):
            return reason
    return None


def depends_on_entry(predicate: Predicate) -> bool:
    if predicate.type in ("And", "Or"):
        return any(depends_on_entry(member) for member in predicate.value or ())
    return predicate.type in _TASK_TESTS


def _member_objection(predicate: Predicate, request: Request, entry: Entry | None) -> str | None:
    kind = predicate.type
    if kind == "Or":
        reasons = [objection(member, request, entry) for member in predicate.value or ()]
        return None if None in reasons else " and ".join(map(str, reasons)) or "an empty Or"
    try:
        if entry and kind in _TASK_TESTS:
            holds, fact = _TASK_TESTS[kind](request, entry)
        elif kind in _SIZE_TESTS:
            holds, fact = _size_test(predicate, request)
        elif kind in _TESTS:
            holds, fact = _TESTS[kind](request, predicate.value)
        elif kind in _NO_DEMAND:
            return None
        else:
            return f"{predicate} cannot be evaluated: the feature is not supported"
    except (TypeError, ValueError, LookupError, ArithmeticError):
        return f"{predicate} cannot be evaluated: it is malformed"
    return None if holds else f"{predicate} fails: {fact}"


def _is_multiple(size: int, value: int) -> bool:
    return size % value == 0


# How a size compares with the value, and which size it is if the index does not say.
_SIZE_TESTS: dict[str, tuple[Callable[[int, Any], bool], int | None]] = {
    "SizeEqual": (operator.eq, None),
    "SizeGreaterThan": (operator.gt, None),
    "SizeLessThan": (operator.lt, None),
    "SizeMultiple": (_is_multiple, None),
    "Free0SizeMultiple": (_is_multiple, M),
    "Free1SizeMultiple": (_is_multiple, N),
    "BoundSizeMultiple": (_is_multiple, K),
    "BatchSizeEqual": (operator.eq, BATCH),
    "LeadingFree0SizesGreaterOrEqual": (operator.ge, M),
    "LeadingFree1SizesGreaterOrEqual": (operator.ge, N),
}


def _size_test(predicate: Predicate, request: Request) -> Verdict:
    compare, fixed = _SIZE_TESTS[predicate.type]
    index: Any = predicate.index if fixed is None else fixed
    size = request.size[index]
    return compare(size, predicate.value), f"{_SIZE_NAMES[index]} is {size}"


def _equal(actual: object, value: object, owner: str = "problem") -> Verdict:
    return actual == value, f"the {owner} has {actual}"


def _types_equal(request: Request, types: list[str]) -> Verdict:
    if len(types) == 5:  # a record of 2024, with one compute type for both operands
        names = [*types[:4], *operand_types(types[4])]
        types = [on_architecture(name, request.gpu.arch) for name in names]
    if types[:4] != request.types:
        return False, f"the problem has {request.types}"
    wanted = " or ".join(" by ".join(pair) for pair in request.compute_inputs)
    fact = f"the request multiplies {wanted} (see compute_input_typeA and B)"
    return types[4:] in request.compute_inputs, fact


def _synchronizers(request: Request, value: list[int]) -> Verdict:
    tile_m, tile_n, wave_tiles, store_batches, threads = value[:5]
    tiles = request.tiles(tile_m, tile_n) // request.problem.batch
    count = tiles * wave_tiles * store_batches * (threads // _WAVE_SIZE)
    return count <= _MAX_SYNCHRONIZERS, f"it takes {count} of {_MAX_SYNCHRONIZERS} flags"


def _intensity(compare: Callable[[float, float], bool]) -> Test:
    def test(request: Request, bound: float) -> Verdict:
        problem = request.problem
        m, n, k = problem.M, problem.N, problem.K
        reads_c = problem.beta != 0
        bits = (m * problem.bits("A") + n * problem.bits("B")) * k
        bits += m * n * problem.bits("C") * (1 + reads_c)
        intensity = 2 * m * n * (k + reads_c) / (bits / 8)
        return compare(intensity, bound), f"the problem has {intensity:.4g} FLOPs a byte"

    return test


def _workgroup_count(request: Request, value: list[int]) -> Verdict:
    tile_m, tile_n, split = value
    workgroups = request.tiles(tile_m, tile_n) * max(split, 1)
    return workgroups <= _MAX_WORKGROUPS, f"{workgroups} workgroups are too many"


def _offsets_fit(request: Request, matrix: str, elements: int) -> Verdict:
    fits = elements * request.problem.bits(matrix) < _OFFSET_LIMIT_BITS
    return fits, f"a tile of {matrix} spans 4 GiB or more"


def _load_offsets(request: Request, value: dict[str, int]) -> Verdict:
    for side, span in (("A", "DUorMT0"), ("B", "DUorMT1")):
        elements = request.leading_dimension(side) * value[span] + value[f"ShiftPtrElem{side}"]
        fits, fact = _offsets_fit(request, side, elements)
        if not fits:
            break
    return fits, fact


def _beta_offsets(request: Request, tile_n: int) -> Verdict:
    return _offsets_fit(request, "C", request.problem.M * tile_n if request.problem.beta else 0)


def _long_enough_to_split(request: Request, value: list[int]) -> Verdict:
    least, split = value
    return split <= 1 or least * split <= request.problem.K, f"K is {request.problem.K}"


def _xcc_mapping(request: Request, value: list[int]) -> Verdict:
    xccs, group = value
    if group == -1:
        group = request.compute_units
    holds = xccs > 0 and xccs & (xccs - 1) == 0 and group % xccs == 0
    return holds, f"{xccs} must be a power of two that divides {group}"


def _bias_type(request: Request, names: list[str]) -> Verdict:
    wanted = request.bias_type
    holds = wanted is None or name_in_2024(wanted) in map(name_in_2024, names)
    return holds, f"the bias is {wanted} (see bias_type)"


def _bias_source(request: Request, matrices: list[int]) -> Verdict:
    source = request.features.bias_source
    holds = not request.bias_type or "ABCD".index(source) in matrices
    return holds, f"the request has bias_source={source}"


def _activation(request: Request, kind: str) -> Verdict:
    wanted = request.features.activation_type
    holds = str(kind).lower() in (*ANY_ACTIVATION, wanted.lower())
    return holds, f"the request has activation_type={wanted}"


def _feature(name: str, fits: Callable[[Any, Any], object] = operator.eq) -> Test:
    """`fits` compares the request's value of that feature with the predicate's."""

    def test(request: Request, value: Any) -> Verdict:
        holds = fits(getattr(request.features, name), value)
        return bool(holds), f"the request has {request.features.spell(name)}"

    return test


def _on_request(wanted: bool, offered: object) -> object:
    return offered or not wanted


def _scales_fit(wanted: str, offered: object) -> bool:
    """Older records say true for Scalar."""
    return wanted in (NONE, "Scalar" if offered is True else offered)


def _never_needed(_: Request, value: object) -> Verdict:
    return not value, "the kernel needs this feature, which is not supported"


_TESTS: dict[str, Test] = {
    "Processor": lambda request, arch: _equal(request.gpu.arch, arch, "GPU"),
    "CUCount": lambda request, count: _equal(request.compute_units, count, "GPU"),
    "PciChipId": lambda request, chip: (
        chip_accepts(request.chip, chip),
        f"it is for chip {chip:04x}, and the GPU is {request.chip:04x}",
    ),
    "OperationIdentifierEqual": lambda request, value: (
        request.operation == value,
        f"the problem has {request.operation} ({request.problem.spell('trans_A', 'trans_B')})",
    ),
    "TypesEqual": _types_equal,
    "HighPrecisionAccumulate": lambda request, value: _equal(
        request.problem.bits("acc") > request.problem.bits("A"), value
    ),
    "StridedBatched": lambda _, value: _equal(True, value),
    "BetaZero": lambda request, _: (request.problem.beta == 0, f"beta is {request.problem.beta}"),
    "MXBlockA": lambda request, block: _equal(request.scale_block("A"), block),
    "MXBlockB": lambda request, block: _equal(request.scale_block("B"), block),
    "DataTypeMXSA": lambda _, name: _equal("E8", name),
    "DataTypeMXSB": lambda _, name: _equal("E8", name),
    "MXBlockFreeA": lambda _, rows: _equal(1, rows),
    "MXBlockFreeB": lambda _, rows: _equal(1, rows),
    "UseBias": lambda request, value: (
        not request.bias_type or bool(value),
        "the problem has a bias",
    ),
    "BiasDataTypeWhiteList": _bias_type,
    "BiasSrcWhiteList": _bias_source,
    "SynchronizerSizeCheck": _synchronizers,
    "AIGreaterThanEqual": _intensity(operator.ge),
    "AILessThanEqual": _intensity(operator.le),
    "WorkgroupNumberCheck": _workgroup_count,
    "BufferLoadOffsetLimitCheck": _load_offsets,
    "BufferLoadOffsetLimitCheck_Beta": _beta_offsets,
    "BufferStoreOffsetLimitCheck": lambda request, tile_n: _offsets_fit(
        request, "D", request.problem.M * tile_n
    ),
    "GlobalSplitUCheckMinK": _long_enough_to_split,
    "WorkgroupMappingXCCCheck": _xcc_mapping,
    "Activation": _activation,
    "ActivationEnumWhiteList": lambda request, names: (
        request.activation in (None, *names),
        f"the request needs {request.activation}",
    ),
    "ActivationComputeType": lambda request, name: (
        not request.activation or request.type_name(request.problem.type_acc) == name,
        f"the problem has {request.problem.spell('type_acc')}",
    ),
    "UseGradient": _feature("gradient"),
    "UseE": _feature("use_e"),
    "DataTypeE": lambda request, name: (
        not request.features.use_e or request.types[3] == name,
        f"E has the type of D, {request.types[3]}",
    ),
    "GroupedGemm": _feature("grouped_gemm"),
    # hipBLASLt passes the arguments of a group in device memory.
    "SupportDeviceUserArguments": _feature("grouped_gemm", _on_request),
    "AmaxDCheck": _feature("amaxD"),
    "UseScaleAB": _feature("scaleAB", _scales_fit),
    "UseScaleCD": _feature("scaleCD", _on_request),
    # Bit 0 stands for a vector along M.
    "UseScaleAlphaVec": _feature("scaleAlpha_vector", lambda wanted, axes: axes & 1 or not wanted),
    "F32XdlMathOp": _feature("xf32", lambda wanted, name: name == ("Float", "XFloat32")[wanted]),
    "Sparse": _feature("sparse", lambda wanted, code: code == (NONE, "A", "B").index(wanted)),
    "ActivationNoGuard": _never_needed,
    "SwizzleTensorA": _never_needed,
    "SwizzleTensorB": _never_needed,
    "DeterministicMode": _never_needed,
}

# Every request meets these.
_NO_DEMAND = frozenset(
    {"EqualityMatching", "FreeSizeMatching", "GridBasedMatching", "KernelLanguageCompatible"}
)


def _workspace(request: Request, entry: Entry) -> Verdict:
    if (split_bytes := entry.split_bytes(request)) > _MAX_SPLIT_BYTES:
        return False, f"a split K may take 128 MiB of workspace, not {split_bytes} bytes"
    need = entry.workspace_bytes(request)
    return need <= request.workspace, f"it needs {need} bytes of workspace, not {request.workspace}"


def _launch_limits(request: Request, entry: Entry) -> Verdict:
    mapping = entry.record.sizeMapping
    workgroups = request.tiles(*mapping.macroTile[:2]) * max(mapping.globalSplitU, 1)
    work_items = workgroups * math.prod(mapping.workGroup)
    return work_items < _MAX_WORK_ITEMS, f"{work_items} work-items are too many"


_TASK_TESTS = {"WorkspaceCheck": _workspace, "LaunchLimits": _launch_limits}
