"""A kernel's HIP source: the template's files round a generated block of constants."""

import math
from collections.abc import Mapping
from pathlib import Path

from experiments.gemm.generator import tiling
from experiments.gemm.generator.instructions import SMALL_TYPES, WAVE_SIZE
from experiments.gemm.generator.names import kernel_name
from experiments.gemm.generator.solution import TO_LDS, Solution
from experiments.gemm.generator.tiling import Window
from experiments.gemm.problem.definition import SCALE_BLOCK, SIDES
from experiments.gemm.problem.layouts import preswizzle_bit_targets

_TEMPLATE = Path(__file__).with_name("template")
_PARTS_AFTER_CONFIGURATION = (
    "memory.h",
    "readers.h",
    "feeds.h",
    "main_loop.h",
    "staggered_steps.h",
    "epilogue.h",
    "tile_order.h",
    "stream_k.h",
    "kernel.h",
)
_C_TYPES = {"double": "double", "float": "float", "half": "_Float16", "bf16": "__bf16"}

Constants = Mapping[str, int | bool | str]


def kernel_source(solution: Solution) -> str:
    """One file that includes nothing."""
    basics, *others = [
        (_TEMPLATE / name).read_text() for name in ("basics.h", *_PARTS_AFTER_CONFIGURATION)
    ]
    return "\n".join([basics, _configuration(solution), *others])


def _configuration(solution: Solution) -> str:
    lines = [
        "// The solution.",
        "",
        f"#define KERNEL_NAME {kernel_name(solution)}",
        f"#define MFMA(a, b, sums, scale_a, scale_b) {_mfma_call(solution)}",
        "",
        "namespace gemm {",
        "",
        f"using TypeC = {_C_TYPES[solution.type_C]};",
        f"using TypeD = {_C_TYPES[solution.type_D]};",
        f"using Accumulator = {_C_TYPES[solution.type_acc]};",
        f"using MfmaInput = {_mfma_input_type(solution)};",
        *_declare(_kernel_constants(solution), prefix=""),
    ]
    for name, constants in _input_constants(solution).items():
        lines += ["", f"struct {name} {{", *_declare(constants, prefix="  static "), "};"]
    return "\n".join([*lines, "", "}  // namespace gemm", ""])


def _declare(constants: Constants, prefix: str) -> list[str]:
    lines = []
    for name, value in constants.items():
        c_type = {bool: "bool", int: "u32", str: "auto"}[type(value)]
        text = str(value).lower() if isinstance(value, bool) else value
        lines.append(f"{prefix}constexpr {c_type} {name} = {text};")
    return lines


def _mfma_call(solution: Solution) -> str:
    instruction = solution.instruction
    builtin = instruction.builtin.format(a=solution.type_A, b=solution.type_B)
    modifiers = "0, 0, 0"
    if instruction.takes_scales:
        formats = f"{SMALL_TYPES.index(solution.type_A)}, {SMALL_TYPES.index(solution.type_B)}"
        # Scales that are a constant 0 select the unscaled instruction.
        scales = "0, scale_a, 0, scale_b" if solution.is_scaled else "0, 0, 0, 0"
        modifiers = f"{formats}, {scales}"
    return f"__builtin_amdgcn_mfma_{builtin}(a, b, sums, {modifiers})"


def _mfma_input_type(solution: Solution) -> str:
    instruction = solution.instruction
    elements = instruction.size * instruction.depth // WAVE_SIZE
    if instruction.takes_scales:
        return "Vector<int, 8>"
    if solution.bits("A") == 8:
        return "long"
    element = "short" if instruction.builtin.endswith("_1k") else _C_TYPES[solution.type_A]
    return element if elements == 1 else f"Vector<{element}, {elements}>"


def _kernel_constants(solution: Solution) -> Constants:
    windows = tiling.windows(solution).values()
    buffers = [window.buffers for window in windows]
    factor = solution.prefetchLDSFactor
    return {
        "Threads": solution.threads,
        "WavesM": solution.waves[0],
        "WavesN": solution.waves[1],
        "TileK": solution.tile[2],
        "MfmaSize": solution.instruction.size,
        "MfmaDepth": solution.instruction.depth,
        "MfmasPerSlice": tiling.mfmas_per_slice(solution),
        "TailLoops": solution.tailLoops,
        "PrefetchDepth": solution.prefetchInFlight,
        "Stages": tiling.register_stages(solution),
        "MixesLoads": solution.prefetchMixMemOps,
        "PrefetchScale": solution.prefetchScale,
        "SlicesAhead": math.ceil(tiling.slices_per_step(solution) / factor) if factor else 0,
        "StaggersSteps": tiling.staggers_steps(solution),
        "LdsBytes": tiling.lds_bytes(solution),
        "BankRowBytes": tiling.BANK_ROW_BYTES[solution.arch],
        "LoadsUseLds": any(buffers),
        "HasDirectLoads": any(window.route == TO_LDS for window in windows),
        "HasSingleLdsBuffer": 1 in buffers,
        "SwizzleScale": solution.swizzleScale,
        "PreSwizzled": solution.is_preswizzled,
        "StoresViaLds": solution.stores_via_lds,
        "StoresWithBuffer": solution.store.endswith("WithBuffer"),
        "BetaInFma": solution.betaInFMA,
        "MappingDim": str(solution.workgroupMappingDim),
        "MappingBand": solution.workgroupMappingValue,
        "RemapXcds": solution.workgroupRemapXCCValue if solution.workgroupRemapXCC else 1,
        "StreamK": solution.streamK if solution.is_stream_k else "DataParallel",
    }


def _input_constants(solution: Solution) -> dict[str, Constants]:
    inputs: dict[str, Constants] = {}
    lds_start = 0
    for name, window in tiling.windows(solution).items():
        side = name[-1]
        own = _data_constants if name in SIDES else _scale_constants
        inputs[name] = {
            "Tiles": tiling.wave_tiles(solution, side),
            "TileRows": solution.tile_rows(side),
            **own(solution, side),
            **_window_constants(window),
            **_lds_constants(window, lds_start, solution.instruction.size),
        }
        lds_start += window.buffers * window.buffer_bytes
    for side in SIDES:
        inputs.setdefault(f"Scales{side}", {"LoadPath": "Absent"})
    return inputs


def _data_constants(solution: Solution, side: str) -> Constants:
    return {
        "StepDepth": solution.tile[2],
        "RunLength": tiling.run_length(solution, side),
        "InterleavesRows": side == "A" and solution.type_A == "double",
    }


def _scale_constants(solution: Solution, side: str) -> Constants:
    targets = preswizzle_bit_targets(solution, side, solution.instruction.depth)
    return {
        "StepDepth": solution.tile[2] // SCALE_BLOCK,
        "SwizzleTileRows": tiling.swizzle_tile(solution, side)[0],
        "BitTargets": f"Vector<u32, 8>{{{', '.join(map(str, targets))}}}",
    }


def _window_constants(window: Window) -> Constants:
    return {
        "LoadPath": window.route,
        "GlobalLoads": window.uses_global_loads,
        "Bits": window.bits,
        "KMajor": window.is_k_major,
        "Rows": window.rows,
        "Depth": window.depth,
        "LineBytes": window.line_bytes,
        "StoredTileLines": window.stored_tile[0] if window.stored_tile else 1,
        "StoredTileLineBytes": window.stored_tile_line_bytes,
        "ChunkBytes": window.chunk_bytes,
        "CopiedBytes": window.copied_bytes,
    }


def _lds_constants(window: Window, start: int, mfma_size: int) -> Constants:
    pad_run, pad_bytes = window.padding
    # The swizzle moves a line past the bytes that the lanes read together from its neighbour.
    read_together = 1 if window.is_k_major else mfma_size * window.bits // 8
    shift = max(tiling.WIDEST_ACCESS, 1 << (read_together - 1).bit_length())
    swizzle_period = window.swizzle_run * max(window.bank_row // shift, 1)
    return {
        "LdsStart": start,
        "LdsBuffers": window.buffers,
        "LdsBufferBytes": window.buffer_bytes,
        "PadRun": pad_run,
        "PadBytes": pad_bytes,
        "SwizzleRun": window.swizzle_run,
        "SwizzleShift": shift,
        "LdsPeriod": math.lcm(swizzle_period or 1, pad_run or 1),
    }
