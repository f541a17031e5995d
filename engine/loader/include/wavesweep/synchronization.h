// Barriers, fences and clocks.
#pragma once

#include <wavesweep/warp.h>

__WS_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__WS_SPARE_DEVICE void __syncwarp(unsigned long long = ~0ull) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

__WS_DEVICE int __syncthreads_count(int predicate) {
  __shared__ int total;
  const int votes = __builtin_popcountll(__ballot(predicate));
  const bool leads_wave = __lane_id() == __builtin_ctzll(__activemask());
  if (leads_wave) total = 0;
  __syncthreads();
  if (leads_wave)
    __hip_atomic_fetch_add(&total, votes, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  __syncthreads();
  const int count = total;
  __syncthreads();
  return count;
}
__WS_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__WS_DEVICE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

__WS_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__WS_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__WS_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

__WS_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
__WS_DEVICE long long clock() { return clock64(); }
__WS_DEVICE long long __clock64() { return clock64(); }
__WS_DEVICE long long __clock() { return clock64(); }
__WS_DEVICE long long wall_clock64() { return __builtin_readsteadycounter(); }
