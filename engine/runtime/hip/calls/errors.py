"""The names and descriptions of errors."""

import re

from engine.runtime.hip.abi import HIP, Refusal, name_in, require
from engine.runtime.hip.calls.table import implements
from engine.runtime.hip.connection import Pointer
from engine.runtime.hip.process import Process

# As ROCm words them, for programs that compare. The others are their names, in words.
_DESCRIPTIONS = {
    HIP.hipSuccess: "no error",
    HIP.hipErrorInvalidValue: "invalid argument",
    HIP.hipErrorNotInitialized: "initialization error",
    HIP.hipErrorInvalidConfiguration: "invalid configuration argument",
    HIP.hipErrorInvalidPitchValue: "invalid pitch argument",
    HIP.hipErrorInvalidSymbol: "invalid device symbol",
    HIP.hipErrorInvalidMemcpyDirection: "invalid copy direction for memcpy",
    HIP.hipErrorNoDevice: "no ROCm-capable device is detected",
    HIP.hipErrorInvalidDevice: "invalid device ordinal",
    HIP.hipErrorInvalidImage: "device kernel image is invalid",
    HIP.hipErrorInvalidContext: "invalid device context",
    HIP.hipErrorNoBinaryForGpu: "no kernel image is available for execution on the device",
    HIP.hipErrorUnsupportedLimit: "limit is not supported on this architecture",
    HIP.hipErrorInvalidHandle: "invalid resource handle",
    HIP.hipErrorNotFound: "named symbol not found",
    HIP.hipErrorNotReady: "device not ready",
    HIP.hipErrorIllegalAddress: "an illegal memory access was encountered",
    HIP.hipErrorLaunchOutOfResources: "too many resources requested for launch",
    HIP.hipErrorLaunchFailure: "unspecified launch failure",
    HIP.hipErrorCooperativeLaunchTooLarge: "too many blocks in cooperative launch",
    HIP.hipErrorNotSupported: "operation not supported",
    HIP.hipErrorUnknown: "unknown error",
}


@implements("hipGetErrorName", is_in_words=False)
@implements("hipGetErrorString", is_in_words=True)
def describe(process: Process, error: int, *, is_in_words: bool) -> int:
    name = name_in("hipError_t", error) or "hipErrorUnknown"
    words = " ".join(re.findall("[A-Z][a-z]+|[A-Z]+(?![a-z])", name)[1:]).lower()
    text = _DESCRIPTIONS.get(getattr(HIP, name), words) if is_in_words else name
    return process.blocks.constant(f"{text}\0".encode())


@implements("hipDrvGetErrorName", is_in_words=False)
@implements("hipDrvGetErrorString", is_in_words=True)
def describe_known(process: Process, error: int, text: Pointer, *, is_in_words: bool) -> None:
    require(name_in("hipError_t", error), "no error has that number")
    text.set(describe(process, error, is_in_words=is_in_words))


@implements("__wavesweepLacks")
def lacks(process: Process, name: Pointer) -> None:
    raise Refusal(f"wavesweep does not have {name.text()}", HIP.hipErrorNotSupported)
