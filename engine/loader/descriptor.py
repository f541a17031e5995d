"""The 64-byte kernel descriptor, which tells the dispatcher how to start a wave."""

import struct
from dataclasses import dataclass

_LAYOUT = struct.Struct("<III4xq20xIIIHH4x")
DESCRIPTOR_BYTES = _LAYOUT.size

# In the order of their enable bits, which is also the order in which they fill s0 onwards.
USER_SGPR_WIDTHS = {
    "private_segment_buffer": 4,
    "dispatch_ptr": 2,
    "queue_ptr": 2,
    "kernarg_segment_ptr": 2,
    "dispatch_id": 2,
    "flat_scratch_init": 2,
    "private_segment_size": 1,
}


@dataclass(frozen=True)
class Descriptor:
    lds_bytes: int
    scratch_bytes: int  # per lane
    kernarg_bytes: int
    entry_offset: int  # from the descriptor itself
    vgprs: int  # as allocated, AGPRs included
    accum_offset: int
    wave_size: int
    float_mode: int  # rounding in bits 3:0 and denormals in 7:4, as in the MODE register
    dx10_clamp: bool
    ieee_mode: bool
    fp16_overflow: bool
    uses_dynamic_stack: bool
    user_sgprs: tuple[str, ...]  # the enabled keys of USER_SGPR_WIDTHS
    user_sgpr_count: int  # preloaded arguments included
    preload_dwords: int
    preload_offset_dwords: int
    workgroup_ids: tuple[bool, bool, bool]
    workgroup_info: bool
    workitem_dimensions: int


def parse_descriptor(data: bytes, arch: str) -> Descriptor:
    lds, scratch, kernarg, entry, rsrc3, rsrc1, rsrc2, enables, preload = _LAYOUT.unpack(data)
    is_gfx125x = arch.startswith("gfx125")
    vgprs = (_bits(rsrc1, 0, 6) + 1) * (16 if is_gfx125x else 8)
    return Descriptor(
        lds_bytes=lds,
        scratch_bytes=scratch,
        kernarg_bytes=kernarg,
        entry_offset=entry,
        vgprs=vgprs,
        accum_offset=vgprs if is_gfx125x else (_bits(rsrc3, 0, 6) + 1) * 4,
        wave_size=32 if _flag(enables, 10) else 64,
        float_mode=_bits(rsrc1, 12, 8),
        dx10_clamp=is_gfx125x or _flag(rsrc1, 21),
        ieee_mode=is_gfx125x or _flag(rsrc1, 23),
        fp16_overflow=_flag(rsrc1, 26),
        uses_dynamic_stack=_flag(enables, 11),
        user_sgprs=tuple(name for bit, name in enumerate(USER_SGPR_WIDTHS) if _flag(enables, bit)),
        user_sgpr_count=_bits(rsrc2, 1, 6 if is_gfx125x else 5),
        preload_dwords=_bits(preload, 0, 7),
        preload_offset_dwords=_bits(preload, 7, 9),
        workgroup_ids=(_flag(rsrc2, 7), _flag(rsrc2, 8), _flag(rsrc2, 9)),
        workgroup_info=_flag(rsrc2, 10),
        workitem_dimensions=min(_bits(rsrc2, 11, 2) + 1, 3),
    )


def _bits(word: int, low: int, count: int) -> int:
    return (word >> low) & ((1 << count) - 1)


def _flag(word: int, bit: int) -> bool:
    return bool(_bits(word, bit, 1))
