// For programs that test themselves. Each case is a function, which the first argument names.
#pragma once

#include <hip/hip_runtime.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#define EXPECT(condition)                                                     \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)
#define OK(call) EXPECT((call) == hipSuccess)
#define FAILS(call, error) EXPECT((call) == error && hipGetLastError() == error)

inline std::map<std::string, std::function<void()>> cases;
#define CASE(name)                                           \
  void name();                                               \
  const bool name##_is_listed = (cases[#name] = name, true); \
  void name()

template <class T>
T* on_device(const std::vector<T>& values) {
  T* pointer;
  OK(hipMalloc(&pointer, values.size() * sizeof(T)));
  OK(hipMemcpy(pointer, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice));
  return pointer;
}

template <class T>
std::vector<T> on_host(const T* pointer, size_t count) {
  std::vector<T> values(count);
  OK(hipMemcpy(values.data(), pointer, count * sizeof(T), hipMemcpyDeviceToHost));
  return values;
}

inline std::vector<int> counting(int count, int first = 0) {
  std::vector<int> values(count);
  for (int& value : values) value = first++;
  return values;
}

__global__ void add(int* x, int amount) { x[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void times(int* x, int factor) { x[blockIdx.x * blockDim.x + threadIdx.x] *= factor; }

inline char** arguments;

int main(int, char** words) {
  arguments = words + 2;
  cases.at(words[1])();
  OK(hipGetLastError());
}
