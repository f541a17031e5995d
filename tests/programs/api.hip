// The runtime API, held against what HIP documents.
#include <hip/hip_ext.h>
#include <hip/hiprtc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <random>
#include <thread>

#include "check.h"

CASE(one_device_with_the_properties_of_its_file) {
  int count, units;
  hipDeviceProp_t properties;
  OK(hipGetDeviceCount(&count));
  OK(hipGetDeviceProperties(&properties, 0));
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  EXPECT(count == 1 && units == 304 && properties.multiProcessorCount == 304);
  EXPECT(properties.warpSize == 64 && properties.sharedMemPerBlock == 65536);
  EXPECT(properties.totalGlobalMem == 192ul << 30 && properties.arch.hasWarpShuffle);
  EXPECT(!strncmp(properties.gcnArchName, "gfx942", 6) && properties.major == 9);
  FAILS(hipSetDevice(1), hipErrorInvalidDevice);
}

CASE(errors_have_names_and_stay_until_they_are_read) {
  void* pointer = &pointer;
  EXPECT(hipMalloc(&pointer, 1ul << 40) == hipErrorOutOfMemory && !pointer);
  OK(hipDeviceSynchronize());
  EXPECT(hipPeekAtLastError() == hipErrorOutOfMemory);
  std::thread([] { OK(hipGetLastError()); }).join();
  EXPECT(std::string(hipGetErrorName(hipGetLastError())) == "hipErrorOutOfMemory");
  EXPECT(std::string(hipGetErrorString(hipErrorOutOfMemory)) == "out of memory");
  EXPECT(std::string(hipGetErrorString(hipSuccess)) == "no error");
}

CASE(bad_pointers_and_handles_are_refused) {
  int host[8], *x = on_device(counting(4));
  FAILS(hipMalloc((void**)nullptr, 4), hipErrorInvalidValue);
  FAILS(hipMemcpy(host, x, 20, hipMemcpyDeviceToHost), hipErrorInvalidValue);
  FAILS(hipMemcpy(host, x, 4, hipMemcpyKind(7)), hipErrorInvalidMemcpyDirection);
  FAILS(hipMemset(host, 0, 4), hipErrorInvalidValue);
  FAILS(hipMemcpyToSymbol(host, host, 4), hipErrorInvalidSymbol);
  FAILS(hipFree(x + 1), hipErrorInvalidValue);
  OK(hipFree(x));
  FAILS(hipFree(x), hipErrorInvalidValue);
  FAILS(hipMemcpy(host, x, 4, hipMemcpyDefault), hipErrorInvalidValue);
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  OK(hipStreamDestroy(stream));
  FAILS(hipStreamSynchronize(stream), hipErrorContextIsDestroyed);
  FAILS(hipEventRecord(nullptr), hipErrorInvalidHandle);
}

__global__ __launch_bounds__(64) void small() {}

CASE(a_bad_launch_returns_an_error_and_runs_nothing) {
  int* x = on_device(counting(2048));
  add<<<1, 2048>>>(x, 1);
  EXPECT(hipGetLastError() == hipErrorInvalidConfiguration);
  add<<<0, 64>>>(x, 1);
  EXPECT(hipGetLastError() == hipErrorInvalidConfiguration);
  add<<<1, 64, 65537>>>(x, 1);
  EXPECT(hipGetLastError() == hipErrorInvalidValue);
  small<<<1, 128>>>();
  EXPECT(hipGetLastError() == hipErrorLaunchFailure);
  FAILS(hipLaunchKernel(x, 1, 1, nullptr), hipErrorInvalidDeviceFunction);
  EXPECT(on_host(x, 2048) == counting(2048));
}

__managed__ int managed_total = 5;
__global__ void count_up() { atomicAdd(&managed_total, 1); }

CASE(pinned_and_managed_memory_need_no_copies) {
  int *pinned, *managed;
  OK(hipHostMalloc(&pinned, 256));
  OK(hipMallocManaged(&managed, 256));
  for (int* x : {pinned, managed}) {
    x[63] = 4;
    add<<<1, 64>>>(x, 3);
    OK(hipDeviceSynchronize());
    EXPECT(x[63] == 7);
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, x + 1));
    EXPECT(attributes.type == (x == pinned ? hipMemoryTypeHost : hipMemoryTypeManaged));
  }
  managed_total *= 2;
  count_up<<<2, 64>>>();
  OK(hipDeviceSynchronize());
  EXPECT(managed_total == 138);
}

CASE(advice_is_read_back_page_by_page) {
  char* x;
  OK(hipMallocManaged(&x, 3 * 4096));
  auto read = [&](hipMemRangeAttribute attribute, size_t pages) {
    int value;
    OK(hipMemRangeGetAttribute(&value, 4, attribute, x, pages * 4096));
    return value;
  };
  OK(hipMemAdvise(x + 4095, 2, hipMemAdviseSetReadMostly, 7));
  EXPECT(read(hipMemRangeAttributeReadMostly, 2) && !read(hipMemRangeAttributeReadMostly, 3));
  OK(hipMemAdvise(x, 1, hipMemAdviseUnsetReadMostly, 0));
  EXPECT(!read(hipMemRangeAttributeReadMostly, 1));
  OK(hipMemAdvise(x, 1, hipMemAdviseSetCoarseGrain, 0));
  EXPECT(read(hipMemRangeAttributeCoherencyMode, 1) == hipMemRangeCoherencyModeCoarseGrain);
  EXPECT(read(hipMemRangeAttributeCoherencyMode, 2) == hipMemRangeCoherencyModeIndeterminate);
  OK(hipMemPrefetchAsync(x, 4096, hipCpuDeviceId));
  EXPECT(read(hipMemRangeAttributeLastPrefetchLocation, 1) == hipCpuDeviceId);
  EXPECT(read(hipMemRangeAttributeLastPrefetchLocation, 2) == hipInvalidDeviceId);

  OK(hipMemAdvise(x, 4096, hipMemAdviseSetPreferredLocation, 0));
  OK(hipMemAdvise(x, 4096, hipMemAdviseSetAccessedBy, hipCpuDeviceId));
  int preferred = 9, users[3];
  void* values[] = {&preferred, users};
  size_t sizes[] = {sizeof preferred, sizeof users};
  hipMemRangeAttribute asked[] = {hipMemRangeAttributePreferredLocation,
                                  hipMemRangeAttributeAccessedBy};
  OK(hipMemRangeGetAttributes(values, sizes, asked, 2, x, 4096));
  EXPECT(preferred == 0 && users[0] == hipCpuDeviceId);
  EXPECT(users[1] == hipInvalidDeviceId && users[2] == hipInvalidDeviceId);
  FAILS(hipMemRangeGetAttribute(users, 8, asked[0], x, 1), hipErrorInvalidValue);
  int* plain = on_device(counting(4));
  FAILS(hipMemRangeGetAttribute(users, 4, asked[0], plain, 1), hipErrorInvalidValue);
  FAILS(hipMemAdvise(plain, 4, hipMemAdviseSetReadMostly, 0), hipErrorInvalidValue);
}

CASE(sizes_that_rocm_refuses_are_refused) {
  void* x;
  FAILS(hipMallocManaged(&x, 0), hipErrorInvalidValue);
  FAILS(hipExtMallocWithFlags(&x, 16, hipMallocSignalMemory), hipErrorInvalidValue);
  OK(hipExtMallocWithFlags(&x, 8, hipMallocSignalMemory));
}

CASE(several_attributes_of_a_pointer_come_at_once) {
  int* x = on_device(counting(4));
  void *start, *on_the_host = nullptr;
  unsigned size;
  void* values[] = {&start, &on_the_host, &size};
  hipPointer_attribute asked[] = {HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                  HIP_POINTER_ATTRIBUTE_HOST_POINTER,
                                  HIP_POINTER_ATTRIBUTE_RANGE_SIZE};
  OK(hipDrvPointerGetAttributes(3, asked, values, x + 2));
  EXPECT(start == x && !on_the_host && size == 16);
}

CASE(a_pools_device_keeps_its_access) {
  hipMemPool_t pool;
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  hipMemAccessDesc access = {{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite};
  OK(hipMemPoolSetAccess(pool, &access, 1));
  access.flags = hipMemAccessFlagsProtNone;
  FAILS(hipMemPoolSetAccess(pool, &access, 1), hipErrorInvalidDevice);
  OK(hipMemPoolGetAccess(&access.flags, pool, &access.location));
  EXPECT(access.flags == hipMemAccessFlagsProtReadWrite);
}

CASE(the_null_stream_tells_of_a_blocking_capture_without_spoiling_it) {
  for (unsigned flags : {hipStreamDefault, hipStreamNonBlocking}) {
    hipStream_t stream;
    hipStreamCaptureStatus status;
    hipGraph_t graph;
    OK(hipStreamCreateWithFlags(&stream, flags));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    FAILS(hipStreamIsCapturing(0, &status), (flags ? hipSuccess : hipErrorStreamCaptureImplicit));
    OK(hipStreamEndCapture(stream, &graph));
  }
}

CASE(kernels_reach_registered_memory) {
  std::vector<int> host = counting(128);
  int* mapped;
  OK(hipHostRegister(host.data(), 512, hipHostRegisterMapped));
  OK(hipHostGetDevicePointer((void**)&mapped, host.data(), 0));
  add<<<2, 64>>>(mapped, 1);
  OK(hipDeviceSynchronize());
  for (int& value : host) value += 10;
  add<<<2, 64>>>(host.data(), 100);
  OK(hipHostUnregister(host.data()));
  EXPECT(host == counting(128, 111));
}

CASE(memory_comes_back_when_it_is_freed) {
  size_t before, during, after, total;
  void* pointer;
  OK(hipMemGetInfo(&before, &total));
  OK(hipMallocAsync(&pointer, 100ul << 30, 0));
  OK(hipMemGetInfo(&during, &total));
  OK(hipFreeAsync(pointer, 0));
  OK(hipMemGetInfo(&after, &total));
  EXPECT(before - during == 100ul << 30 && after == before);
}

CASE(copies_and_fills_in_two_and_three_dimensions) {
  const std::vector<int> host = counting(5 * 4 * 3);
  hipPitchedPtr box;
  OK(hipMalloc3D(&box, make_hipExtent(7 * 4, 6, 5)));
  OK(hipMemset3D(box, 0xff, make_hipExtent(7 * 4, 6, 5)));
  hipMemcpy3DParms copy = {};
  copy.srcPtr = make_hipPitchedPtr((void*)host.data(), 5 * 4, 5, 4);
  copy.srcPos = make_hipPos(4, 1, 1);
  copy.dstPtr = box;
  copy.dstPos = make_hipPos(8, 2, 3);
  copy.extent = make_hipExtent(3 * 4, 2, 2);
  copy.kind = hipMemcpyHostToDevice;
  OK(hipMemcpy3D(&copy));
  OK(hipMemset2D(box.ptr, box.pitch, 0, 8, 2));
  int *dense = on_device(counting(5 * 6 * 7)), back[5][6][7];
  OK(hipMemcpy2DAsync(dense, 28, box.ptr, box.pitch, 28, 30, hipMemcpyDeviceToDevice));
  OK(hipMemcpy2D(back, 28, dense, 28, 28, 30, hipMemcpyDeviceToHost));
  for (int z = 0; z < 5; ++z)
    for (int y = 0; y < 6; ++y)
      for (int x = 0; x < 7; ++x) {
        const bool is_copied = z >= 3 && y / 2 == 1 && x >= 2 && x < 5;
        const int filled = z == 0 && y < 2 && x < 2 ? 0 : -1;
        EXPECT(back[z][y][x] == (is_copied ? (z - 2) * 20 + (y - 1) * 5 + x - 1 : filled));
      }
  OK(hipMemsetD32(dense, -7, 2));
  OK(hipMemsetD16(dense + 2, 0x0102, 2));
  EXPECT(on_host(dense, 3) == std::vector<int>({-7, -7, 0x01020102}));
  FAILS(hipMemcpy2D(back, 8, dense, 28, 28, 2, hipMemcpyDefault), hipErrorInvalidPitchValue);
}

CASE(random_copies_and_fills_match_a_model_on_the_host) {
  constexpr int size = 4096;
  std::mt19937 random(1);
  std::vector<char> pageable(size), registered(size), model[5];
  char* buffers[5] = {pageable.data(), registered.data()};
  OK(hipHostRegister(buffers[1], size, 0));
  OK(hipHostMalloc(buffers + 2, size));
  OK(hipMallocManaged(buffers + 3, size));
  OK(hipMalloc(buffers + 4, size));
  for (int n = 0; n < 5; ++n) {
    for (int i = 0; i < size; ++i) model[n].push_back(random());
    OK(hipMemcpy(buffers[n], model[n].data(), size, hipMemcpyDefault));
  }
  for (int step = 0; step < 300; ++step) {
    const size_t to = random() % 5, from = random() % 5, width = random() % 40, rows = random() % 9;
    const size_t to_pitch = width + random() % 99, from_pitch = width + random() % 99;
    const size_t to_start = random() % 2000, from_start = random() % 2000;
    if (to != from)
      OK(hipMemcpy2DAsync(buffers[to] + to_start, to_pitch, buffers[from] + from_start, from_pitch,
                          width, rows, hipMemcpyDefault));
    else if (to)
      OK(hipMemset2DAsync(buffers[to] + to_start, to_pitch, step, width, rows));
    for (size_t y = 0; y < rows && (to || from); ++y)
      for (size_t x = 0; x < width; ++x)
        model[to][to_start + y * to_pitch + x] =
            to == from ? step : model[from][from_start + y * from_pitch + x];
  }
  for (int n = 0; n < 5; ++n) {
    OK(hipMemcpy(pageable.data(), buffers[n], size, hipMemcpyDefault));
    EXPECT(pageable == model[n]);
  }
}

__constant__ int weights[4];
__device__ int weighed;
__global__ void weigh() { weighed = weights[1] * weights[2]; }

CASE(symbols) {
  const int values[] = {6, 7};
  int result, *address;
  OK(hipMemcpyToSymbol(HIP_SYMBOL(weights), values, 8, 4));
  weigh<<<1, 1>>>();
  OK(hipMemcpyFromSymbol(&result, weighed, 4));
  OK(hipGetSymbolAddress((void**)&address, weights));
  EXPECT(result == 42 && on_host(address, 4) == std::vector<int>({0, 6, 7, 0}));
  FAILS(hipMemcpyToSymbol(weights, values, 8, 12), hipErrorInvalidValue);
}

CASE(a_callback_holds_back_its_stream_and_no_other) {
  static std::atomic<bool> may_end;
  hipStream_t held, other, after;
  hipEvent_t event;
  for (hipStream_t* stream : {&held, &other, &after}) OK(hipStreamCreate(stream));
  OK(hipEventCreate(&event));
  int* x;
  OK(hipHostMalloc(&x, 256));
  OK(hipLaunchHostFunc(held, [](void* x) { while (!may_end) usleep(100); *(int*)x += 1; }, x));
  times<<<1, 64, 0, held>>>(x, 10);
  OK(hipEventRecord(event, held));
  OK(hipStreamWaitEvent(after, event));
  add<<<1, 64, 0, after>>>(x, 5);
  add<<<1, 64, 0, other>>>(x, 2);
  OK(hipStreamSynchronize(other));
  EXPECT(*x == 2 && hipStreamQuery(held) == hipErrorNotReady);
  may_end = true;
  OK(hipStreamSynchronize(after));
  EXPECT(*x == 35);
}

CASE(a_callback_comes_without_any_wait) {
  static std::atomic<int> status = -1;
  OK(hipStreamAddCallback(0, [](hipStream_t, hipError_t e, void*) { status = e; }, nullptr, 0));
  while (status != hipSuccess) usleep(100);
}

CASE(a_stream_waits_for_a_value) {
  int* x;
  OK(hipHostMalloc(&x, 512));
  OK(hipStreamWaitValue32(0, x + 100, 3, hipStreamWaitValueEq));
  add<<<1, 64>>>(x, 1);
  EXPECT(hipStreamQuery(0) == hipErrorNotReady && *x == 0);
  x[100] = 3;
  OK(hipDeviceSynchronize());
  EXPECT(*x == 1);
}

CASE(memory_is_registered_while_another_thread_polls_for_a_value) {
  static int gate, values[300];
  OK(hipHostRegister(&gate, sizeof gate, 0));
  for (int round = 1; round < 300; ++round) {
    OK(hipHostRegister(values + round, sizeof(int), 0));
    OK(hipStreamWaitValue32(0, &gate, round, hipStreamWaitValueEq));
    OK(hipStreamWriteValue32(0, values + round, round, 0));
    gate = round;
    OK(hipHostUnregister(values + round));
    EXPECT(values[round] == round);
  }
}

CASE(threads_call_at_once) {
  std::vector<std::thread> threads;
  for (int n = 0; n < 4; ++n)
    threads.emplace_back([n] {
      for (int round = 0; round < 10; ++round) {
        int* x = on_device(counting(128));
        add<<<2, 64, 0, hipStreamPerThread>>>(x, n);
        EXPECT(on_host(x, 128) == counting(128, n));
        OK(hipFree(x));
      }
    });
  for (std::thread& thread : threads) thread.join();
}

CASE(a_forked_child_has_a_device_of_its_own) {
  const pid_t child = fork();
  int *x = on_device(counting(64)), status = 0;
  add<<<1, 64>>>(x, child ? 1 : 2);
  if (child) waitpid(child, &status, 0);
  EXPECT(status == 0 && on_host(x, 64) == counting(64, child ? 1 : 2));
}

CASE(a_captured_graph_runs_at_each_launch_and_not_before) {
  hipStream_t first, second;
  hipEvent_t forked, joined;
  hipGraph_t graph;
  hipGraphExec_t exec;
  int* x = on_device(counting(128));
  for (hipStream_t* stream : {&first, &second}) OK(hipStreamCreate(stream));
  for (hipEvent_t* event : {&forked, &joined}) OK(hipEventCreate(event));
  OK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  add<<<2, 64, 0, first>>>(x, 1);
  OK(hipEventRecord(forked, first));
  OK(hipStreamWaitEvent(second, forked));
  times<<<1, 64, 0, second>>>(x + 64, 2);
  OK(hipMemsetAsync(x, 0, 4, first));
  OK(hipEventRecord(joined, second));
  OK(hipStreamWaitEvent(first, joined));
  OK(hipStreamEndCapture(first, &graph));
  size_t nodes, edges;
  OK(hipGraphGetNodes(graph, nullptr, &nodes));
  OK(hipGraphGetEdges(graph, nullptr, nullptr, &edges));
  EXPECT(nodes == 3 && edges == 2 && on_host(x, 128) == counting(128));
  OK(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
  OK(hipGraphDestroy(graph));
  for (int n = 0; n < 2; ++n) OK(hipGraphLaunch(exec, first));
  const std::vector<int> result = on_host(x, 128);
  EXPECT(result[0] == 0 && result[1] == 3 && result[64] == ((64 + 1) * 2 + 1) * 2);

  OK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  FAILS(hipStreamSynchronize(first), hipErrorStreamCaptureUnsupported);
  FAILS(hipStreamEndCapture(first, &graph), hipErrorStreamCaptureInvalidated);
}

CASE(a_built_graph_follows_its_edges_and_can_be_changed) {
  int *x = on_device(counting(64)), amount = 1, host[64];
  void* values[] = {&x, &amount};
  hipKernelNodeParams kernel = {dim3(64), nullptr, (void*)add, dim3(1), values, 0};
  hipHostNodeParams negate = {[](void* host) { *(int*)host *= -1; }, host};
  hipGraph_t graph;
  hipGraphExec_t exec;
  hipGraphNode_t copy, launch, call;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, host, x, 256, hipMemcpyDeviceToHost));
  OK(hipGraphAddHostNode(&call, graph, &copy, 1, &negate));
  OK(hipGraphAddKernelNode(&launch, graph, nullptr, 0, &kernel));
  OK(hipGraphAddDependencies(graph, &launch, &copy, 1));
  OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
  amount = 1000;
  OK(hipGraphLaunch(exec, 0));
  OK(hipGraphKernelNodeGetParams(launch, &kernel));
  *(int*)kernel.kernelParams[1] += 9;
  OK(hipGraphExecKernelNodeSetParams(exec, launch, &kernel));
  OK(hipGraphLaunch(exec, 0));
  OK(hipStreamSynchronize(0));
  EXPECT(host[0] == -11 && host[63] == 74);
}

CASE(occupancy) {
  int blocks, threads;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0));
  EXPECT(blocks == 8);
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 20000));
  EXPECT(blocks == 3);
  OK(hipOccupancyMaxPotentialBlockSize(&blocks, &threads, add));
  EXPECT(blocks == 2 * 304 && threads == 1024);
  hipFuncAttributes attributes;
  OK(hipFuncGetAttributes(&attributes, (void*)small));
  EXPECT(attributes.maxThreadsPerBlock == 64);
}

CASE(code_compiled_at_run_time_loads_as_a_module) {
  const char *header = "#define STEP 3", *name = "my/step.h", *option = "-DFACTOR=2", *symbol;
  const char* source = R"(
    #include "my/step.h"
    __device__ int base = 40;
    template <class T> __global__ void set(T* x, T y) { *x += base + y * FACTOR + STEP; })";
  hiprtcProgram program;
  size_t size;
  EXPECT(!hiprtcCreateProgram(&program, source, "set.hip", 1, &header, &name));
  EXPECT(!hiprtcAddNameExpression(program, "set<int>"));
  EXPECT(hiprtcCompileProgram(program, 0, nullptr) == HIPRTC_ERROR_COMPILATION);
  EXPECT(!hiprtcGetProgramLogSize(program, &size));
  std::string text(size, 0);
  EXPECT(!hiprtcGetProgramLog(program, text.data()) && text.find("set.hip:4") != text.npos);
  EXPECT(!hiprtcCompileProgram(program, 1, &option) && !hiprtcGetCodeSize(program, &size));
  text.resize(size);
  EXPECT(!hiprtcGetCode(program, text.data()));
  EXPECT(!hiprtcGetLoweredName(program, "set<int>", &symbol));

  EXPECT(!chdir(arguments[0]));
  std::ofstream("set.co") << text;
  struct { int *x, y; } block = {on_device(counting(1)), 10};
  size = sizeof block;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &block, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   HIP_LAUNCH_PARAM_END};
  void *values[] = {&block.x, &block.y}, *base;
  hipModule_t module;
  hipFunction_t function;
  OK(hipModuleLoadData(&module, text.data()));
  OK(hipModuleGetFunction(&function, module, symbol));
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, values, nullptr));
  OK(hipModuleLoad(&module, "set.co"));
  OK(hipModuleGetFunction(&function, module, symbol));
  OK(hipModuleGetGlobal(&base, nullptr, module, "base"));
  OK(hipMemsetD32(base, 1000, 1));
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra));
  EXPECT(on_host(block.x, 1)[0] == 63 + 1023);
  FAILS(hipModuleGetFunction(&function, module, "get"), hipErrorNotFound);
  FAILS(hipModuleLoad(&module, "get.co"), hipErrorFileNotFound);
  FAILS(hipModuleLoadData(&module, "no code at all"), hipErrorInvalidImage);
}

CASE(a_launch_records_its_own_events) {
  hipEvent_t start, stop;
  float ms;
  int* x = on_device(counting(64));
  for (hipEvent_t* event : {&start, &stop}) OK(hipEventCreate(event));
  FAILS(hipEventElapsedTime(&ms, start, stop), hipErrorInvalidHandle);
  hipExtLaunchKernelGGL(add, 1, 64, 0, 0, start, stop, 0, x, 2.0);
  EXPECT(on_host(x, 64) == counting(64, 2));
  OK(hipEventElapsedTime(&ms, start, stop));
  EXPECT(ms > 0);
}
