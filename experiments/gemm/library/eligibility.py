"""Everything that a solution must pass before it is selected, as a list of checks."""

import dataclasses
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

from experiments.gemm.generator import rules
from experiments.gemm.generator.solution import Solution
from experiments.gemm.library import evaluation
from experiments.gemm.library.contents import Entry
from experiments.gemm.library.kernel_names import Variant, parse_kernel_name
from experiments.gemm.library.predicate import Predicate
from experiments.gemm.library.record import HOST_PRESWIZZLED_SCALES, PLAIN_SCALES
from experiments.gemm.library.request import Request
from experiments.gemm.problem.definition import SIDES, ProblemType
from experiments.kit.errors import InvalidPoint

# If one of these fails, the other reasons are beside the point.
_FUNDAMENTAL = ("Processor", "CUCount", "OperationIdentifierEqual", "TypesEqual")
# For each feature, the predicate that says whether a kernel has it.
_VOUCHERS = {
    "xf32": "F32XdlMathOp",
    "bias_type": "BiasDataTypeWhiteList",
    "bias_source": "BiasSrcWhiteList",
    "activation_type": "Activation",
    "gradient": "UseGradient",
    "use_e": "UseE",
    "grouped_gemm": "GroupedGemm",
    "scaleAB": "UseScaleAB",
    "scaleCD": "UseScaleCD",
    "scaleAlpha_vector": "UseScaleAlphaVec",
    "amaxD": "AmaxDCheck",
    "sparse": "Sparse",
}


class Check(NamedTuple):
    key: Hashable
    """Checks with equal keys give the same answer, whichever solution they belong to."""
    objection: Callable[[Request], str | None]


def checks_of(entry: Entry, condition: Predicate) -> list[Check]:
    """Those that many solutions share come first: one failure then rules them all out."""
    record = entry.record
    predicates = [
        record.hardwarePredicate,
        condition,
        record.problemPredicate,
        record.taskPredicate,
    ]
    members = [member for predicate in predicates for member in predicate.conjuncts()]
    shared, own = [], []
    for member in sorted(members, key=lambda member: member.type not in _FUNDAMENTAL):
        objection = partial(evaluation.objection, member, entry=entry)
        if evaluation.depends_on_entry(member):
            own.append(Check((str(member), record.index), objection))
        else:
            shared.append(Check(str(member), objection))
    checks = [*shared, _vouching_check(members), _layout_check(entry), *_name_checks(entry), *own]
    if entry.kernel:
        solution = entry.kernel.solution
        checks.append(Check(solution, partial(_rule_objection, solution)))
    return list({check.key: check for check in checks}.values())


def _vouching_check(members: list[Predicate]) -> Check:
    """A record that is silent about a feature does not offer it."""
    kinds = {member.type for member in members}
    silent = tuple(name for name, kind in _VOUCHERS.items() if kind not in kinds)
    return Check(silent, partial(_silence_objection, silent))


def _silence_objection(silent: tuple[str, ...], request: Request) -> str | None:
    features = request.features
    for name in silent:
        if not features.is_default(name):
            return f"its record does not say that it offers {features.spell(name)}"
    return None


def _name_checks(entry: Entry) -> Iterator[Check]:
    mapping = entry.record.sizeMapping
    try:
        name = parse_kernel_name(entry.record.symbol)
    except ValueError as error:
        reason = str(error)
        yield Check(reason, lambda _: reason)
        return
    if name is None:
        variant = Variant((*mapping.macroTile[:2], mapping.depthU), mapping.is_stream_k, None)
        yield Check(variant, variant.objection)
        return
    if mapping.is_stream_k:
        # A long name is cut off before its SK.
        name = dataclasses.replace(name, variant=dataclasses.replace(name.variant, stream_k=True))
    yield Check(name, name.objection)


def _layout_check(entry: Entry) -> Check:
    """Covers what TensileLite's predicates cannot say about the buffers."""
    if entry.kernel is None:
        types = entry.record.problemType
        scales = types.mxScaleFormat if types.mxBlockA or types.mxBlockB else PLAIN_SCALES
        return Check(("layout", scales), partial(_foreign_layout_objection, scales))
    compiled_for = entry.kernel.solution.problem_type
    return Check(compiled_for, partial(_type_objection, compiled_for))


def _foreign_layout_objection(scale_format: int | str, request: Request) -> str | None:
    problem = request.problem
    if scale_format == HOST_PRESWIZZLED_SCALES:
        if problem.scaleSkipPermlane != "PreSwizzleScaleGFX950":
            return "its MXScaleFormat needs scaleSkipPermlane=PreSwizzleScaleGFX950"
        if problem.pretile("A") or problem.pretile("B"):
            return "its record does not say that it reads a pre-tiled A or B"
    elif scale_format != PLAIN_SCALES:
        return f"its MXScaleFormat, {scale_format}, is not supported"
    elif request.is_reordered:
        return "its record does not say that it reads pre-swizzled or pre-tiled buffers"
    for side in SIDES:
        is_single = getattr(problem, f"scale_{side}") == "SingleScale"
        if is_single and getattr(problem, f"scaleValue_{side}") != 1:
            return f"its record does not say that it applies a SingleScale to {side}"
    return None


def _type_objection(compiled_for: ProblemType, request: Request) -> str | None:
    for name in ProblemType.parameters():
        if getattr(compiled_for, name) != getattr(request.problem, name):
            return f"it is compiled for {compiled_for.spell(name)}"
    return None


def _rule_objection(solution: Solution, request: Request) -> str | None:
    try:
        rules.check_problem(request.problem)
        rules.check_fit(solution, request.problem, request.gpu)
    except InvalidPoint as error:
        return str(error)
    return None
