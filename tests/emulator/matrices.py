"""A matrix instruction under test, with its layouts written out element by element."""

import re

import ml_dtypes
import numpy as np

from tests.emulator.bare_wave import registers

A, B, C, D, SCALES, INDEXES = 0, 8, 16, 48, 80, 83
DTYPES = {
    "f64": np.float64,
    "f32": np.float32,
    "xf32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "i8": np.int8,
    "i32": np.int32,
    "fp8": ml_dtypes.float8_e4m3fn,
    "bf8": ml_dtypes.float8_e5m2,
    "fp6": ml_dtypes.float6_e2m3fn,
    "bf6": ml_dtypes.float6_e3m2fn,
    "fp4": ml_dtypes.float4_e2m1fn,
}
FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}


def width(element):
    return int(re.search(r"\d+", element)[0])


class Mfma:
    def __init__(self, snippets, name, modifiers="", formats=None, c=None, d=D):
        match = re.search(r"_([fi]\d+)_(\d+)x\d+x(\d+)(?:_(\d+)b)?_(\w+)", name)
        self.name, self.out, self.d = f"{name} {modifiers}", match[1], d
        self.size, self.depth, self.blocks = int(match[2]), int(match[3]), int(match[4] or 1)
        self.inputs = formats or (match[5].split("_") * 2)[:2]
        dtypes = DTYPES | (FNUZ if snippets.arch == "gfx942" else {})
        self.dtypes = [np.dtype(dtypes[element]) for element in self.inputs]
        self.per_lane = self.depth * self.size * self.blocks // 64
        self.dwords = self.size**2 * self.blocks * width(self.out) // 2048
        a, b = (self.per_lane * width(element) // 32 for element in self.inputs)
        if "smfmac" in name:
            a, c = a // 2, f"v{INDEXES}"
        operands = [registers(d, self.dwords), registers(A, a), registers(B, b)]
        operands.append(c or registers(C, self.dwords))
        if "scale" in name:
            operands += [f"v{SCALES}", f"v{SCALES + 1}"]
        self.wave = snippets.add(f"{name} {', '.join(operands)} {modifiers}")

    def __repr__(self):
        return self.name

    def input_places(self, bits):
        b, i, k = np.indices((self.blocks, self.size, self.depth))
        if bits == 8 and self.per_lane == 32:
            groups = 64 // self.size
            return i + self.size * (k // 16 % groups), 16 * (k // (16 * groups)) + k % 16
        return i + self.size * (b + self.blocks * (k // self.per_lane)), k % self.per_lane

    def result_places(self):
        b, i, j = np.indices((self.blocks, self.size, self.size))
        return {
            (32, False): (j + 32 * (i // 4 % 2), 16 * b + 4 * (i // 8) + i % 4),
            (16, False): (j + 16 * (i // 4), 4 * b + i % 4),
            (4, False): (j + 4 * b, i),
            (16, True): (j + 16 * (i % 4), i // 4),
            (4, True): (j + 4 * b + 16 * i, 0 * i),
        }[self.size, self.out == "f64"]

    def set_input(self, wave, source, values):
        """`values` is [block, row of A or column of B, k]. Returns them as they were rounded."""
        bits, dtype = width(self.inputs[source]), self.dtypes[source]
        slots = np.zeros((64, self.per_lane), dtype)
        slots[self.input_places(bits)] = values.astype(dtype)
        each = np.unpackbits(slots[..., None].view(np.uint8), axis=2, bitorder="little")
        packed = np.packbits(each[..., :bits].reshape(64, -1), axis=1, bitorder="little")
        wave.set_lane_bytes((A, B)[source], packed)
        return values.astype(dtype).astype(np.float64)

    def set_c(self, wave, values, first=C):
        slots = np.zeros((64, values.size // 64), DTYPES[self.out])
        slots[self.result_places()] = values
        wave.set_lane_bytes(first, slots)

    def result(self, wave):
        wave.run()
        return wave.lane_bytes(self.d, self.dwords).view(DTYPES[self.out])[self.result_places()]

    def random_problem(self):
        """Multiples of a half, whose sums are exact in any order."""
        wave, unit = self.wave(), 1 if self.out == "i32" else 0.5
        shape = (self.blocks, self.size, self.depth)
        a, b = (
            self.set_input(wave, n, wave.random.integers(-12, 13, shape) * unit) for n in (0, 1)
        )
        c = wave.random.integers(-99, 99, (self.blocks, self.size, self.size))
        self.set_c(wave, c)
        return wave, a, b, c


def product(a, b):
    return np.einsum("bik,bjk->bij", a, b)
