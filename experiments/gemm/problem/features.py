"""What a caller can ask of a library's kernel besides D = alpha A B + beta C."""

from dataclasses import dataclass

from experiments.gemm.problem.definition import TYPE_BITS
from experiments.gemm.problem.options import NONE, Options, option

_TYPES = (NONE, *TYPE_BITS)


@dataclass(frozen=True)
class Features(Options):
    """hipBLASLt's kernels have these and ours do not. The names follow hipblaslt-bench."""

    compute_input_typeA: str = option(NONE, "type that A is multiplied as", choices=_TYPES)
    compute_input_typeB: str = option(NONE, "type that B is multiplied as", choices=_TYPES)
    xf32: bool = option(False, "multiply floats with 10 bits of mantissa")
    bias_type: str = option(NONE, "type of the bias vector, if not that of D", choices=_TYPES)
    bias_source: str = option("D", "matrix that a bias gradient sums", choices=("A", "B", "D"))
    activation_type: str = option(NONE, "function of D", choices=(NONE, "relu", "gelu"))
    gradient: bool = option(False, "compute the gradient of the bias or the activation")
    use_e: bool = option(False, "write D before its activation, or read that for a gradient")
    grouped_gemm: bool = option(False, "run several problems in one launch")
    scaleAB: str = option(NONE, "float scales of A and B", choices=(NONE, "Scalar", "Vector"))
    scaleCD: bool = option(False, "float scales of C and D")
    scaleAlpha_vector: bool = option(False, "an alpha for each row of D")
    amaxD: bool = option(False, "find the largest magnitude in D")
    sparse: str = option(NONE, "the operand that is 2:4 sparse", choices=(NONE, "A", "B"))


PLAIN = Features.from_options({})
