import dataclasses

import pytest

from engine.errors import CodeObjectError
from engine.loader import compile_hip, load_code_object
from engine.loader.kernel_info import describe_kernel


def described(offset):
    code = load_code_object(compile_hip('extern "C" __global__ void k() {}', "gfx950"), "gfx950")
    descriptor = dataclasses.replace(code.kernels["k"].descriptor, kernarg_bytes=0)
    argument = {".offset": offset, ".size": 12, ".value_kind": "by_value"}
    return describe_kernel("k", 0, descriptor, {".kernarg_segment_size": 20, ".args": [argument]})


def test_an_argument_beyond_the_stated_size_gets_its_room():
    assert [described(offset).kernarg_bytes for offset in (0, 20)] == [20, 32]
    with pytest.raises(CodeObjectError, match="bytes of arguments"):
        described(2**40)
