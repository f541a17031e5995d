"""hip_fp8.h against ml_dtypes, in hardware and in software."""

import ml_dtypes
import numpy as np
import pytest

import engine

FORMATS = {
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3_fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2_fnuz": ml_dtypes.float8_e5m2fnuz,
}
SOURCE = "#include <hip/hip_fp8.h>\n" + "".join(
    f"""
    __global__ void {name}(float4* x, __hip_fp8x4_{name}* packed, __hip_fp8_{name}* single,
                           float* decoded) {{
      const int i = threadIdx.x;
      packed[i] = x[i];
      single[i] = double(x[i].y);
      decoded[i] = __builtin_bit_cast(__hip_fp8_{name}, uchar(i));
    }}"""
    for name in FORMATS
)


@pytest.mark.parametrize("gpu", ["mi300x", "mi355x"])
@pytest.mark.parametrize(("name", "dtype"), FORMATS.items())
def test_conversions_round_to_even_and_saturate(gpu, name, dtype):
    device = engine.Device(gpu, "functional")
    every = np.arange(256, dtype=np.uint8).view(dtype).astype(np.float32)
    finite = np.where(np.isfinite(every), every, np.float32(1e6))
    halfway = (finite + np.roll(finite, 1)) / 2
    x = np.stack([finite, halfway, np.nextafter(halfway, 0), finite * np.float32(1.3)], axis=1)
    outputs = device.zeros((256, 4), np.uint8), device.zeros(256, np.uint8), device.zeros(256)
    device.compile(SOURCE)[name].launch(1, 256, [device.to_device(x), *outputs])
    largest = float(ml_dtypes.finfo(dtype).max)
    expected = np.clip(x, -largest, largest).astype(dtype).view(np.uint8)
    np.testing.assert_array_equal(outputs[0].numpy(), expected)
    np.testing.assert_array_equal(outputs[1].numpy(), expected[:, 1])
    np.testing.assert_array_equal(outputs[2].numpy(), every)
