"""The geometry that follows from a solution: windows, LDS buffers, workgroups and scratch."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from engine.support.integers import round_up
from experiments.gemm.generator.instructions import WAVE_SIZE
from experiments.gemm.generator.solution import AUTOMATIC, TO_LDS, TO_VGPR, Solution
from experiments.gemm.problem.definition import SCALE_BLOCK, SIDES, Problem
from experiments.gemm.problem.options import extents

WIDEST_ACCESS = 16
WORD_BYTES = 4
BANK_ROW_BYTES = {"gfx942": 128, "gfx950": 256}
LDS_BYTES = {"gfx942": 64 * 1024, "gfx950": 160 * 1024}

_DEFAULT_SWIZZLE_TILE = (64, 4)


@dataclass(frozen=True)
class Window:
    """The part of an input matrix that a workgroup loads for one K step, and its room in LDS."""

    route: str
    uses_global_loads: bool
    bits: int
    is_k_major: bool
    rows: int
    depth: int
    stored_tile: tuple[int, ...]
    """The rows and the depth of the tiles that the matrix is stored in, if it is."""
    alignment: int
    """Bytes that the start of every line is a multiple of."""
    bank_row: int
    widest_direct_load: int
    prefetch_depth: int
    is_staggered: bool
    padding: tuple[int, ...] = (0, 0)
    swizzle_lines: int = 0
    """How many lines share one XOR pattern; 0 without a swizzle."""

    @property
    def lines(self) -> int:
        return self.rows if self.is_k_major else self.depth

    @property
    def line_bytes(self) -> int:
        return (self.depth if self.is_k_major else self.rows) * self.bits // 8

    @property
    def stored_tile_line_bytes(self) -> int:
        return self.stored_tile[1] * self.bits // 8 if self.stored_tile else self.line_bytes

    @property
    def chunk_bytes(self) -> int:
        """What a lane copies at once."""
        widest = math.gcd(self.stored_tile_line_bytes, self.alignment)
        if self.route == TO_LDS and widest != self.widest_direct_load:
            return WORD_BYTES
        return widest

    @property
    def swizzle_run(self) -> int:
        """Bytes that share one XOR pattern: whole rows of banks, or the swizzle would collide."""
        run = self.swizzle_lines * self.line_bytes
        return run if run % self.bank_row == 0 else self.bank_row

    @property
    def copied_bytes(self) -> int:
        return round_up(self.lines * self.line_bytes, self.bank_row if self.swizzle_lines else 1)

    @property
    def buffers(self) -> int:
        if self.route == TO_VGPR:
            return 0
        if self.route == TO_LDS:
            return self.prefetch_depth + (not self.is_staggered)
        # A step that comes through registers needs no buffer while it is under way.
        return 2 if self.prefetch_depth >= 2 else 1

    @property
    def shortest_pad_run(self) -> int:
        """Padding cannot fall inside what one instruction writes."""
        return WAVE_SIZE * self.chunk_bytes if self.route == TO_LDS else WIDEST_ACCESS

    @property
    def buffer_bytes(self) -> int:
        run, pad = self.padding
        pads = (self.copied_bytes - 1) // run if pad else 0
        return round_up(self.copied_bytes + pads * pad, WIDEST_ACCESS)


def mfmas_per_slice(solution: Solution) -> int:
    """How many instructions along K share one read of up to 16 bytes a lane."""
    instruction = solution.instruction
    lane_bytes = instruction.size * instruction.depth * solution.bits("A") // (8 * WAVE_SIZE)
    fitting = max(WIDEST_ACCESS // lane_bytes, 1)
    return math.gcd(fitting, solution.tile[2] // instruction.depth)


def slices_per_step(solution: Solution) -> int:
    return solution.tile[2] // (solution.instruction.depth * mfmas_per_slice(solution))


def staggers_steps(solution: Solution) -> bool:
    """Whether LDS reads run on into the next step: see template/staggered_steps.h."""
    paths = [f"load_{side}" for side in SIDES]
    paths += [f"loadScale_{side}" for side in SIDES if solution.has_block_scales(side)]
    if solution.prefetchInFlight < 2 or solution.prefetchLDSFactor != 2:
        return False
    slices = slices_per_step(solution)
    multiplies = slices * mfmas_per_slice(solution)
    multiplies *= math.prod(wave_tiles(solution, side) for side in SIDES)
    are_direct = all(solution.route(path) == TO_LDS for path in paths)
    return are_direct and slices % 2 == 0 and multiplies % 4 == 0


def run_length(solution: Solution, side: str) -> int:
    """How many consecutive k a lane holds."""
    instruction = solution.instruction
    elements = instruction.size * instruction.depth // WAVE_SIZE * mfmas_per_slice(solution)
    is_split = instruction.takes_scales and solution.bits(side) == 8
    return elements // 2 if is_split else elements


def wave_tiles(solution: Solution, side: str) -> int:
    """Instruction tiles across a wave's rows."""
    waves = solution.waves[SIDES.index(side)]
    return solution.tile_rows(side) // (waves * solution.instruction.size)


def swizzle_tile(solution: Solution, side: str) -> tuple[int, ...]:
    return solution.swizzle_tile(side) or _DEFAULT_SWIZZLE_TILE


def scale_granule(solution: Solution, side: str) -> tuple[int, ...]:
    """The rows and columns of scales that can only be loaded together."""
    if solution.swizzleScale or solution.is_preswizzled or solution.pretileScale:
        return swizzle_tile(solution, side)
    return 1, WORD_BYTES if solution.route(f"loadScale_{side}") == TO_LDS else 1


def data_window(solution: Solution, side: str) -> Window:
    is_k_major = solution.is_k_major(side)
    swizzle_lines = 1 if is_k_major else run_length(solution, side)
    window = _window(
        solution,
        f"load_{side}",
        bits=solution.bits(side),
        is_k_major=is_k_major,
        rows=solution.tile_rows(side),
        depth=solution.tile[2],
        stored_tile=solution.pretile(side),
        alignment=WIDEST_ACCESS,
        swizzle_lines=0 if solution.is_default("ldsBankSwizzle") else swizzle_lines,
    )
    return _padded(window, *extents(getattr(solution, f"padLDS_{side}")))


def _padded(window: Window, run: int, pad: int) -> Window:
    """Automatic padding moves each line, or each row of banks, on by the widest access."""
    if run == AUTOMATIC:
        run = round_up(max(window.line_bytes, window.bank_row), window.shortest_pad_run)
    return dataclasses.replace(window, padding=(run, WIDEST_ACCESS if pad == AUTOMATIC else pad))


def scale_window(solution: Solution, side: str) -> Window:
    """It holds a whole granule even if a step needs less."""
    rows, columns = scale_granule(solution, side)
    is_in_tiles = solution.is_preswizzled or solution.pretileScale
    return _window(
        solution,
        f"loadScale_{side}",
        bits=8,
        is_k_major=True,
        rows=max(solution.tile_rows(side), rows),
        depth=max(solution.tile[2] // SCALE_BLOCK, columns),
        stored_tile=(rows, columns) if solution.pretileScale else (),
        alignment=columns if is_in_tiles else min(columns, WORD_BYTES),
    )


@lru_cache(maxsize=1024)  # every selection from a library asks
def windows(solution: Solution) -> Mapping[str, Window]:
    """Those of A, B, ScalesA and ScalesB, in the order of their LDS buffers."""
    found = {side: data_window(solution, side) for side in SIDES}
    for side in filter(solution.has_block_scales, SIDES):
        found[f"Scales{side}"] = scale_window(solution, side)
    return found


def register_stages(solution: Solution) -> int:
    """Steps that can be on their way to registers at once. The K loop is unrolled as often."""
    uses_registers = any(window.route != TO_LDS for window in windows(solution).values())
    return max(solution.prefetchInFlight - 1, 1) if uses_registers else 1


def lds_bytes(solution: Solution) -> int:
    """The loads, the stores and StreamK's flag take turns in the same memory."""
    loads = sum(window.buffers * window.buffer_bytes for window in windows(solution).values())
    tile_bytes = solution.instruction.size**2 * solution.bits("acc") // 8
    stores = solution.threads // WAVE_SIZE * tile_bytes if solution.stores_via_lds else 0
    return max(loads, stores, WORD_BYTES)


def tile_count(solution: Solution, problem: Problem) -> int:
    tile_m, tile_n, _ = solution.tile
    return math.ceil(problem.M / tile_m) * math.ceil(problem.N / tile_n) * problem.batch


def stream_k_workgroups(solution: Solution, compute_units: int) -> int:
    """0 without StreamK."""
    return (solution.numWGs or compute_units) if solution.is_stream_k else 0


def workgroup_count(solution: Solution, problem: Problem, compute_units: int) -> int:
    return stream_k_workgroups(solution, compute_units) or tile_count(solution, problem)


def partial_sum_bytes(solution: Solution, compute_units: int) -> int:
    tile_bytes = solution.tile[0] * solution.tile[1] * solution.bits("acc") // 8
    return 2 * tile_bytes * stream_k_workgroups(solution, compute_units)


def workspace_bytes(solution: Solution, compute_units: int) -> int:
    """StreamK's partial sums and flags."""
    flag_bytes = WORD_BYTES * stream_k_workgroups(solution, compute_units)
    return partial_sum_bytes(solution, compute_units) + flag_bytes


def _window(solution: Solution, path_option: str, **fields: Any) -> Window:
    return Window(
        route=solution.route(path_option),
        uses_global_loads=getattr(solution, path_option).startswith("Global"),
        bank_row=BANK_ROW_BYTES[solution.arch],
        widest_direct_load=WIDEST_ACCESS if solution.arch == "gfx950" else WORD_BYTES,
        prefetch_depth=solution.prefetchInFlight,
        is_staggered=staggers_steps(solution),
        **fields,
    )
