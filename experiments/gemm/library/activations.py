"""The activation functions of a kernel that takes its choice of them as an argument."""

_FLOATS = ("Half", "Float")
_SIGNED = (*_FLOATS, "Double", "Int32")
# In TensileLite's order, with the types that each can be computed in.
_FORWARD = {
    "None": (*_SIGNED, "BFloat16", "Int8"),
    "Abs": (*_SIGNED, "BFloat16"),
    "Clippedrelu": _SIGNED,
    "Gelu": _FLOATS,
    "Leakyrelu": _SIGNED,
    "Relu": _SIGNED,
    "Sigmoid": _FLOATS,
    "Tanh": _FLOATS,
    "Geluscaling": _FLOATS,
    "Silu": _FLOATS,
}
_GRADIENTS = {"Dgelu": ("Float",)}
_IN_HIPBLASLT = ("None", "Gelu", "Relu", "Dgelu")

ANY_ACTIVATION = ("all", "hipblaslt_all")
ARGUMENTS_OF_ANY = 2


def offered_activations(kind: str, compute_type: str, is_gradient: bool) -> list[str]:
    """`kind` is one of ANY_ACTIVATION."""
    return [
        name
        for name, types in (_GRADIENTS if is_gradient else _FORWARD).items()
        if compute_type in types and (kind == "all" or name in _IN_HIPBLASLT)
    ]
