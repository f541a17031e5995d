// Programs whose times, output and ends the tests look at.
#include <sys/time.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>

#include "check.h"

extern "C" __global__ void spin(float* x, int trips) {
  float value = x[threadIdx.x];
  for (int n = 0; n < trips; ++n) value = value * value + 0.25f;
  x[threadIdx.x] = value;
}

template <class Work>
float between_events(Work work) {
  hipEvent_t start, stop;
  float ms;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&stop));
  OK(hipEventRecord(start));
  work();
  OK(hipEventRecord(stop));
  OK(hipEventSynchronize(stop));
  OK(hipEventElapsedTime(&ms, start, stop));
  return ms;
}

double seconds_on(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

// The same work many times over, so that a hiccup of the host spoils only one reading.
CASE(events) {
  float* x;
  OK(hipMalloc(&x, 256));
  for (int round = 0; round < 9; ++round) {
    printf("%.9f ", between_events([&] { spin<<<1, 64>>>(x, 1); }));
    printf("%.9f ", between_events([&] {
             for (int n = 0; n < 20; ++n) spin<<<4, 64>>>(x, 100);
           }));
    printf("%.9f\n", between_events([&] {
             spin<<<1, 64>>>(x, 1000);
             OK(hipDeviceSynchronize());
             OK(hipMemset(x, 0, 256));
           }));
  }
}

// The simulator takes far longer over this kernel than the GPU would.
CASE(clocks) {
  using namespace std::chrono;
  float* x;
  OK(hipMalloc(&x, 256));
  timeval first, second;
  const auto steady = steady_clock::now();
  const auto system = system_clock::now();
  const clock_t ticks = clock();
  const double thread = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  gettimeofday(&first, nullptr);
  const float events = between_events([&] { spin<<<4, 64>>>(x, 1000000); });
  gettimeofday(&second, nullptr);
  printf("%f %f ", events, (seconds_on(CLOCK_THREAD_CPUTIME_ID) - thread) * 1e3);
  printf("%f %f %f %f\n", duration<double>(steady_clock::now() - steady).count() * 1e3,
         duration<double>(system_clock::now() - system).count() * 1e3,
         (clock() - ticks) * 1e3 / CLOCKS_PER_SEC,
         (second.tv_sec - first.tv_sec) * 1e3 + (second.tv_usec - first.tv_usec) * 1e-3);
}

CASE(own_time) {
  const auto work = [] {
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.02;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;) continue;
  };
  const auto time_out = [] {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable().wait_for(lock, std::chrono::milliseconds(20), [] { return false; });
  };
  const std::function<void()> ways[] = {work, [] { usleep(20000); }, time_out,
                                        [&] { std::thread(work).join(); }};
  for (const auto& way : ways) {
    const double start = seconds_on(CLOCK_MONOTONIC);
    EXPECT(between_events(way) >= 20);
    EXPECT(seconds_on(CLOCK_MONOTONIC) - start >= 0.02);
  }
}

CASE(polling) {
  float* x;
  OK(hipMalloc(&x, 256));
  spin<<<1, 64>>>(x, 1000);
  int polls = 0;
  while (hipStreamQuery(0) == hipErrorNotReady) ++polls;
  EXPECT(polls > 0);
}

CASE(overlap) {
  const size_t bytes = 8 << 20;
  float *x, *host;
  hipStream_t streams[2];
  OK(hipMalloc(&x, 2 * bytes));
  OK(hipHostMalloc(&host, bytes));
  for (hipStream_t& stream : streams) OK(hipStreamCreate(&stream));
  const auto copy = [&](int n) {
    OK(hipMemcpyAsync(x + 64, host, bytes, hipMemcpyDefault, streams[n]));
  };
  const auto kernel = [&](int n) { spin<<<1, 64, 0, streams[n]>>>(x, 20000); };
  kernel(0);
  printf("%f ", between_events([&] { copy(0); }));
  printf("%f ", between_events([&] { kernel(0); }));
  printf("%f ", between_events([&] { copy(0), kernel(0); }));
  printf("%f\n", between_events([&] { copy(1), kernel(0); }));
  if (arguments[0]) kernel(0), kernel(1);
}

CASE(large) {
  int* x = on_device(counting(1 << 21));
  add<<<1 << 13, 256>>>(x, 1);
  EXPECT(on_host(x, 1 << 21) == counting(1 << 21, 1));
}

CASE(three_launches) {
  int* x = on_device(counting(1024));
  add<<<4, 64>>>(x, 1);
  times<<<dim3(2, 3), 128, 100>>>(x, 2);
  add<<<8, 64>>>(x, 1);
}

__global__ void overrun(int* x, int index) {
  atomicAdd(x + index, 1);  // the line of the overrun
}

CASE(stray) {
  int* x = on_device(counting(100));
  if (arguments[1]) OK(hipFree(x));
  printf("before\n");
  overrun<<<1, 1>>>(x, atoi(arguments[0]));
  OK(hipDeviceSynchronize());
  printf("after\n");
}

__global__ void greet(int limit) {
  printf("%s %02d %.1f\n", "lane", threadIdx.x, 0.5 * limit);
  assert(threadIdx.x < limit);
}

CASE(printing) {
  greet<<<1, 2>>>(atoi(arguments[0]));
  printf("queued\n");
  OK(hipDeviceSynchronize());
  printf("done\n");
  greet<<<1, 1>>>(9);
}

__global__ void forever(volatile int* x) {
  while (true) *x += 1;
}

CASE(endless) {
  int* x = on_device(counting(1));
  printf("started\n");
  fflush(stdout);
  forever<<<1, 1>>>(x);
}

extern "C" hipError_t hipIpcCloseMemHandle(void*);

CASE(lacking) { FAILS(hipIpcCloseMemHandle(nullptr), hipErrorNotSupported); }
