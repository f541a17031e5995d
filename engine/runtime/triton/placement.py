"""Tensors that a program puts on "cuda" are CPU tensors, which tell it that they are on the GPU."""

import functools
import re
import sys
import warnings
from typing import Any

import torch
from torch.utils import _device

from engine.runtime.triton.cuda import GPU, check_device
from engine.runtime.triton.patching import is_program, program_is_calling, replacing, untraced

_CPU = torch.device("cpu")
# PyTorch's other factories are built on these.
_FACTORIES = ("empty.memory_format", "empty_strided", "tril_indices", "triu_indices")
_REGISTRARS = ("torch.library", "torch._library", "torch.autograd.grad_mode", "contextlib")
_true_device = torch.Tensor.device.__get__


class Placement:
    """Until a program asks for the GPU, its tensors say where they really are."""

    has_used_gpu = False
    library: Any = None  # its kernels go with it


def is_gpu(device: object) -> bool:
    if isinstance(device, torch.device):
        return device.type == "cuda"
    return isinstance(device, str) and re.fullmatch(r"cuda(:\d+)?", device) is not None


def install() -> None:
    _redirect_factories()
    _redirect_transfers()
    _disguise_tensors()
    _redirect_autocast()
    _redirect_custom_operators()
    torch.Generator = _generator_class(torch.Generator)
    torch.serialization.register_package(
        15, lambda storage: None, lambda storage, place: storage if is_gpu(place) else None
    )


def _names_gpu(device: object) -> bool:
    """A device's number does too."""
    if not (is_gpu(device) or type(device) is int):
        return False
    check_device(device)
    return True


def _on_gpu(tensor: Any) -> Any:
    Placement.has_used_gpu = True
    if _is_plain(tensor):
        tensor.untyped_storage()._is_on_gpu = True
    return tensor


def _is_plain(tensor: Any) -> bool:
    """Others are sparse, on "meta", or stand for a tensor while PyTorch traces."""
    is_dense = tensor.layout is torch.strided and torch._C._has_storage(tensor)
    return is_dense and not tensor._python_dispatch and _true_device(tensor) == _CPU


def _redirect_factories() -> None:
    @untraced
    def make(operator: Any, *args: Any, device: object, **kwargs: Any) -> Any:
        check_device(device)
        return _on_gpu(operator(*args, **kwargs, device=_CPU))

    Placement.library = library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings(action="ignore"):  # a build for CUDA has kernels of its own
        for name in _FACTORIES:
            operator = functools.reduce(getattr, name.split("."), torch.ops.aten)
            library.impl(name, functools.partial(make, operator), "CUDA")

    def from_data(original: Any, *args: Any, **kwargs: Any) -> Any:
        if not _names_gpu(device := kwargs.get("device")):
            return original(*args, **kwargs)
        return original(*args, **kwargs | {"device": _CPU}).to(device)

    @replacing(_device.DeviceContext, "__init__")
    def set_default(original: Any, context: Any, device: object) -> None:
        Placement.has_used_gpu |= (to_gpu := _names_gpu(device))
        original(context, _CPU if to_gpu else device)

    _device._device_constructors()  # it must list the originals
    replacing(torch.Tensor, "new_tensor")(from_data)
    replacing(torch, "tensor", "as_tensor", "asarray")(from_data)
    for name in ("tensor", "as_tensor"):
        torch.jit._builtins._register_builtin(getattr(torch, name), f"aten::{name}")


def _redirect_transfers() -> None:
    """A transfer makes a copy, and programs rely on that. Where a result of PyTorch's operators
    lies is not known, so it is copied either way, except that a leaf of autograd stays one."""
    true_to = torch.Tensor.to

    def moved(tensor: Any, to_gpu: bool, *args: Any, **kwargs: Any) -> Any:
        result = true_to(tensor, _CPU, *args, **kwargs)
        if result is tensor and _is_plain(tensor):
            is_on_gpu = hasattr(tensor.untyped_storage(), "_is_on_gpu")
            is_leaf = tensor.is_leaf and tensor.requires_grad and torch.is_grad_enabled()
            if not to_gpu if is_on_gpu else not is_leaf:
                result = tensor.clone()
        return _on_gpu(result) if to_gpu else result

    @replacing(torch.Tensor, "to")
    def to(original: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
        device = kwargs.get("device", args[0] if args else None)
        to_gpu = _names_gpu(device)
        to_host = Placement.has_used_gpu and isinstance(device, str | torch.device)
        if not (to_gpu or (to_host and str(device) == "cpu" and program_is_calling())):
            return original(tensor, *args, **kwargs)
        rest = args if kwargs.pop("device", None) is not None else args[1:]
        return moved(tensor, to_gpu, *rest, **kwargs)

    @replacing(torch.Tensor, "cuda")
    def cuda(original: Any, tensor: Any, device: object = None, *args: Any, **kwargs: Any) -> Any:
        check_device(device)
        kwargs.pop("non_blocking", None)
        return moved(tensor, True, **kwargs)

    @replacing(torch.Tensor, "cpu")
    def cpu(original: Any, tensor: Any, **kwargs: Any) -> Any:
        if Placement.has_used_gpu and program_is_calling():
            return moved(tensor, False, **kwargs)
        return original(tensor, **kwargs)

    replacing(torch.Tensor, "pin_memory")(lambda original, tensor, device=None: tensor.clone())
    replacing(torch.Tensor, "record_stream")(lambda original, tensor, stream: None)


def _disguise_tensors() -> None:
    @replacing(torch.Tensor, "is_cuda")
    def is_cuda(original: Any, tensor: Any) -> bool:
        return (program_is_calling() and _true_device(tensor) == _CPU) or original(tensor)

    def disguise(name: str, answer: object) -> None:
        @replacing(torch.Tensor, name)
        def disguised(original: Any, tensor: Any) -> object:
            is_asked = Placement.has_used_gpu and program_is_calling()
            return answer if is_asked and _is_plain(tensor) else original(tensor)

    disguise("device", GPU)
    disguise("get_device", 0)
    disguise("is_cpu", False)


def _redirect_autocast() -> None:
    """The setting for "cuda" is kept, since programs read it. That for the CPU has the effect."""

    @replacing(torch.autocast, "__enter__")
    def enter(original: Any, context: Any) -> Any:
        original(context)
        if context.device == "cuda":
            twin = torch.autocast("cpu", context.fast_dtype, context._enabled)
            context.__dict__.setdefault("_twins", []).append(original(twin))
        return context

    @replacing(torch.autocast, "__exit__")
    def leave(original: Any, context: Any, *exception: Any) -> Any:
        if context.device == "cuda":
            original(context._twins.pop(), *exception)
        return original(context, *exception)


def _redirect_custom_operators() -> None:
    """A program's implementation for "cuda" gets the CPU's tensors, in place of any other."""
    taken: set[tuple[str, str]] = set()

    @replacing(torch.library.Library, "impl")
    def impl(
        original: Any, library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **options: Any
    ) -> None:
        frame: Any = sys._getframe(2)
        while frame.f_globals.get("__name__", "").startswith(_REGISTRARS):
            frame = frame.f_back
        key, operator = dispatch_key or library.dispatch_key, (library.ns, str(op_name))
        if key == "CUDA" and library.ns != "aten" and is_program(frame.f_globals):
            taken.add(operator)
            with warnings.catch_warnings(action="ignore"):
                original(library, op_name, fn, "CPU", **options | {"allow_override": True})
        if key != "CPU" or operator not in taken:
            original(library, op_name, fn, dispatch_key, **options)


def _generator_class(original: Any) -> Any:
    class Like(type(original)):  # type: ignore[misc]
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, original)

    class Generator(original, metaclass=Like):
        def __new__(cls, device: object = "cpu") -> Any:
            return original(_CPU if _names_gpu(device) else device)

    Generator.__module__, Generator.__qualname__ = "torch", "Generator"
    return Generator
