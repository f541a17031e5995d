"""The services that code from ROCm's hipcc asks the host for."""

import struct
from pathlib import Path

import numpy as np
import pytest

import engine


@pytest.fixture(params=["functional", "full", "sampled"])
def gpu(request):
    return engine.Device("mi300a", request.param)


@pytest.fixture
def module(gpu):
    return gpu.load(Path(__file__).with_name("hostcall.hip"))


def padded(text):
    return text.ljust(len(text) // 8 * 8 + 8, b"\0")


@pytest.mark.parametrize("stream", [0, 1])
def test_printf_in_several_packets_from_several_waves(gpu, module, stream, capsys):
    message = struct.pack("<Q", stream) + padded(b"%.3s and %*d, %#o, %lld, %.2e%% of all\n")
    message += padded(b"sixteen letters!") + struct.pack("<qqqqd", 4, -7, 8, -(2**40), 1250.0)
    words, lengths = gpu.to_device(np.frombuffer(message, np.uint64)), gpu.zeros(3, np.uint64)
    module["print"].launch(3, 64, [words, np.int32(len(message) // 8), lengths])
    line = "six and   -7, 010, -1099511627776, 1.25e+03% of all\n"
    assert capsys.readouterr()[stream] == 3 * line
    assert lengths.numpy().tolist() == [len(line)] * 3


def test_memory_is_lent_and_taken_back(gpu, module):
    result = gpu.zeros(2, np.uint64)
    with pytest.raises(engine.MemoryFault, match="buffer of 4096 bytes that was freed"):
        module["borrow"].launch(1, 1, [result, np.uint32(3)])
    assert result.numpy()[0] == 42


def test_an_unknown_service_is_named(gpu, module):
    with pytest.raises(engine.Trap, match="service 4"):
        module["borrow"].launch(1, 1, [gpu.zeros(2, np.uint64), np.uint32(4)])
