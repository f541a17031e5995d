"""Operators that PyTorch rounds more coarsely on the CPU than on a GPU.

Tests take them for the reference, and would blame a right kernel for the difference.
"""

import warnings
from typing import Any

import torch

from engine.runtime.triton.patching import untraced
from engine.runtime.triton.placement import Placement

_NARROW = (torch.float16, torch.bfloat16)
# For each result, the argument whose type it has. The mean and the deviation stay in float32.
_RESULT_TYPES = {
    "native_layer_norm": (0, None, None),
    "native_layer_norm_backward": (1, 5, 6),
}


def install() -> None:
    for name, sources in _RESULT_TYPES.items():
        _compute_in_float32(name, sources)


def _compute_in_float32(name: str, sources: tuple[int | None, ...]) -> None:
    original = torch.library.get_kernel(f"aten::{name}", "CPU")

    @untraced
    def kernel(keys: Any, *args: Any) -> Any:
        if not (Placement.has_used_gpu and _is_narrow(args[0])):
            return original.call_boxed(keys, *args)
        results = original.call_boxed(keys, *(x.float() if _is_narrow(x) else x for x in args))
        return tuple(
            result if result is None or source is None else result.to(args[source].dtype)
            for result, source in zip(results, sources, strict=True)
        )

    with warnings.catch_warnings(action="ignore"):  # that it overrides a kernel
        Placement.library.impl(name, kernel, "CPU", with_keyset=True)


def _is_narrow(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype in _NARROW
