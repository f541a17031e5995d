// Prints the median real time of some HIP calls, in microseconds.
#include <hip/hip_runtime.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <vector>

constexpr int repeats = 2000;

__global__ void touch(int* x) { ++x[threadIdx.x]; }

// The C library's clocks are simulated, so this asks the system itself.
double real_us() {
  timespec time;
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e6 + time.tv_nsec * 1e-3;
}

template <class Call>
void report(const char* name, Call call) {
  std::vector<double> times(repeats);
  for (int n = 0; n < repeats; ++n) {
    const double start = real_us();
    if (call(n) != hipSuccess) exit(1);
    times[n] = real_us() - start;
  }
  std::sort(times.begin(), times.end());
  printf("%s: %f\n", name, times[repeats / 2]);
}

int main() {
  static int *buffers[repeats], host[64];
  hipEvent_t event;
  if (hipEventCreate(&event) != hipSuccess) return 1;
  report("hipGetDevice", [&](int) { return hipGetDevice(host); });
  report("hipEventRecord", [&](int) { return hipEventRecord(event); });
  report("hipDeviceSynchronize", [&](int) { return hipDeviceSynchronize(); });
  report("hipMalloc", [&](int n) { return hipMalloc(buffers + n, sizeof host); });
  int* x = buffers[0];
  report("a launch of one wave", [&](int) { return touch<<<1, 64>>>(x), hipGetLastError(); });
  report("hipMemcpy to the device",
         [&](int) { return hipMemcpy(x, host, sizeof host, hipMemcpyHostToDevice); });
  report("hipMemcpy to the host",
         [&](int) { return hipMemcpy(host, x, sizeof host, hipMemcpyDeviceToHost); });
  report("hipFree", [&](int n) { return hipFree(buffers[n]); });
}
