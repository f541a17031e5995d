"""Everything that a solution must pass before it is selected, as a list of checks."""

import dataclasses
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

from experiments.errors import InvalidPoint
from experiments.gemm import rules
from experiments.gemm.library import evaluation
from experiments.gemm.library.contents import Entry
from experiments.gemm.library.kernel_names import Variant, parse_kernel_name
from experiments.gemm.library.predicate import Predicate
from experiments.gemm.library.request import Request
from experiments.gemm.problem import SIDES, ProblemType
from experiments.gemm.solution import Solution


class Check(NamedTuple):
    key: Hashable
    """Checks with equal keys give the same answer, whichever solution they belong to."""
    objection: Callable[[Request], str | None]


def checks_of(entry: Entry, condition: Predicate) -> list[Check]:
    """Those that many solutions share come first: one failure then rules them all out."""
    record = entry.record
    checks = [
        *_predicate_checks(record.hardwarePredicate, entry),
        *_predicate_checks(condition, entry),
        *_predicate_checks(record.problemPredicate, entry),
        _layout_check(entry),
        *_name_checks(entry),
        *_predicate_checks(record.taskPredicate, entry),
    ]
    if entry.kernel:
        solution = entry.kernel.solution
        checks.append(Check(solution, partial(_rule_objection, solution)))
    return list({check.key: check for check in checks}.values())


def _predicate_checks(predicate: Predicate, entry: Entry) -> Iterator[Check]:
    for member in predicate.conjuncts():
        owner = entry.record.index if evaluation.depends_on_entry(member) else None
        yield Check((str(member), owner), partial(evaluation.objection, member, entry=entry))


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
        return Check("plain layout", _foreign_layout_objection)
    compiled_for = entry.kernel.solution.problem_type
    return Check(compiled_for, partial(_type_objection, compiled_for))


def _foreign_layout_objection(request: Request) -> str | None:
    problem = request.problem
    if request.is_reordered:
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
