"""What a wave finds when it starts."""

import numpy as np
import pytest

import engine

SOURCE = """
extern "C" __global__ void report(unsigned* out) {
  unsigned group = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  unsigned* row = out + 6 * (2 * group + threadIdx.x / 64);
  unsigned x, y, z, wave, die;
  unsigned long packet;
  asm("s_mov_b32 %0, ttmp8\\n s_mov_b32 %1, ttmp9\\n s_mov_b32 %2, ttmp10\\n"
      "s_mov_b32 %3, ttmp11\\n s_mov_b64 %4, ttmp[6:7]\\n s_getreg_b32 %5, hwreg(HW_REG_XCC_ID)"
      : "=s"(x), "=s"(y), "=s"(z), "=s"(wave), "=s"(packet), "=s"(die));
  row[0] = z, row[1] = y, row[2] = x, row[3] = wave, row[4] = die;
  row[5] = packet == (unsigned long)__builtin_amdgcn_dispatch_ptr();
}

extern "C" __global__ void overrun(unsigned* out) {
  extern __shared__ volatile unsigned cells[];
  cells[threadIdx.x] = 7;
  out[threadIdx.x] = cells[threadIdx.x];
}
"""


@pytest.mark.parametrize("fidelity", ["functional", "full"])
def test_trap_registers_and_the_die_tell_a_wave_where_it_is(fidelity):
    gpu = engine.Device("mi300a", fidelity)
    out = gpu.zeros((48, 6), np.uint32)
    gpu.compile(SOURCE)["report"].launch((4, 3, 2), 128, [out])
    expected = [(*place, n // 2 % 6, 1) for n, place in enumerate(np.ndindex(2, 3, 4, 2))]
    np.testing.assert_array_equal(out.numpy(), expected)


@pytest.mark.parametrize(("name", "granule"), [("mi300x", 512), ("mi355x", 1280)])
def test_lds_ends_with_its_granule_but_the_checker_holds_to_what_was_asked(name, granule):
    def overrun(gpu, threads):
        out = gpu.zeros(threads, np.uint32)
        gpu.compile(SOURCE)["overrun"].launch(1, threads, [out], lds_bytes=100)
        return out.numpy()

    found = overrun(engine.Device(name, "functional"), 512)
    np.testing.assert_array_equal(found, 7 * (np.arange(512) < granule // 4))
    with pytest.raises(engine.CheckError, match="lds-out-of-range"):
        overrun(engine.Device(name, "functional", check=True), 26)
