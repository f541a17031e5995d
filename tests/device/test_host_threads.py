"""One launch on several host threads: a program without races cannot tell how many."""

import os
import subprocess
import sys

import numpy as np
import pytest

import engine
from engine.support import crew, thread_count

SOURCE = """
#include <hip/hip_runtime.h>
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
__device__ float uneven(const float* x, int n) {
  float sum = 0;
  for (int k = 0; k < 1 + (blockIdx.x * 2654435761u >> 27); ++k) sum += x[(ID * 33 + k * 4099) % n];
  return sum;
}
__global__ void float_sums(const float* x, float* out, int* state, int n) {
  unsafeAtomicAdd(&out[ID % 5], uneven(x, n));
}
__global__ void tickets(const float* x, float* out, int* state, int n) {
  const float value = uneven(x, n);
  out[atomicAdd(state, 1)] = value;
}
__global__ void locked(const float* x, float* out, int* state, int n) {
  const float value = uneven(x, n);
  if (threadIdx.x || blockIdx.x % 8) return;
  while (atomicCAS(state, 0, 1)) {}
  __threadfence();
  out[0] = out[0] * 0.5f + value;
  __threadfence();
  atomicExch(state, 0);
}
__global__ void chained(const float* x, float* out, int* state, int n) {
  const float value = uneven(x, n);
  const int link = blockIdx.x / 16;
  if (threadIdx.x || blockIdx.x % 16 != link % 8) return;
  while (atomicAdd(state, 0) < link) {}
  __threadfence();
  out[link + 1] = out[link] + value;
  __threadfence();
  atomicAdd(state, 1);
}
__global__ void spilling(const float* x, float* out, int* state, int n) {
  volatile float own[24];
  for (int k = 0; k < 24; ++k) own[k] = x[(ID + k) % n];
  out[ID] = own[ID % 24] + uneven(x, n);
}
__global__ void long_and_short(const float* x, float* out, int* state, int n) {
  float value = x[ID % n];
  for (int k = 0; k < (blockIdx.x % 37 ? 3 : 9000); ++k) value = value * 0.999f + k;
  out[ID] = value;
}
__global__ void shares_lines(const float* x, float* out, int* state, int n) {
  float& own = out[threadIdx.x * gridDim.x + blockIdx.x];
  own += uneven(x, n);
}
__global__ void increments(float* out) { out[ID] += 1; }
__global__ void strays(const float* x, float* out, int* state, int n) {
  out[ID + (blockIdx.x > 400 && blockIdx.x % 3 == 0 ? 1 << 28 : 0)] = uneven(x, n);
}
"""
KERNELS = [
    "float_sums",
    "tickets",
    "locked",
    "chained",
    "spilling",
    "long_and_short",
    "shares_lines",
]
GROUPS, THREADS = 608, 128
INPUT = np.random.default_rng(5).standard_normal(1 << 16, np.float32)


def prepared(name, fidelity, threads):
    gpu = engine.Device("mi300x", fidelity, threads=threads)
    out, state = gpu.zeros(GROUPS * THREADS), gpu.zeros(1, np.int32)
    kernel, arguments = (
        gpu.compile(SOURCE)[name],
        [gpu.to_device(INPUT), out, state, np.int32(INPUT.size)],
    )
    return gpu, out, lambda: kernel.launch(GROUPS, THREADS, arguments)


def all_that_shows(name, fidelity, threads):
    _, out, launch = prepared(name, fidelity, threads)
    run = launch()
    profile = run.profile() if fidelity == "full" else None
    return out.numpy().tobytes(), run.instructions, run.time_ms, run.counters, profile


@pytest.mark.parametrize("fidelity", ["functional", "full"])
@pytest.mark.parametrize("name", KERNELS)
def test_outputs_times_and_counters_are_the_same(name, fidelity):
    alone = all_that_shows(name, fidelity, 1)
    assert any(alone[0])
    for threads in (2, 3, 16):
        assert all_that_shows(name, fidelity, threads) == alone


@pytest.mark.parametrize("fidelity", ["functional", "full"])
def test_other_threads_do_take_part(fidelity):
    crew.crew.muster(1)
    before = int(crew.crew._state["jobs"][0])
    prepared("long_and_short", fidelity, 1)[2]()
    assert crew.crew._state["jobs"][0] == before
    prepared("long_and_short", fidelity, 2)[2]()
    assert crew.crew._state["jobs"][0] > before


@pytest.mark.parametrize("fidelity", ["functional", "full"])
def test_the_number_may_change_during_a_launch(fidelity, monkeypatch):
    counts = iter([1, 4, 2, 9, 1, 3] * 100)
    monkeypatch.setattr("engine.emulator.slices.default_threads", lambda: next(counts))
    monkeypatch.setattr("engine.emulator.slices.SLICE_INSTRUCTIONS", 30_000)
    monkeypatch.setattr("engine.emulator.slices._FIRST_SLICE", 10_000)
    assert all_that_shows("tickets", fidelity, None) == all_that_shows("tickets", fidelity, 1)
    assert len(list(counts)) < 597


@pytest.mark.parametrize("fidelity", ["functional", "full"])
def test_the_same_fault_is_reported(fidelity):
    messages = set()
    for threads in (1, 2, 5):
        with pytest.raises(engine.MemoryFault) as fault:
            prepared("strays", fidelity, threads)[2]()
        messages.add(str(fault.value))
    assert len(messages) == 1
    assert fidelity == "full" or "workgroup (402, 0, 0)" in messages.pop()


def test_a_sample_is_the_same_and_undoes_its_writes(monkeypatch):
    """Neighbouring workgroups, which run on different dies, write to one line."""
    monkeypatch.setattr("engine.sampling.sampler.FULL_EFFORT", 1e5)
    monkeypatch.setattr("engine.sampling.sampler.SAMPLE_EFFORT", 1e6)
    monkeypatch.setattr("engine.sampling.plan._SLICE_BEYOND", 1e6)
    shared_jobs = crew.crew._state["jobs"]

    def sampled(threads):
        gpu = engine.Device("mi300x", "sampled", threads=threads)
        out, before = gpu.zeros(16 << 18), int(shared_jobs[0])
        run = gpu.compile(SOURCE)["increments"].launch(1 << 18, 16, [out])
        assert run.sampled and not out.bytes.any()
        assert (shared_jobs[0] > before) == (threads > 1)
        return run.time_ms, run.counters

    assert sampled(4) == sampled(1)


def test_a_profile_is_the_same():
    def profile(threads):
        gpu, _, launch = prepared("float_sums", "full", threads)
        with gpu.profiling(timeline=False) as recording:
            launch()
        return str(recording)

    assert profile(3) == profile(1)


@pytest.mark.parametrize("threads", [0, -1, 257, 1.5, "2", True])
def test_a_bad_number_is_refused(threads):
    with pytest.raises(engine.ConfigError, match="threads must be a whole number from 1 to 256"):
        engine.Device("mi300x", threads=threads)


def test_the_default_is_the_variable_or_the_cores_within_a_sweeps_share(monkeypatch, tmp_path):
    monkeypatch.delenv("WAVESWEEP_THREADS", raising=False)
    assert 1 <= thread_count.default_threads() <= len(os.sched_getaffinity(0))
    monkeypatch.setenv("WAVESWEEP_THREADS", " 5 ")
    assert thread_count.default_threads() == 5
    monkeypatch.setenv(thread_count.SHARE_VARIABLE, str(tmp_path / "gone"))
    thread_count.set_share(str(tmp_path / "gone"), 3)
    assert thread_count.default_threads() == 1
    thread_count.join_share(share := str(tmp_path / "share"))
    assert thread_count.default_threads() == 1
    for given, used in ((3, 3), (1000, 5), (1, 1)):
        thread_count.set_share(share, given)
        assert thread_count.default_threads() == used
    monkeypatch.setenv("WAVESWEEP_THREADS", "many")
    with pytest.raises(engine.ConfigError, match=r"WAVESWEEP_THREADS must be .* not 'many'"):
        engine.Device("mi300x")


def test_a_forked_child_can_launch_and_both_end():
    assert subprocess.check_output([sys.executable, __file__], text=True, timeout=300) == "0\n"


if __name__ == "__main__":
    first = all_that_shows("float_sums", "functional", 4)
    if not (child := os.fork()):
        os._exit(all_that_shows("float_sums", "functional", 4) != first)
    print(os.waitpid(child, 0)[1])
