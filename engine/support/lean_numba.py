"""Numba as a front end only: from the engine's compiled functions to one module of LLVM IR.

Left to itself, numba puts each function through twenty passes that ours do not need, optimises
it, makes machine code for it, and does so again within each caller and for each constant argument.
This leans on numba's internals: tests/support/test_native.py fails if they change.
"""

import functools
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.bytecode import FunctionIdentity
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_builtin, lower_getattr_generic, models, register_model
from numba.np.arrayobj import record_getattr

from engine.support.imports import without

_I64 = ir.IntType(64)
_PASSES = (
    untyped_passes.ExtractByteCode,
    untyped_passes.TranslateByteCode,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)

Generate = Callable[[Any, Any, Any, Any], Any]


class _Library(JITCodeLibrary):
    """A function's IR as text, and the libraries of its callees."""

    is_inlined: bool

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if not function.is_declaration:
                function.attributes.add("alwaysinline" if self.is_inlined else "noinline")
        self.text = str(module)

    def _ensure_finalized(self) -> None:
        pass

    def linked(self) -> llvm.ModuleRef:
        """With all that it calls. Functions that numba itself supplies come finished."""
        module, libraries = llvm.parse_assembly(self.text), [self]
        for library in libraries:
            for callee in library._linking_libraries:
                if isinstance(callee, _Library) and callee not in libraries:
                    libraries.append(callee)
                    module.link_in(llvm.parse_assembly(callee.text))
        supplied = (each for library in libraries for each in library._linking_libraries)
        for library in dict.fromkeys(supplied):
            if not isinstance(library, _Library):
                module.link_in(library._get_module_for_linking(), preserve=True)
        return module


_call_types: dict[Any, Any] = {}


@contextmanager
def _remembering_calls() -> Iterator[None]:
    """Numba would try every template of an operator anew at each use, in each round of typing."""
    resolve: Any = types.BaseFunction.get_call_type

    def remembered(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
        key = function, tuple(arguments), tuple(dict(keywords).items())
        if key not in _call_types:
            _call_types[key] = resolve(function, context, arguments, keywords)
        return _call_types[key]

    types.BaseFunction.get_call_type = remembered  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        types.BaseFunction.get_call_type = resolve  # type: ignore[method-assign]


def _callable(name: str, specialise: Callable[..., tuple[Any, Generate]]) -> Any:
    """The type of a function for which `specialise(*types)` gives a signature and its code."""
    specialise = functools.cache(specialise)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return specialise(*signature.args)[1](context, builder, signature, values)

    class Template(AbstractTemplate):
        key = staticmethod(lower)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            if keywords:
                raise TypingError(f"pass the arguments of {name} by position")
            return specialise(*map(types.unliteral, arguments))[0]

    lower.__qualname__ = name
    lower_builtin(lower, types.VarArg(types.Any))(lower)
    return types.Function(Template)


def _extreme(name: str, beats: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = signature.return_type
        compare = context.get_function(beats, types.boolean(kind, kind))
        best, *others = (
            context.cast(builder, value, own, kind)
            for value, own in zip(values, signature.args, strict=True)
        )
        for other in others:
            best = builder.select(compare(builder, (other, best)), other, best)
        return best

    def specialise(*kinds: Any) -> tuple[Any, Generate]:
        if not all(isinstance(kind, types.Number | types.Boolean) for kind in kinds):
            raise TypingError(f"{name} takes numbers")
        return cpu_target.typing_context.unify_types(*kinds)(*kinds), generate

    return _callable(name, specialise)


def _to_int(kind: Any) -> tuple[Any, Generate]:
    result = kind if isinstance(kind, types.Integer) else types.int64
    return result(kind), lambda context, builder, _, values: context.cast(
        builder, *values, kind, result
    )


class _Typed:
    def __init__(self, kind: Any) -> None:
        self._numba_type_ = kind


# Numba's own are Python functions, which it compiles in full for each combination of types.
_BUILTINS = {
    "min": _Typed(_extreme("min", operator.lt)),
    "max": _Typed(_extreme("max", operator.gt)),
    "int": _Typed(_callable("int", _to_int)),
}


@functools.cache
def _translate(function: Any, is_inlined: bool, *arguments: Any) -> Any:
    flags: Any = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    names = _BUILTINS | function.__globals__
    copy = FunctionType(function.__code__, names, closure=function.__closure__)
    context = cpu_target.target_context
    library = _Library(context.codegen(), function.__qualname__)
    library.is_inlined = is_inlined
    typing = cpu_target.typing_context
    state = compiler.CompilerBase(typing, context, library, arguments, None, flags, {}).state
    state.func_id, state.lifted = FunctionIdentity.from_function(copy), ()
    # Numba's pass manager would cost as much as some of the passes.
    with ConfigStack().enter(flags):
        for each in _PASSES:
            each().run_pass(state)
    return state.cr


def _widened(kind: Any) -> Any:
    """Arithmetic would widen it anyway, and one translation then serves all signed integers."""
    return types.int64 if kind in types.signed_domain else kind


def function_type(function: Callable[..., Any], is_inlined: bool) -> Any:
    def specialise(*arguments: Any) -> tuple[Any, Generate]:
        result = _translate(function, is_inlined, *map(_widened, arguments))

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([result.library])
            return context.call_internal(builder, result.fndesc, signature, values)

        return result.signature, generate

    return _callable(function.__qualname__, specialise)


class _PartlyFixed(types.Record):
    """A record of which some fields are known when compiling."""

    def __init__(self, record: Any, fixed: dict[str, Any]) -> None:
        fields = {name: field._asdict() for name, field in record.fields.items()}
        for name, value in fixed.items():
            if isinstance(value, dict):
                fields[name]["type"] = _PartlyFixed(fields[name]["type"], value)
        super().__init__(list(fields.items()), record.size, record.aligned)
        self.fixed, self.name = fixed, f"{self.name} with {fixed}"


register_model(_PartlyFixed)(models.RecordModel)


@lower_getattr_generic(_PartlyFixed)
def _read_field(context: Any, builder: Any, record: Any, value: Any, name: str) -> Any:
    if isinstance(record.fixed.get(name), int):
        return context.get_constant(record.typeof(name), record.fixed[name])
    return record_getattr(context, builder, record, value, name)


def viewer_type(dtype: np.dtype, is_pointer: bool, fixed: dict[str, Any] | None = None) -> Any:
    element = _PartlyFixed(numba.from_dtype(dtype), fixed) if fixed else numba.from_dtype(dtype)
    target = types.CPointer(element) if is_pointer else element

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(target))

    return _callable("viewer", lambda address: (target(types.int64), generate))


def operation_type(build: Callable[..., Any], arity: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        unpacked = [builder.extract_value(values[0], index) for index in range(arity)]
        return build(builder, *unpacked) or _I64(0)

    signature = types.int64(types.UniTuple(types.int64, arity))
    return _callable(build.__name__, lambda values: (signature, generate))


@global_compiler_lock
def module_of(function: Callable[..., Any], symbol: str, failure: int) -> llvm.ModuleRef:
    """Defines `symbol`, a C function of 64-bit integers that returns `failure` on an exception."""
    count = function.__code__.co_argcount
    with without("scipy.linalg"):  # slow to import; only np.convolve would miss it
        cpu_target.target_context.refresh()
    with _remembering_calls():
        result = _translate(function, True, *[types.int64] * count)
    context, returned = result.target_context, result.signature.return_type
    wrapper = context.create_module(symbol)
    entry = ir.Function(wrapper, ir.FunctionType(_I64, [_I64] * count), symbol)
    builder = ir.IRBuilder(entry.append_basic_block())
    status, value = context.call_internal_no_propagate(
        builder, result.fndesc, result.signature, entry.args
    )
    if isinstance(returned, types.Float):
        raise TypingError(f"{function.__qualname__} must return an integer or nothing")
    value = (
        _I64(0) if returned == types.none else context.cast(builder, value, returned, types.int64)
    )
    builder.ret(builder.select(status.is_error, _I64(failure), value))
    module = result.library.linked()
    module.link_in(llvm.parse_assembly(str(wrapper)))
    return module
