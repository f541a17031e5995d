"""What is to be computed: types, layouts, inputs and the reference result."""

from experiments.gemm.problem.definition import Problem

__all__ = ["Problem"]
