"""Which options go together. A broken rule raises InvalidPoint, naming the options."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from experiments.gemm.errors import Unsupported
from experiments.gemm.generator import tiling
from experiments.gemm.generator.instructions import (
    SIMDS_PER_CU,
    SMALL_TYPES,
    WAVE_SIZE,
    instructions_for,
)
from experiments.gemm.generator.solution import AUTOMATIC, TO_VGPR, Solution
from experiments.gemm.problem.definition import (
    INPUT_TYPES,
    OUTPUT_TYPES,
    SCALE_BLOCK,
    SIDES,
    Problem,
    ProblemType,
)
from experiments.gemm.problem.layouts import Layout, problem_layouts
from experiments.gemm.problem.options import Options, extents
from experiments.kit.errors import InvalidPoint

if TYPE_CHECKING:
    from engine import GpuConfig

_MOST_THREADS = 1024
_REGISTERS_PER_SIMD = 512
# A K step is unrolled. These limits keep a compilation to seconds.
_MOST_MFMAS_PER_STEP = 1024
_MOST_LOADS_PER_STEP = 2048
_OFFSET_LIMIT = 2**31
_SWIZZLE_TILES = ((32, 8), (64, 4))
# rocRoller offers these for other architectures: gfx90a and RDNA.
_FOREIGN_SHAPES = {
    "bf16": ("16x16x8x1", "32x32x4x1"),
    "fp8": ("16x16x16x1",),
    "bf8": ("16x16x16x1",),
}


def check_problem(problem: Problem) -> None:
    _check_problem_type(problem)
    for side in SIDES:
        value, mode = f"scaleValue_{side}", f"scale_{side}"
        _only_with(problem, value, getattr(problem, mode) == "SingleScale", f"{mode}=SingleScale")
        is_power_of_two = math.log2(getattr(problem, value)).is_integer()
        _require(is_power_of_two, problem, [value], "an E8M0 scale is a power of two")
        _only_with(
            problem, f"scaleLayout_{side}", problem.has_block_scales(side), f"{mode}=Separate"
        )


def check_solution(solution: Solution) -> None:
    _check_problem_type(solution)
    _check_instruction(solution)
    _check_tile(solution)
    for name, condition in idle_options(solution).items():
        _only_with(solution, name, False, condition)
    for side in SIDES:
        _check_operand(solution, side)
        if solution.has_block_scales(side):
            _check_scales(solution, side)
    _check_resources(solution)


def check_fit(solution: Solution, problem: Problem, gpu: GpuConfig) -> None:
    """Whether a sound solution can compute a sound problem on this GPU."""
    if solution.arch != gpu.arch:
        raise Unsupported(f"the kernel has arch={solution.arch}, and {gpu.name} is {gpu.arch}")
    for name in ProblemType.parameters():
        if getattr(solution, name) != getattr(problem, name):
            raise InvalidPoint(
                f"the kernel has {solution.spell(name)}, and the problem {problem.spell(name)}"
            )
    is_whole = solution.tailLoops or problem.K % solution.tile[2] == 0
    _require(is_whole, solution, ["tailLoops", "wgts"], f"K={problem.K} leaves part of a K step")
    _check_grid(solution, problem, gpu)
    layouts = problem_layouts(problem, solution.instruction.depth)
    _check_addressing(solution, problem, layouts)
    needed = device_bytes(solution, problem, gpu)
    reason = f"the matrices take {needed:,} bytes, and {gpu.name} has {gpu.hbm_bytes:,}"
    _require(needed <= gpu.hbm_bytes, problem, ["M", "N", "K", "batch"], reason)


def device_bytes(solution: Solution, problem: Problem, gpu: GpuConfig) -> int:
    layouts = problem_layouts(problem, solution.instruction.depth).values()
    workspace = tiling.workspace_bytes(solution, gpu.compute_units)
    return sum(layout.nbytes for layout in layouts) + workspace


def _require(holds: bool, options: Options, names: list[str], reason: str) -> None:
    if not holds:
        raise InvalidPoint(f"{options.spell(*names)}: {reason}")


def _only_with(options: Options, name: str, is_met: bool, condition: str) -> None:
    _require(is_met or options.is_default(name), options, [name], f"this needs {condition}")


def _check_problem_type(kind: ProblemType) -> None:
    for matrix in "ABCD":
        is_generated = kind.element_type(matrix) in (
            INPUT_TYPES if matrix in SIDES else OUTPUT_TYPES
        )
        reason = "no kernel is generated for this type; only select takes it"
        _require(is_generated, kind, [f"type_{matrix}"], reason)
    inputs = ["type_A", "type_B"]
    are_small = {kind.type_A, kind.type_B} <= set(SMALL_TYPES)
    if kind.type_A != kind.type_B:
        _require(are_small, kind, inputs, "unequal input types must both have 8 bits or fewer")
        reason = "unequal input types need a float output"
        _require(kind.type_D == "float", kind, [*inputs, "type_D"], reason)
    accumulator = "double" if kind.type_A == "double" else "float"
    reason = f"the matrix instructions add these up as {accumulator}"
    if kind.bits("acc") == 16:  # as RDNA can
        raise Unsupported(f"{kind.spell(*inputs, 'type_acc')}: {reason}")
    _require(kind.type_acc == accumulator, kind, [*inputs, "type_acc"], reason)
    reason = "C and D are double exactly if the inputs are"
    are_alike = {name == "double" for name in (kind.type_A, kind.type_C, kind.type_D)}
    _require(len(are_alike) == 1, kind, ["type_A", "type_C", "type_D"], reason)
    reason = "only inputs of 8 bits or fewer can be scaled"
    _require(are_small or not kind.is_scaled, kind, [*inputs, "scale_A", "scale_B"], reason)
    _only_with(kind, "pretileA", kind.is_k_major("A"), "trans_A=T")
    _only_with(kind, "pretileB", kind.is_k_major("B"), "trans_B=N")
    _check_scale_storage(kind)


def _check_scale_storage(kind: ProblemType) -> None:
    separate = [kind.has_block_scales(side) for side in SIDES]
    _only_with(kind, "pretileScale", any(separate), "scale_A or scale_B=Separate")
    _only_with(kind, "scaleSkipPermlane", all(separate), "scale_A and scale_B=Separate")
    is_tn = all(map(kind.is_k_major, SIDES))
    _only_with(kind, "scaleSkipPermlane", is_tn, "trans_A=T and trans_B=N")
    if kind.scaleSkipPermlane == "PreSwizzleScaleGFX950":
        is_met = kind.sts == "32x8/32x8" and kind.pretileScale
        _only_with(kind, "scaleSkipPermlane", is_met, "sts=32x8/32x8 and pretileScale")
    for name in ("scaleSkipPermlane", "pretileScale"):
        _only_with(kind, name, not kind.is_default("sts"), "a swizzle tile, sts")
    are_known = all(kind.swizzle_tile(side) in (*_SWIZZLE_TILES, ()) for side in SIDES)
    _require(are_known, kind, ["sts"], "each swizzle tile must be 32x8 or 64x4")


def _check_instruction(solution: Solution) -> None:
    names = ["type_A", "type_B", *(["scale_A", "scale_B"] if solution.is_scaled else [])]
    known = instructions_for(solution.type_A, solution.type_B, solution.is_scaled)
    here = [each.shape for each in known if solution.arch in each.architectures]
    if not here:
        raise Unsupported(f"{solution.spell(*names, 'arch')}: these need arch=gfx950")
    if solution.mi in here:
        return
    is_foreign = solution.mi in _FOREIGN_SHAPES.get(solution.type_A, ())
    is_elsewhere = is_foreign or any(each.shape == solution.mi for each in known)
    raise (Unsupported if is_elsewhere else InvalidPoint)(
        f"{solution.spell('mi', *names)}: on {solution.arch}, mi must be {' or '.join(here)}"
    )


def _check_tile(solution: Solution) -> None:
    is_legal = extents(solution.wgs)[0] % WAVE_SIZE == 0 and solution.threads <= _MOST_THREADS
    reason = f"X must be a multiple of {WAVE_SIZE}, and X times Y at most {_MOST_THREADS}"
    _require(is_legal, solution, ["wgs"], reason)
    instruction = solution.instruction
    for axis, extent, waves in zip("MN", solution.tile, solution.waves, strict=False):
        reason = (
            f"{waves} wave(s) cannot split {axis}={extent} of the tile into whole instructions "
            f"of {instruction.size}"
        )
        _require(extent % (waves * instruction.size) == 0, solution, ["wgts", "wgs", "mi"], reason)
    reason = "the tile's K must be a multiple of the instruction's"
    _require(solution.tile[2] % instruction.depth == 0, solution, ["wgts", "mi"], reason)


def idle_options(solution: Solution) -> dict[str, str]:
    """The options that are set but would change nothing, each with what it needs."""
    uses_lds = {solution.route("load_A"), solution.route("load_B")} != {TO_VGPR}
    scale_routes = [
        solution.route(f"loadScale_{side}") for side in filter(solution.has_block_scales, SIDES)
    ]
    uses_swizzle_tile = solution.swizzleScale or solution.is_preswizzled or solution.pretileScale
    conditions = [
        ("prefetch", solution.prefetchInFlight > 0, "prefetchInFlight of 1 or more"),
        ("prefetchInFlight", solution.prefetch, "prefetch"),
        ("prefetchLDSFactor", solution.prefetch, "prefetch"),
        ("prefetchLDSFactor", uses_lds, "load_A or load_B to go through LDS"),
        ("prefetchMixMemOps", solution.prefetch, "prefetch"),
        ("prefetchScale", solution.prefetch and solution.swizzleScale, "prefetch and swizzleScale"),
        ("prefetchScale", TO_VGPR in scale_routes, "Separate scales that go straight to registers"),
        ("ldsBankSwizzle", uses_lds, "load_A or load_B to go through LDS"),
        ("padLDS_A", solution.route("load_A") != TO_VGPR, "load_A to go through LDS"),
        ("padLDS_B", solution.route("load_B") != TO_VGPR, "load_B to go through LDS"),
        ("loadScale_A", solution.has_block_scales("A"), "scale_A=Separate"),
        ("loadScale_B", solution.has_block_scales("B"), "scale_B=Separate"),
        ("swizzleScale", bool(scale_routes), "scale_A or scale_B=Separate"),
        ("sts", uses_swizzle_tile, "swizzleScale, scaleSkipPermlane or pretileScale"),
        ("workgroupMappingValue", solution.workgroupMappingDim >= 0, "workgroupMappingDim"),
        ("workgroupRemapXCCValue", solution.workgroupRemapXCC, "workgroupRemapXCC"),
        ("numWGs", solution.is_stream_k, "streamK"),
    ]
    return {
        name: condition
        for name, is_met, condition in conditions
        if not (is_met or solution.is_default(name))
    }


def _check_operand(solution: Solution, side: str) -> None:
    window = tiling.data_window(solution, side)
    pretile, padding = f"pretile{side}", f"padLDS_{side}"
    if window.stored_tile:
        rows, depth = window.stored_tile
        is_aligned = depth * window.bits % (8 * tiling.WIDEST_ACCESS) == 0
        reason = f"its K must come to a multiple of {tiling.WIDEST_ACCESS} bytes"
        _require(is_aligned, solution, [pretile, f"type_{side}"], reason)
        divides = window.rows % rows == 0 and window.depth % depth == 0
        _require(divides, solution, [pretile, "wgts"], "it must divide the workgroup tile")
    if solution.is_default(padding):
        return
    run, pad = window.padding
    run_step = window.shortest_pad_run
    reason = f"the run must be a multiple of {run_step} bytes, and the padding of 4, neither 0"
    is_legal = run > 0 and pad > 0 and run % run_step == 0 and pad % tiling.WORD_BYTES == 0
    _require(is_legal, solution, [padding, f"load_{side}"], reason)
    reason = f"the run must be shorter than the tile's {window.copied_bytes} bytes"
    is_automatic = extents(getattr(solution, padding))[0] == AUTOMATIC
    _require(is_automatic or run < window.copied_bytes, solution, [padding, "wgts"], reason)


def _check_scales(solution: Solution, side: str) -> None:
    needed = solution.tile_rows(side), solution.tile[2] // SCALE_BLOCK
    granule = tiling.scale_granule(solution, side)
    nests = all(max(pair) % min(pair) == 0 for pair in zip(needed, granule, strict=True))
    reason = (
        f"a K step takes {needed[0]}x{needed[1]} of {side}'s scales, which are loaded "
        f"{granule[0]}x{granule[1]} at a time; along each axis one must divide the other"
    )
    _require(nests, solution, ["wgts", "sts", "swizzleScale", f"loadScale_{side}"], reason)


def _check_resources(solution: Solution) -> None:
    instruction, tile = solution.instruction, ["wgts", "wgs", "mi", "prefetchInFlight"]
    tiles = {side: tiling.wave_tiles(solution, side) for side in SIDES}
    sums = solution.tile[0] * solution.tile[1] * solution.bits("acc") // (32 * solution.threads)
    waves_per_simd = math.ceil(solution.threads / (WAVE_SIZE * SIMDS_PER_CU))
    most_sums = _REGISTERS_PER_SIMD // (2 * waves_per_simd)
    reason = f"a lane's sums take {sums} registers, and at most {most_sums} can be spared"
    _require(sums <= most_sums, solution, ["wgts", "wgs"], reason)

    unrolled_k = solution.tile[2] * tiling.register_stages(solution)
    mfmas = tiles["A"] * tiles["B"] * unrolled_k // instruction.depth
    reason = f"a wave's K loop has {mfmas} matrix instructions; the limit is {_MOST_MFMAS_PER_STEP}"
    _require(mfmas <= _MOST_MFMAS_PER_STEP, solution, tile, reason)
    gathered_rows = sum(tiles[side] for side in SIDES if not solution.is_k_major(side))
    loads = gathered_rows * instruction.size * unrolled_k // WAVE_SIZE
    reason = f"a lane's K loop gathers {loads} elements; the limit is {_MOST_LOADS_PER_STEP}"
    _require(loads <= _MOST_LOADS_PER_STEP, solution, [*tile, "trans_A", "trans_B"], reason)

    needed, present = tiling.lds_bytes(solution), tiling.LDS_BYTES[solution.arch]
    reason = f"the kernel needs {needed} bytes of LDS, and {solution.arch} has {present}"
    names = ["wgts", "load_A", "load_B", "prefetchInFlight", "padLDS_A", "padLDS_B", "store"]
    _require(needed <= present, solution, names, reason)


def _check_grid(solution: Solution, problem: Problem, gpu: GpuConfig) -> None:
    lds_bytes = tiling.lds_bytes(solution)
    wave_slots = gpu.waves_per_simd * SIMDS_PER_CU
    per_cu = min(gpu.lds_bytes // lds_bytes, wave_slots * WAVE_SIZE // solution.threads)
    reason = f"a workgroup, with {lds_bytes} bytes of LDS, does not fit a CU of {gpu.name}"
    _require(per_cu > 0, solution, ["wgts", "wgs"], reason)
    room = per_cu * gpu.compute_units
    reason = f"at most {room} of these workgroups fit {gpu.name} at once"
    _require(solution.numWGs <= room, solution, ["numWGs"], reason)

    per_tile = math.ceil(problem.K / solution.tile[2]) if solution.is_stream_k else solution.threads
    what = "K steps" if solution.is_stream_k else "work-items"
    fits = tiling.tile_count(solution, problem) * per_tile < _OFFSET_LIMIT
    reason = f"with {solution.spell('wgts')} the launch has 2^31 or more {what}"
    _require(fits, problem, ["M", "N", "K", "batch"], reason)


def _check_addressing(solution: Solution, problem: Problem, layouts: dict[str, Layout]) -> None:
    windows = tiling.windows(solution)
    lines = {name: window.lines for name, window in windows.items()}
    for name, layout in layouts.items():
        span = lines.get(name, solution.tile[1]) * layout.line_bytes
        reason = f"with {solution.spell('wgts')} a tile of {name} spans 2 GiB or more"
        _require(span < _OFFSET_LIMIT, problem, ["M", "N", "K"], reason)
    for side in filter(problem.has_block_scales, SIDES):
        stride, alignment = layouts[f"Scales{side}"].line_bytes, windows[f"Scales{side}"].alignment
        reason = (
            f"rows of {stride} scales cannot be loaded {alignment} at a time, as "
            f"{solution.spell('swizzleScale', f'loadScale_{side}')} asks; make them padded"
        )
        _require(stride % alignment == 0, problem, ["K", f"scaleLayout_{side}"], reason)
