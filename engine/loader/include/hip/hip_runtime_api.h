// Declarations of HIP's host functions, so that a file which also holds host code compiles.
// Host code never runs: launch the kernels through engine.Device.
#pragma once

#include <stddef.h>
#include <wavesweep/indices.h>

enum hipError_t {
  hipSuccess,
  hipErrorInvalidValue,
  hipErrorOutOfMemory,
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorNotInitialized,
  hipErrorInvalidConfiguration = 9,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice,
  hipErrorNotReady = 600,
  hipErrorLaunchFailure = 719,
  hipErrorNotSupported = 801,
  hipErrorUnknown = 999,
};

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
};

enum hipDeviceAttribute_t {
  hipDeviceAttributeClockRate,
  hipDeviceAttributeL2CacheSize,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMaxThreadsPerMultiProcessor,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWallClockRate,
  hipDeviceAttributeWarpSize,
};

enum hipFuncAttribute { hipFuncAttributeMaxDynamicSharedMemorySize = 8 };
enum hipLimit_t { hipLimitStackSize, hipLimitPrintfFifoSize, hipLimitMallocHeapSize };

enum : unsigned {
  hipEventDefault = 0,
  hipEventBlockingSync = 1,
  hipEventDisableTiming = 2,
  hipHostMallocDefault = 0,
  hipHostMallocPortable = 1,
  hipHostMallocMapped = 2,
  hipHostRegisterDefault = 0,
  hipMemAttachGlobal = 1,
  hipStreamDefault = 0,
  hipStreamNonBlocking = 1,
};

using hipDeviceptr_t = void*;
using hipEvent_t = struct ihipEvent_t*;
using hipStream_t = struct ihipStream_t*;

struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerMultiprocessor;
  size_t maxSharedMemoryPerMultiProcessor, memPitch;
  int major, minor, multiProcessorCount, warpSize, regsPerBlock, l2CacheSize;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
  int clockRate, memoryClockRate, memoryBusWidth, pciBusID, pciDeviceID;
  int canMapHostMemory, computeMode, concurrentKernels, cooperativeLaunch, integrated;
  int managedMemory, ECCEnabled;
};

const char* hipGetErrorName(hipError_t);
const char* hipGetErrorString(hipError_t);
hipError_t hipGetLastError();
hipError_t hipPeekAtLastError();

// Their arguments go unchecked.
hipError_t hipDeviceGetAttribute(...), hipDeviceGetLimit(...), hipDeviceReset(...),
    hipDeviceSetLimit(...), hipDeviceSynchronize(...), hipDriverGetVersion(...),
    hipEventCreate(...), hipEventCreateWithFlags(...), hipEventDestroy(...),
    hipEventElapsedTime(...), hipEventQuery(...), hipEventRecord(...), hipEventSynchronize(...),
    hipFree(...), hipFreeAsync(...), hipFreeHost(...), hipFuncSetAttribute(...), hipGetDevice(...),
    hipGetDeviceCount(...), hipGetDeviceProperties(...), hipGetSymbolAddress(...),
    hipHostAlloc(...), hipHostFree(...), hipHostGetDevicePointer(...), hipHostMalloc(...),
    hipHostRegister(...), hipHostUnregister(...), hipInit(...), hipLaunchCooperativeKernel(...),
    hipMalloc(...), hipMallocAsync(...), hipMallocHost(...), hipMallocManaged(...),
    hipMallocPitch(...), hipMemGetInfo(...), hipMemPrefetchAsync(...), hipMemcpy(...),
    hipMemcpy2D(...), hipMemcpy2DAsync(...), hipMemcpyAsync(...), hipMemcpyDtoD(...),
    hipMemcpyDtoH(...), hipMemcpyFromSymbol(...), hipMemcpyFromSymbolAsync(...), hipMemcpyHtoD(...),
    hipMemcpyToSymbol(...), hipMemcpyToSymbolAsync(...), hipMemset(...), hipMemset2D(...),
    hipMemsetAsync(...), hipOccupancyMaxActiveBlocksPerMultiprocessor(...),
    hipOccupancyMaxPotentialBlockSize(...), hipRuntimeGetVersion(...), hipSetDevice(...),
    hipStreamCreate(...), hipStreamCreateWithFlags(...), hipStreamDestroy(...), hipStreamQuery(...),
    hipStreamSynchronize(...), hipStreamWaitEvent(...);

// The compiler turns <<<...>>> into calls of these.
extern "C" hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = nullptr);
extern "C" hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t = 0,
                                      hipStream_t = nullptr);

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) \
  (kernel)<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__)
