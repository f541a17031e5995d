"""The matrix instructions that a generated kernel can use."""

from dataclasses import dataclass

from engine import GpuConfig
from experiments.gemm.problem.definition import TYPE_BITS

ARCHITECTURES = ("gfx942", "gfx950")
WAVE_SIZE = 64
SIMDS_PER_CU = 4

_GFX950 = ("gfx950",)
_FP8 = ("fp8", "bf8")
# In the order of the format codes of the f8f6f4 instructions.
SMALL_TYPES = ("fp8", "bf8", "fp6", "bf6", "fp4")


@dataclass(frozen=True)
class MatrixInstruction:
    """An MFMA of `size` x `size` x `depth` that keeps a SIMD busy for `cycles`."""

    types: tuple[str, ...]
    size: int
    depth: int
    cycles: int
    builtin: str
    """Its name after __builtin_amdgcn_mfma_. {a} and {b} stand for the input types."""
    architectures: tuple[str, ...] = ARCHITECTURES

    @property
    def shape(self) -> str:
        return f"{self.size}x{self.size}x{self.depth}x1"

    @property
    def takes_scales(self) -> bool:
        return self.types == SMALL_TYPES


# The first that fits the types is the default.
INSTRUCTIONS = (
    MatrixInstruction(("double",), 16, 4, 32, "f64_16x16x4f64"),
    MatrixInstruction(("float",), 32, 2, 64, "f32_32x32x2f32"),
    MatrixInstruction(("float",), 16, 4, 32, "f32_16x16x4f32"),
    MatrixInstruction(("half",), 32, 8, 32, "f32_32x32x8f16"),
    MatrixInstruction(("half",), 16, 16, 16, "f32_16x16x16f16"),
    MatrixInstruction(("half",), 32, 16, 32, "f32_32x32x16_f16", _GFX950),
    MatrixInstruction(("half",), 16, 32, 16, "f32_16x16x32_f16", _GFX950),
    MatrixInstruction(("bf16",), 16, 16, 16, "f32_16x16x16bf16_1k"),
    MatrixInstruction(("bf16",), 32, 8, 32, "f32_32x32x8bf16_1k"),
    MatrixInstruction(("bf16",), 32, 16, 32, "f32_32x32x16_bf16", _GFX950),
    MatrixInstruction(("bf16",), 16, 32, 16, "f32_16x16x32_bf16", _GFX950),
    MatrixInstruction(_FP8, 16, 32, 16, "f32_16x16x32_{a}_{b}"),
    MatrixInstruction(_FP8, 32, 16, 32, "f32_32x32x16_{a}_{b}"),
    MatrixInstruction(SMALL_TYPES, 32, 64, 32, "scale_f32_32x32x64_f8f6f4", _GFX950),
    MatrixInstruction(SMALL_TYPES, 16, 128, 16, "scale_f32_16x16x128_f8f6f4", _GFX950),
)


def instructions_for(type_a: str, type_b: str, scaled: bool = False) -> list[MatrixInstruction]:
    """Those that multiply these types, on any architecture."""
    return [
        instruction
        for instruction in INSTRUCTIONS
        if {type_a, type_b} <= set(instruction.types) and (instruction.takes_scales or not scaled)
    ]


def peak_tflops(instruction: MatrixInstruction, type_a: str, type_b: str, gpu: GpuConfig) -> float:
    """The rate if every SIMD ran nothing but this instruction, at the peak clock."""
    has_bytes = 8 in (TYPE_BITS[type_a], TYPE_BITS[type_b])
    is_slow_double = type_a == "double" and gpu.arch == "gfx950"
    is_half_rate = (instruction.takes_scales and has_bytes) or is_slow_double
    cycles = instruction.cycles * (2 if is_half_rate else 1)
    flops_per_cycle = 2 * instruction.size**2 * instruction.depth / cycles
    return flops_per_cycle * SIMDS_PER_CU * gpu.compute_units * gpu.clock_mhz / 1e6
