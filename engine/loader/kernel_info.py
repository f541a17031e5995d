"""What is known of one kernel, from its descriptor and its metadata."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from engine.errors import CodeObjectError
from engine.loader.descriptor import USER_SGPR_WIDTHS, Descriptor

_MAX_WORKGROUP_SIZE = 1024
_MAX_KERNARG_BYTES = 1 << 20
_ADDRESSABLE_SGPRS = 102


@dataclass(frozen=True)
class Argument:
    offset: int
    size: int
    kind: str  # the metadata's value_kind
    name: str  # empty if the compiler kept none

    @property
    def hidden(self) -> bool:
        return self.kind.startswith("hidden_")


@dataclass(frozen=True)
class KernelInfo:
    name: str
    entry: int  # offset in the image
    descriptor: Descriptor
    arguments: tuple[Argument, ...] | None  # None for assembly that has no metadata block
    kernarg_bytes: int
    lds_bytes: int
    scratch_bytes: int  # per lane
    uses_dynamic_stack: bool
    vgprs: int  # as allocated, AGPRs included
    accum_offset: int
    sgprs: int
    wave_size: int
    max_workgroup_size: int
    required_workgroup_size: tuple[int, int, int] | None

    @cached_property
    def explicit_arguments(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments or () if not argument.hidden)

    @cached_property
    def hidden_kinds(self) -> frozenset[str]:
        return frozenset(argument.kind for argument in self.arguments or () if argument.hidden)

    @cached_property
    def explicit_bytes(self) -> int:
        return max((each.offset + each.size for each in self.explicit_arguments), default=0)


def describe_kernel(
    name: str, entry: int, descriptor: Descriptor, metadata: Mapping[str, Any]
) -> KernelInfo:
    """`metadata` is the kernel's entry in the note, or empty if it has none."""
    required_size = None
    if ".reqd_workgroup_size" in metadata:
        x, y, z = map(_count, metadata[".reqd_workgroup_size"])
        required_size = (x, y, z)
    arguments = tuple(map(_argument, metadata.get(".args", ())))
    # Hand-written metadata may list arguments beyond its own size, as some of aiter's does.
    ends = [argument.offset + argument.size for argument in arguments]
    kernarg_bytes = max([_count(metadata.get(".kernarg_segment_size", 0)), *ends])
    kernel = KernelInfo(
        name=name,
        entry=entry,
        descriptor=descriptor,
        arguments=arguments if metadata else None,
        kernarg_bytes=max(kernarg_bytes, descriptor.kernarg_bytes),
        lds_bytes=descriptor.lds_bytes,
        scratch_bytes=descriptor.scratch_bytes,
        uses_dynamic_stack=descriptor.uses_dynamic_stack
        or bool(metadata.get(".uses_dynamic_stack")),
        vgprs=descriptor.vgprs,
        accum_offset=descriptor.accum_offset,
        sgprs=_count(metadata.get(".sgpr_count", _ADDRESSABLE_SGPRS)),
        wave_size=descriptor.wave_size,
        max_workgroup_size=_count(metadata.get(".max_flat_workgroup_size", _MAX_WORKGROUP_SIZE)),
        required_workgroup_size=required_size,
    )
    if problem := _inconsistency(kernel):
        raise CodeObjectError(f"corrupt code object: kernel {name} {problem}")
    return kernel


def _argument(fields: Mapping[str, Any]) -> Argument:
    return Argument(
        offset=_count(fields[".offset"]),
        size=_count(fields[".size"]),
        kind=str(fields[".value_kind"]),
        name=str(fields.get(".name", "")),
    )


def _count(value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise CodeObjectError(f"corrupt code object: its metadata has {value!r} for a size")
    return value


def _inconsistency(kernel: KernelInfo) -> str | None:
    descriptor = kernel.descriptor
    if kernel.kernarg_bytes > _MAX_KERNARG_BYTES:
        return f"claims {kernel.kernarg_bytes} bytes of arguments"
    enabled_sgprs = sum(USER_SGPR_WIDTHS[name] for name in descriptor.user_sgprs)
    if enabled_sgprs + descriptor.preload_dwords > descriptor.user_sgpr_count:
        return f"enables more than the {descriptor.user_sgpr_count} user SGPRs that it counts"
    if kernel.accum_offset > kernel.vgprs:
        return f"starts its AGPRs at {kernel.accum_offset}, beyond its {kernel.vgprs} registers"
    return None
