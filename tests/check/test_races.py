"""Random accesses, against a plain statement of what a race is."""

import itertools

import numpy as np
import pytest

import engine

GROUPS, WAVES, PHASES, TURNS, BYTES = 3, 3, 3, 2, 1024
READ, WRITE, ADD = 1, 2, 3
# A wave's turn is (what, first byte, lanes, stride, size), and a barrier ends each phase.
SOURCE = f"""
template <class T> __device__ void act(int what, T* place, int value, long& sum) {{
  if (what == {READ}) sum += *place;
  if (what == {WRITE}) *place = value * 0x0101010101010101;
  asm volatile("" ::: "memory");
}}
extern "C" __global__ void play(const int* script, char* global, int* sums) {{
  __shared__ char lds[{BYTES}];
  char* memory = IN_LDS ? lds : global;
  const int wave = blockIdx.x * {WAVES} + threadIdx.x / 64, lane = threadIdx.x % 64;
  long sum = 0;
  for (int i = threadIdx.x; i < {BYTES}; i += blockDim.x) lds[i] = 0;
  for (int turn = 0; turn < {PHASES * TURNS}; turn++) {{
    if (turn % {TURNS} == 0) __syncthreads();
    const int number = wave * {PHASES * TURNS} + turn, *own = script + 5 * number;
    char* place = memory + own[1] + lane * own[3];
    if (lane >= own[2]) continue;
    if (own[0] == {ADD}) atomicAdd((int*)place, 1 << 30);
    if (own[4] == 1) act(own[0], place, number + 1, sum);
    if (own[4] == 4) act(own[0], (int*)place, number + 1, sum);
    if (own[4] == 8) act(own[0], (long*)place, number + 1, sum);
  }}
  sums[blockIdx.x * blockDim.x + threadIdx.x] = sum ^ sum >> 32;
}}"""


def draw(rng, density):
    script = np.zeros((GROUPS, WAVES, PHASES, TURNS, 5), np.int32)
    for place in np.ndindex(script.shape[:-1]):
        what = rng.choice([READ, READ, READ, WRITE, ADD]) * (rng.random() < density)
        size, lanes = 4 if what == ADD else rng.choice([1, 4, 8]), rng.choice([1, 3, 20])
        stride = size * rng.integers(4)
        first = rng.integers(BYTES - lanes * stride - size) // size * size
        script[place] = what, first, lanes, stride, size
    return script


def has_race(script, in_lds):
    accesses = []
    for group, wave, phase, turn in np.ndindex(script.shape[:-1]):
        what, first, lanes, stride, size = script[group, wave, phase, turn]
        touched = {first + lane * stride + byte for lane in range(lanes) for byte in range(size)}
        accesses += [(what, group, wave, phase, touched)] * bool(what)
    for one, other in itertools.combinations(accesses, 2):
        is_unordered = (
            one[2] != other[2] and one[3] == other[3] if one[1] == other[1] else not in_lds
        )
        if is_unordered and one[4] & other[4] and (one[0] != other[0] or one[0] == WRITE):
            return True
    return False


@pytest.mark.parametrize(("in_lds", "density"), [(True, 0.45), (False, 0.15)])
def test_a_race_is_found_if_and_only_if_there_is_one(in_lds, density):
    gpu = engine.Device("mi300x", "functional", check=True)
    kernel, rng = gpu.compile(SOURCE, [f"-DIN_LDS={int(in_lds)}"])["play"], np.random.default_rng(1)
    verdicts = []
    for _ in range(300):
        script = draw(rng, density)
        arguments = [gpu.to_device(script), gpu.zeros(BYTES, "u1"), gpu.zeros(GROUPS * WAVES * 64)]
        try:
            kernel.launch(GROUPS, WAVES * 64, arguments)
            kinds = set()
        except engine.CheckError as error:
            kinds = {finding.kind for finding in error.findings}
        verdicts.append(has_race(script, in_lds))
        assert kinds == ({"lds-race" if in_lds else "global-race"} if verdicts[-1] else set())
    assert 0.2 < np.mean(verdicts) < 0.8
