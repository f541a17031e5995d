"""What is to be computed: types, layouts, sizes and data."""

import re
from dataclasses import dataclass

from experiments.gemm.problem.options import NONE, Options, Shape, extents, option
from experiments.kit.parameter import Parameter, Point

TYPE_BITS = {
    "double": 64,
    "float": 32,
    "half": 16,
    "bf16": 16,
    "fp8": 8,
    "bf8": 8,
    "fp6": 6,
    "bf6": 6,
    "fp4": 4,
    "int8": 8,
    "int32": 32,
}
# Kernels are generated for these. A library can be asked about the other types too.
INPUT_TYPES = ("double", "float", "half", "bf16", "fp8", "bf8", "fp6", "bf6", "fp4")
OUTPUT_TYPES = ("double", "float", "half", "bf16")
SIDES = ("A", "B")
SCALE_BLOCK = 32
INIT_MODES = (
    "Bounded",
    "BoundedAlternatingSign",
    "Unbounded",
    "Identity",
    "Ones",
    "Zeros",
    "TrigonometricFromFloat",
    "NormalFromFloat",
)

_INPUTS = (*INPUT_TYPES, "int8")
_OUTPUTS = (*OUTPUT_TYPES, "fp8", "bf8", "int8", "int32")
_SUMS = (*OUTPUT_TYPES, "int32")
_SCALE_MODES = (NONE, "Separate", "SingleScale")
_SCALE_LAYOUTS = ("packed", "padded")
_LARGEST_SIZE = 2**30


class InitMode(Parameter):
    """One of INIT_MODES. The last may be written NormalFromFloat(mean, deviation)."""

    def parse(self, value: object) -> str:
        normal = re.fullmatch(r"NormalFromFloat\((.*),(.*)\)", str(value).strip(), re.IGNORECASE)
        if normal is None:
            return super().parse(value)
        mean = Parameter(0.0, low=-1e9, high=1e9).parse(normal[1])
        deviation = Parameter(1.0, low=0, high=1e9).parse(normal[2])
        return f"NormalFromFloat({mean},{deviation})"


def _accumulator_type(point: Point) -> str:
    return {"double": "double", "int8": "int32"}.get(point.type_A, "float")


@dataclass(frozen=True)
class ProblemType(Options):
    """What a kernel is compiled for. A problem and its solution must agree on all of it."""

    type_A: str = option("float", "type of A", choices=_INPUTS)
    type_B: str = option("float", "type of B", choices=_INPUTS)
    type_C: str = option("float", "type of C", choices=_OUTPUTS, derive=_accumulator_type)
    type_D: str = option("float", "type of D", choices=_OUTPUTS, derive=_accumulator_type)
    type_acc: str = option("float", "type of the sums", choices=_SUMS, derive=_accumulator_type)
    trans_A: str = option("N", "T if A is stored transposed", choices=("N", "T"))
    trans_B: str = option("N", "T if B is stored transposed", choices=("N", "T"))
    scale_A: str = option(NONE, "MX scaling of A", choices=_SCALE_MODES)
    scale_B: str = option(NONE, "MX scaling of B", choices=_SCALE_MODES)
    scaleType_A: str = option("E8M0", "type of A's scales", choices=("E8M0",))
    scaleType_B: str = option("E8M0", "type of B's scales", choices=("E8M0",))
    scaleBlockSize: int = option(SCALE_BLOCK, "elements that share a scale", choices=(SCALE_BLOCK,))
    scaleSkipPermlane: str = option(
        NONE,
        "how the host pre-swizzles the scales",
        choices=(NONE, "PreSwizzleScale", "PreSwizzleScaleGFX950"),
    )
    sts: str = option(NONE, "swizzle tiles of A's and B's scales", Shape, form="MxK/NxL")
    pretileScale: bool = option(False, "store the scales swizzle tile by swizzle tile")
    pretileA: str = option(NONE, "store A tile by tile", Shape, form="MxK")
    pretileB: str = option(NONE, "store B tile by tile", Shape, form="KxN")

    @property
    def problem_type(self) -> "ProblemType":
        return ProblemType(**{name: getattr(self, name) for name in ProblemType.parameters()})

    @property
    def is_scaled(self) -> bool:
        return self.scale_A != NONE or self.scale_B != NONE

    @property
    def is_preswizzled(self) -> bool:
        return self.scaleSkipPermlane != NONE

    def element_type(self, matrix: str) -> str:
        """The type of "A", "B", "C", "D" or "acc"."""
        return getattr(self, f"type_{matrix}")

    def bits(self, matrix: str) -> int:
        return TYPE_BITS[self.element_type(matrix)]

    def is_k_major(self, side: str) -> bool:
        """Whether neighbours along K are neighbours in memory. Matrices are column-major."""
        return self.trans_A == "T" if side == "A" else self.trans_B == "N"

    def has_block_scales(self, side: str) -> bool:
        return getattr(self, f"scale_{side}") == "Separate"

    def pretile(self, side: str) -> tuple[int, ...]:
        """The rows and the K extent of the tiles that an operand is stored in, if it is."""
        return extents(self.pretileA) if side == "A" else extents(self.pretileB)[::-1]

    def swizzle_tile(self, side: str) -> tuple[int, ...]:
        """The rows and the scale columns of an operand's swizzle tile, if there is one."""
        return extents(self.sts)[:2] if side == "A" else extents(self.sts)[2:]


@dataclass(frozen=True)
class Problem(ProblemType):
    """One GEMM. Nothing that it adds to its type is compiled into a kernel."""

    M: int = option(3072, "rows of D", low=1, high=_LARGEST_SIZE)
    N: int = option(4096, "columns of D", low=1, high=_LARGEST_SIZE)
    K: int = option(4096, "length of the sums", low=1, high=_LARGEST_SIZE)
    batch: int = option(1, "independent products", low=1, high=_LARGEST_SIZE)
    alpha: float = option(2.0, "factor of A B", low=-1e30, high=1e30)
    beta: float = option(0.5, "factor of C; with 0, C is not read", low=-1e30, high=1e30)
    scaleLayout_A: str = option("packed", "rows of A's scale buffer", choices=_SCALE_LAYOUTS)
    scaleLayout_B: str = option("packed", "rows of B's scale buffer", choices=_SCALE_LAYOUTS)
    scaleValue_A: float = option(1.0, "A's SingleScale", low=2.0**-127, high=2.0**127)
    scaleValue_B: float = option(1.0, "B's SingleScale", low=2.0**-127, high=2.0**127)
    initMode_A: str = option("Bounded", "values of A", InitMode, choices=INIT_MODES)
    initMode_B: str = option("Bounded", "values of B", InitMode, choices=INIT_MODES)
    initMode_C: str = option("Bounded", "values of C", InitMode, choices=INIT_MODES)
    seed: int = option(31415, "seed of the values", low=0)

    @property
    def flops(self) -> int:
        return 2 * self.M * self.N * self.K * self.batch

    def rows(self, side: str) -> int:
        """An operand's extent across K. The columns of B count as its rows."""
        return self.M if side == "A" else self.N
