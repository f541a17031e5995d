"""Where each element and each scale of a problem's matrices lies in memory."""

import math
from dataclasses import dataclass

import numpy as np

from engine.support.integers import round_up
from experiments.gemm.problem.definition import SCALE_BLOCK, SIDES, Problem, ProblemType

SWIZZLE_TILE_BYTES = 256
UNSWIZZLED = tuple(range(8))

# Lines start on multiples of this, so that the widest loads are aligned.
_LINE_ALIGNMENT_BYTES = 16
_PADDED_SCALE_COLUMNS = 8
_GFX950_BIT_TARGETS = (6, 7, 1, 2, 3, 4, 5, 0)


@dataclass(frozen=True)
class Layout:
    """A batch of matrices, each a series of lines that are contiguous unless they are tiled."""

    bits: int
    batch: int
    lines: int
    line_length: int
    alignment: int = 1
    """Lines are padded to a multiple of this many elements."""
    tile: tuple[int, ...] = (1, 1)
    """The lines and the line length of a tile. The matrix is padded to whole tiles."""
    is_tiled: bool = False
    """Whether each tile is stored in one piece."""
    bit_targets: tuple[int, ...] = UNSWIZZLED
    """Where pre-swizzling moves each bit of an element's index within its tile."""

    @property
    def padded_shape(self) -> tuple[int, int, int]:
        length = round_up(self.line_length, math.lcm(self.alignment, self.tile[1]))
        return self.batch, round_up(self.lines, self.tile[0]), length

    @property
    def line_bytes(self) -> int:
        return self.padded_shape[2] * self.bits // 8

    @property
    def batch_bytes(self) -> int:
        return self.padded_shape[1] * self.line_bytes

    @property
    def nbytes(self) -> int:
        return self.batch * self.batch_bytes

    def arrange(self, codes: np.ndarray, padding: int) -> np.ndarray:
        """The bytes of the buffer, from the elements' bit patterns by batch, line and place."""
        stored = np.full(self.padded_shape, padding, codes.dtype)
        stored[:, : self.lines, : self.line_length] = codes
        if self.tile != (1, 1):
            stored = self._arrange_tiles(stored)
        return _pack(stored.ravel(), self.bits)

    def _arrange_tiles(self, padded: np.ndarray) -> np.ndarray:
        lines, length = self.tile
        tiles = padded.reshape(-1, lines, padded.shape[2] // length, length).swapaxes(1, 2)
        if self.bit_targets != UNSWIZZLED:
            indices = np.arange(SWIZZLE_TILE_BYTES)
            targets = sum((indices >> bit & 1) << to for bit, to in enumerate(self.bit_targets))
            tiles = tiles.reshape(-1, indices.size)[:, np.argsort(targets)].reshape(tiles.shape)
        return tiles if self.is_tiled else tiles.swapaxes(1, 2)


def operand_layout(problem: Problem, side: str) -> Layout:
    bits, rows = problem.bits(side), problem.rows(side)
    lines, length = (rows, problem.K) if problem.is_k_major(side) else (problem.K, rows)
    tile = problem.pretile(side)
    alignment = 1 if tile else _aligned_elements(bits)
    return Layout(bits, problem.batch, lines, length, alignment, tile or (1, 1), bool(tile))


def output_layout(problem: Problem, matrix: str) -> Layout:
    bits = problem.bits(matrix)
    return Layout(bits, problem.batch, problem.N, problem.M, max(_aligned_elements(bits), 4))


def scale_layout(problem: Problem, side: str, mfma_depth: int) -> Layout:
    """Scales are always K-major. Only PreSwizzleScale depends on the instruction's depth."""
    is_padded = getattr(problem, f"scaleLayout_{side}") == "padded"
    is_in_tiles = problem.is_preswizzled or problem.pretileScale
    return Layout(
        bits=8,
        batch=problem.batch,
        lines=problem.rows(side),
        line_length=math.ceil(problem.K / SCALE_BLOCK),
        alignment=_PADDED_SCALE_COLUMNS if is_padded else 1,
        tile=problem.swizzle_tile(side) if is_in_tiles else (1, 1),
        is_tiled=problem.pretileScale,
        bit_targets=preswizzle_bit_targets(problem, side, mfma_depth),
    )


def problem_layouts(problem: Problem, mfma_depth: int) -> dict[str, Layout]:
    """The layouts of A, B, C and D, and of ScalesA and ScalesB if the problem has them."""
    layouts = {side: operand_layout(problem, side) for side in SIDES}
    layouts |= {matrix: output_layout(problem, matrix) for matrix in "CD"}
    for side in filter(problem.has_block_scales, SIDES):
        layouts[f"Scales{side}"] = scale_layout(problem, side, mfma_depth)
    return layouts


def preswizzle_bit_targets(kind: ProblemType, side: str, mfma_depth: int) -> tuple[int, ...]:
    if not kind.is_preswizzled:
        return UNSWIZZLED
    if kind.scaleSkipPermlane == "PreSwizzleScaleGFX950":
        return _GFX950_BIT_TARGETS
    # The index within a tile is split into digits, fastest first, which are then reordered.
    rows = kind.swizzle_tile(side)[0]
    blocks, row_groups = mfma_depth // SCALE_BLOCK, rows // 16
    shared = min(row_groups, blocks)
    digit_sizes = (shared, 4 // shared, 4 // row_groups, 16, row_groups // shared, shared)
    if rows == 64:
        order = (5, 1, 2, 3, 4, 0)
    else:
        order = (5, 2, 1, 3, 4, 0) if blocks == 4 else (1, 2, 0, 3, 4, 5)
    bits = [
        (digit, bit)
        for digit, size in enumerate(digit_sizes)
        for bit in range(size.bit_length() - 1)
    ]
    moved = sorted(bits, key=lambda entry: order.index(entry[0]))
    return tuple(moved.index(entry) for entry in bits)


def _aligned_elements(bits: int) -> int:
    return math.lcm(8 * _LINE_ALIGNMENT_BYTES, bits) // bits


def _pack(codes: np.ndarray, bits: int) -> np.ndarray:
    """The elements as one little-endian string of bits."""
    if bits == 4:
        return codes[0::2] | codes[1::2] << 4
    if bits == 6:
        first, second, third, fourth = codes.reshape(-1, 4).T
        triples = (first | second << 6, second >> 2 | third << 4, third >> 4 | fourth << 2)
        return np.stack(triples, axis=1).ravel()
    return codes.view(np.uint8)
