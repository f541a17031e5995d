"""The fields of rocRoller's kernel names, and whether they suit a request.

A name is matched as a whole and compared field by field. A search for "16x16x128" inside it
would also find 216x16x128, and would not notice an SK or a PSTA that the caller never asked for.
"""

import re
from dataclasses import dataclass

from experiments.gemm.library.request import Request
from experiments.gemm.problem.options import extents

_CUSTOM_PREFIX = "RR_GEMM_"
_CLIENT_PREFIX = "RRGEMM_"

_CUSTOM_NAME = re.compile(
    r"""RR_GEMM_(?P<transposes>[NT]{2})_(?P<types>[^_]+(?:_[^_]+){4})
        (?:_SA_BE8M0_(?P<block_a>\d+))? (?P<order_a>(?:_PSTA_[\dx]+)?(?:_PTA_[\dx]+)?)
        (?:_SB_BE8M0_(?P<block_b>\d+))? (?P<order_b>(?:_PSTB_[\dx]+)?(?:_PTB_[\dx]+)?)
        (?P<stream_k>_SK)? _WGT_(?P<tile>\d+x\d+x\d+) _UR_\d+ (?P<mapped>_WGM_?)?""",
    re.VERBOSE,
)
_CLIENT_NAME = re.compile(
    r"""RRGEMM_(?P<transposes>[NT]{2})
        _(?:mx)?(?P<a>[^_]+)(?:_stE8M0_bs(?P<block_a>\d+))?
        _(?:mx)?(?P<b>[^_]+)(?:_stE8M0_bs(?P<block_b>\d+))?
        _(?P<outputs>[^_]+_[^_]+_[^_]+)
        (?P<order>(?:_PreSW[^_]+)?(?:_PTA[\dx]+)?(?:_PTB[\dx]+)?)
        _WGTS(?P<tile>\d+x\d+x\d+) _WGS\d+x\d+ (?P<mapped>_WGM\d)? _(?P<rest>\w+)""",
    re.VERBOSE,
)
_CLIENT_STREAM_K = ("SK", "SK2T", "SK2TDPFirst")


@dataclass(frozen=True)
class Variant:
    """How a kernel divides its work."""

    tile: tuple[int, ...]
    stream_k: bool
    mapped: bool | None
    """None for a kernel that takes its workgroup mapping as an argument."""

    def objection(self, request: Request, plain_by_default: bool = False) -> str | None:
        stream_k, mapped = request.stream_k, request.mapped
        if plain_by_default:
            stream_k, mapped = bool(stream_k), bool(mapped)
        if request.tile and request.tile != self.tile:
            return f"its tile is {_spell(self.tile)}, not {_spell(request.tile)}"
        if stream_k is not None and stream_k != self.stream_k:
            return "it is not a StreamK kernel" if stream_k else "StreamK was not asked for"
        # StreamK orders the tiles itself, so it serves mapped and unmapped requests alike.
        if not self.stream_k and None not in (mapped, self.mapped) and mapped != self.mapped:
            return "it does not map workgroups" if mapped else "a mapping was not asked for"
        return None


@dataclass(frozen=True)
class KernelName:
    transposes: str
    types: tuple[str, ...]
    """Of A, B, C, D and the sums, as the client's options spell them."""
    scale_blocks: tuple[int, int]
    is_reordered: bool
    """Whether it expects pre-swizzled or pre-tiled buffers."""
    variant: Variant
    is_custom: bool
    """Whether it has hipBLASLt's RR_GEMM_ form, as against the client's RRGEMM_."""

    def objection(self, request: Request) -> str | None:
        """Why a kernel of this name does not suit the request, or None if it does."""
        return self.type_objection(request) or self.variant.objection(request, self.is_custom)

    def type_objection(self, request: Request) -> str | None:
        problem = request.problem
        transposes = problem.trans_A + problem.trans_B
        if self.transposes != transposes:
            return f"its name has transposes {self.transposes}, not {transposes}"
        types = (problem.type_A, problem.type_B, problem.type_C, problem.type_D, problem.type_acc)
        if self.types != types:
            return f"its name has types {' '.join(self.types)}, not {' '.join(types)}"
        blocks = (request.scale_block("A"), request.scale_block("B"))
        if self.scale_blocks != blocks:
            return f"its name has scale blocks {self.scale_blocks} for A and B, not {blocks}"
        if self.is_reordered and (self.is_custom or not request.is_reordered):
            return "its name asks for pre-swizzled or pre-tiled buffers"
        if self.is_custom and self.variant.stream_k and self.variant.mapped:
            return "its name has both SK and WGM, which no request matches"
        return None


def parse_kernel_name(name: str) -> KernelName | None:
    """None for a name that is not rocRoller's. Raises ValueError for one that is malformed."""
    if not name.startswith((_CUSTOM_PREFIX, _CLIENT_PREFIX)):
        return None
    if match := _CUSTOM_NAME.fullmatch(name):
        types = match["types"].lower().replace("bfloat16", "bf16").split("_")
        order = match["order_a"] + match["order_b"]
        stream_k = bool(match["stream_k"])
    elif match := _CLIENT_NAME.fullmatch(name):
        types = [match["a"], match["b"], *match["outputs"].split("_")]
        order = match["order"]
        stream_k = match["rest"].split("_")[-1] in _CLIENT_STREAM_K
    else:
        raise ValueError(f"the kernel name {name} cannot be parsed")
    return KernelName(
        transposes=match["transposes"],
        types=tuple(types),
        scale_blocks=(int(match["block_a"] or 0), int(match["block_b"] or 0)),
        is_reordered=bool(order),
        variant=Variant(extents(match["tile"]), stream_k, bool(match["mapped"])),
        is_custom=name.startswith(_CUSTOM_PREFIX),
    )


def _spell(tile: tuple[int, ...]) -> str:
    return "x".join(map(str, tile))
