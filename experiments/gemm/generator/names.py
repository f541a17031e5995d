"""Kernel names, in the form that rocRoller's client gives them."""

import hashlib

from experiments.gemm.generator.solution import Solution
from experiments.gemm.problem.definition import SIDES
from experiments.gemm.problem.options import extents

_LONGEST_NAME = 196
_KEPT_OF_LONG_NAME = 187
_STREAM_K = {"Standard": "SK", "TwoTile": "SK2T", "TwoTileDPFirst": "SK2TDPFirst"}


def kernel_name(solution: Solution) -> str:
    """The kernel's symbol. As in rocRoller, some options (padding, for one) do not show in it."""
    name = "_".join(["RRGEMM", *_type_fields(solution), *_solution_fields(solution)])
    if len(name) <= _LONGEST_NAME:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()
    return f"{name[:_KEPT_OF_LONG_NAME]}_{digest}"[:_LONGEST_NAME]


def _type_fields(solution: Solution) -> list[str]:
    fields = [solution.trans_A + solution.trans_B]
    for side in SIDES:
        name = solution.element_type(side)
        fields.append(f"mx{name}_stE8M0_bs32" if solution.has_block_scales(side) else name)
    fields += [solution.type_C, solution.type_D, solution.type_acc]
    if solution.is_preswizzled:
        fields.append(f"PreSW{solution.scaleSkipPermlane}")
    if solution.pretile("A"):
        fields.append(f"PTA{solution.pretileA}")
    if solution.pretile("B"):
        fields.append(f"PTB{solution.pretileB}")
    return fields


def _solution_fields(solution: Solution) -> list[str]:
    fields = [f"WGTS{solution.wgts}", f"WGS{solution.wgs}"]
    if solution.workgroupMappingDim >= 0:
        fields.append(f"WGM{solution.workgroupMappingDim}")
    fields += [
        f"WGMXCC{solution.workgroupRemapXCC:d}",
        f"LA{solution.load_A}",
        f"LB{solution.load_B}",
        f"SD{solution.store}",
        f"LSA{solution.loadScale_A}",
        f"LSB{solution.loadScale_B}",
        f"SwizzleScale{solution.swizzleScale:d}{solution.prefetchScale:d}",
        "SwizzleTileSize{}x{}X{}x{}".format(*extents(solution.sts) or (0, 0, 0, 0)),
    ]
    if solution.prefetch:
        depths = f"{solution.prefetchInFlight}x{solution.prefetchLDSFactor}"
        fields.append(f"PF{depths}m{solution.prefetchMixMemOps:d}")
    fields += [f"MI{solution.mi}", solution.scheduler]
    if solution.is_stream_k:
        fields.append(_STREAM_K[solution.streamK])
    return fields
