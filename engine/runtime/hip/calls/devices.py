"""The one device: its properties and settings, waiting for it, and its context."""

import functools
from typing import Any

from engine.emulator.launch import DYNAMIC_STACK_BYTES, MOST_THREADS
from engine.gpu import SIMDS, GpuConfig
from engine.runtime.hip.abi import ENUMS, HIP, Refusal, ctype, name_in, require
from engine.runtime.hip.calls.table import implements
from engine.runtime.hip.connection import Pointer
from engine.runtime.hip.process import Process

PITCH_ALIGNMENT = 256
_INT_MAX = 2**31 - 1
_CONTEXT = 1 << 31  # the handle of the only one
_PCI_BUS_ID = b"0000:01:00.0"
_HBM_BITS_PER_CHANNEL = 64
_PEAK_TO_SUSTAINED_HBM = 5325 / 4300  # the MI300X's data sheet, and its file
_WALL_CLOCK_KHZ = 100_000
_LIMITS = {HIP.hipLimitStackSize: DYNAMIC_STACK_BYTES, HIP.hipLimitMallocHeapSize: 1 << 30}
# Where an attribute and its property differ by more than case.
_PROPERTY_NAMES = {
    "computecapabilitymajor": "major",
    "computecapabilityminor": "minor",
    "maxpitch": "mempitch",
    "maxregistersperblock": "regsperblock",
    "maxregisterspermultiprocessor": "regspermultiprocessor",
    "maxsharedmemoryperblock": "sharedmemperblock",
    "physicalmultiprocessorcount": "multiprocessorcount",
    "totalconstantmemory": "totalconstmem",
}


@functools.cache
def properties_of(gpu: GpuConfig) -> dict[str, Any]:
    """Those that are not zero."""
    lanes = 32 if gpu.arch == "gfx1251" else 64
    threads, registers = gpu.waves_per_simd * SIMDS * lanes, gpu.vgprs_per_simd * SIMDS * lanes
    bus_bits = gpu.memory_channels * _HBM_BITS_PER_CHANNEL
    # ROCm's figure is for four transfers in each cycle.
    memory_khz = gpu.hbm_gbps * _PEAK_TO_SUSTAINED_HBM * 1e6 / (4 * bus_bits / 8)
    lacking = ("hasFunnelShift", "hasSyncThreadsExt", "hasSurfaceFuncs", "hasDynamicParallelism")
    supported = (
        *("deviceOverlap", "canMapHostMemory", "concurrentKernels", "unifiedAddressing"),
        *("streamPrioritiesSupported", "globalL1CacheSupported", "localL1CacheSupported"),
        *("managedMemory", "concurrentManagedAccess", "cooperativeLaunch", "isLargeBar"),
        *("hostRegisterSupported", "memoryPoolsSupported", "hostNativeAtomicSupported"),
    )
    lds = ("sharedMemPerBlock", "sharedMemPerBlockOptin", "sharedMemPerMultiprocessor")
    return {
        "name": f"AMD Instinct {gpu.name.upper()}".encode()[:255],
        "gcnArchName": f"{gpu.arch}:sramecc+:xnack-".encode(),
        "uuid": (b"wavesweep-gpu-00",),
        "major": int(gpu.arch[3:-2]),
        "minor": int(gpu.arch[-2]),
        "arch": tuple(name not in lacking for name, *_ in ctype("hipDeviceArch_t")._fields_),
        "multiProcessorCount": gpu.compute_units,
        "clockRate": round(gpu.clock_mhz * 1000),
        "clockInstructionRate": 1_000_000,
        "warpSize": lanes,
        "maxThreadsPerBlock": MOST_THREADS,
        "maxThreadsDim": (MOST_THREADS,) * 3,
        "maxGridSize": (_INT_MAX, 1 << 16, 1 << 16),
        "maxThreadsPerMultiProcessor": threads,
        "maxBlocksPerMultiProcessor": threads // MOST_THREADS,
        "regsPerBlock": registers,
        "regsPerMultiprocessor": registers,
        "totalGlobalMem": gpu.hbm_bytes,
        "totalConstMem": _INT_MAX,
        "memPitch": _INT_MAX,
        "l2CacheSize": gpu.l2_bytes,
        "memoryBusWidth": bus_bits,
        "memoryClockRate": min(round(memory_khz), _INT_MAX),
        "textureAlignment": PITCH_ALIGNMENT,
        "texturePitchAlignment": PITCH_ALIGNMENT,
        "asyncEngineCount": 2,
        "pciBusID": 1,
        **dict.fromkeys([*lds, "maxSharedMemoryPerMultiProcessor"], gpu.lds_bytes),
        **dict.fromkeys(supported, 1),
    }


@functools.cache
def _attributes(gpu: GpuConfig) -> dict[int, int]:
    known = {name.lower(): value for name, value in properties_of(gpu).items()}
    known |= {"wallclockrate": _WALL_CLOCK_KHZ, "canusestreamwaitvalue": 1, "finegrainsupport": 1}
    for axis, block, grid in zip("xyz", known["maxthreadsdim"], known["maxgridsize"], strict=True):
        known |= {f"maxblockdim{axis}": block, f"maxgriddim{axis}": grid}
    known["maxthreadsdim"] = MOST_THREADS
    return {
        number: min(known.get(_PROPERTY_NAMES.get(name, name), 0), _INT_MAX)
        for enumerator, number in ENUMS["hipDeviceAttribute_t"].items()
        for name in [enumerator.removeprefix("hipDeviceAttribute").lower()]
    }


@implements("hipSetDevice")
def check_device(process: Process, device: int) -> None:
    require(device == 0, "there is one device, number 0", HIP.hipErrorInvalidDevice)


@implements("hipInit")
def initialise(process: Process, flags: int) -> None:
    require(flags == 0, "the flags must be 0")


@implements("hipDriverGetVersion", "hipRuntimeGetVersion")
def version(process: Process, out: Pointer) -> None:
    out.set(HIP.HIP_VERSION_MAJOR * 10**7 + HIP.HIP_VERSION_MINOR * 10**5)


@implements("hipGetDeviceCount", value=1)
@implements("hipGetDevice", "hipCtxGetDevice", "hipChooseDeviceR0600", value=0)
@implements("hipCtxGetCurrent", "hipCtxPopCurrent", "hipCtxCreate", value=_CONTEXT)
@implements("hipDeviceGetSharedMemConfig", value=HIP.hipSharedMemBankSizeFourByte)
def constant(process: Process, out: Pointer, *, value: int) -> None:
    out.set(value)


@implements("hipDeviceGet", value=0)
@implements("hipDevicePrimaryCtxRetain", value=_CONTEXT)
def constant_of_device(process: Process, out: Pointer, device: int, *, value: int) -> None:
    out.check()
    check_device(process, device)
    out.set(value)


implements("hipDevicePrimaryCtxRelease")(check_device)


@implements("hipCtxDestroy", "hipCtxSetCurrent", "hipCtxPushCurrent")
def use_context(process: Process, context: int) -> None:
    require(context in (0, _CONTEXT), "the context does not exist", HIP.hipErrorInvalidContext)


@implements("hipGetDevicePropertiesR0600")
def properties(process: Process, out: Pointer, device: int) -> None:
    out.check()
    check_device(process, device)
    out.write(_packed_properties(process.gpu))


@functools.cache
def _packed_properties(gpu: GpuConfig) -> bytes:
    return bytes(ctype("hipDeviceProp_tR0600")(**properties_of(gpu)))


@implements("hipDeviceGetAttribute")
def attribute(process: Process, out: Pointer, which: int, device: int) -> None:
    out.check()
    check_device(process, device)
    require(which in _attributes(process.gpu), f"device attribute {which} is unknown")
    out.set(_attributes(process.gpu)[which])


@implements("hipDeviceComputeCapability")
def capability(process: Process, major: Pointer, minor: Pointer, device: int) -> None:
    constant_of_device(process, major, device, value=properties_of(process.gpu)["major"])
    minor.set(properties_of(process.gpu)["minor"])


@implements("hipDeviceTotalMem", name="totalGlobalMem")
@implements("hipDeviceGetUuid", name="uuid")
def one_property(process: Process, out: Pointer, device: int, *, name: str) -> None:
    constant_of_device(process, out, device, value=properties_of(process.gpu)[name])


@implements("hipDeviceGetName")
def device_name(process: Process, out: Pointer, room: int, device: int) -> None:
    check_device(process, device)
    require(room > 0, "there is no room for the text")
    out.write(properties_of(process.gpu)["name"][: room - 1] + b"\0")


@implements("hipDeviceGetPCIBusId")
def bus_id(process: Process, out: Pointer, room: int, device: int) -> None:
    check_device(process, device)
    require(room > len(_PCI_BUS_ID), "there is no room for the text")
    out.write(_PCI_BUS_ID + b"\0")


@implements("hipDeviceGetByPCIBusId")
def device_by_bus_id(process: Process, out: Pointer, text: Pointer) -> None:
    require(text.string()[:10] == _PCI_BUS_ID[:10], "no device has that id")
    out.set(0)


@implements("hipDeviceGetLimit")
def get_limit(process: Process, out: Pointer, limit: int) -> None:
    out.check()
    _check_limit(limit)
    out.set(process.options.get(("limit", limit), _LIMITS[limit]))


@implements("hipDeviceSetLimit")
def set_limit(process: Process, limit: int, value: int) -> None:
    _check_limit(limit)
    if limit == HIP.hipLimitStackSize:
        require(value <= DYNAMIC_STACK_BYTES, f"a lane's stack has {DYNAMIC_STACK_BYTES} bytes")
    process.options["limit", limit] = value


def _check_limit(limit: int) -> None:
    require(0 <= limit < HIP.hipLimitRange, "the limit is unknown")
    require(limit in _LIMITS, "HIP has no such limit", HIP.hipErrorUnsupportedLimit)


@implements("hipGetDeviceFlags", name="flags")
@implements("hipDeviceGetCacheConfig", name="hipFuncCache_t")
def get_option(process: Process, out: Pointer, *, name: str) -> None:
    out.set(process.options.get(name, 0))


@implements("hipSetDeviceFlags")
def set_flags(process: Process, flags: int) -> None:
    schedule = flags & HIP.hipDeviceScheduleMask
    is_known = flags < 2 * HIP.hipDeviceLmemResizeToMax and schedule.bit_count() <= 1
    require(is_known, "the flags are unknown or conflict")
    process.options["flags"] = schedule


@implements("hipDeviceSetCacheConfig", enum="hipFuncCache_t")
@implements("hipDeviceSetSharedMemConfig", enum="hipSharedMemConfig")
def set_preference(process: Process, value: int, *, enum: str) -> None:
    """AMD's GPUs have nothing that these could change."""
    require(name_in(enum, value), "the configuration is unknown")
    process.options[enum] = value


@implements("hipDeviceCanAccessPeer")
def can_access_peer(process: Process, out: Pointer, device: int, peer: int) -> None:
    check_device(process, peer)
    constant_of_device(process, out, device, value=0)


@implements("hipDeviceEnablePeerAccess", "hipDeviceDisablePeerAccess")
def peer_access(process: Process) -> None:
    raise Refusal("there is one device, and so no peer", HIP.hipErrorInvalidDevice)


@implements("hipProfilerStart", "hipProfilerStop")
def profiler(process: Process) -> None:
    raise Refusal("ROCm has none either; use --report", HIP.hipErrorNotSupported)


@implements("hipDeviceSynchronize", "hipCtxSynchronize")
def synchronize(process: Process) -> None:
    for stream in process.streams.capturing():
        if stream.capture and stream.capture.mode != HIP.hipStreamCaptureModeRelaxed:
            raise stream.capture.spoil("a stream is being captured")
    process.synchronize(process.streams.everything())


@implements("hipDeviceReset")
def reset(process: Process) -> None:
    synchronize(process)
    process.blocks.free_all()
    process.code.modules.clear()
    process.options.clear()


@implements("__wavesweepExit")
def at_exit(process: Process) -> None:
    process.deliver_output()
