"""Preparing a launch: checking its sizes, and the state in which its waves start."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from engine.emulator.arguments import (
    DISPATCH_PACKET,
    Dimensions,
    dispatch_packet,
    explicit_arguments,
    fill_hidden_arguments,
    raw_arguments,
)
from engine.emulator.memory import Allocation, DeviceMemory
from engine.emulator.occupancy import Occupancy, occupancy
from engine.emulator.program import Program
from engine.emulator.scheduler import GROUP_BYTES, LAUNCH
from engine.emulator.state import ARENA_BASE, EXEC, VGPR_BYTES, WAVE
from engine.errors import LaunchError
from engine.gpu import GpuConfig
from engine.loader import KernelInfo
from engine.loader.descriptor import USER_SGPR_WIDTHS
from engine.loader.source_lines import SourceLines
from engine.support.host_memory import Workspace, address_of
from engine.support.integers import round_up
from engine.support.thread_count import MOST_THREADS as MOST_HOST_THREADS

MOST_THREADS = 1024  # of a workgroup
DYNAMIC_STACK_BYTES = 16 * 1024  # per lane, for recursion and indirect calls
_QUEUE_BYTES = 256
# CDNA: the dispatch packet's address in two, the workgroup's x, y and z, and the wave's number.
# gfx1251 has the workgroup's y and z in ttmp7, the wave's number in ttmp8, and x in ttmp9.
_TTMP6, _TTMP7, _TTMP8, _TTMP9, _TTMP10, _TTMP11 = range(114, 120)
_ARGUMENT_BYTES = 4096  # at least, for assembly that declares no size
_TEMPLATE = np.dtype([("wave", WAVE), ("v0", np.uint32, 64)])
_contexts = Workspace()  # registers and LDS of resident workgroups


class Launch:
    """A kernel with a workgroup shape, ready to run any grid and arguments."""

    def __init__(
        self,
        gpu: GpuConfig,
        memory: DeviceMemory,
        kernel: KernelInfo,
        program: Program,
        block: Dimensions,
        dynamic_lds: int,
    ) -> None:
        self.kernel, self.program, self.memory = kernel, program, memory
        self.block, self.dynamic_lds = block, dynamic_lds
        self.grid: Dimensions = (1, 1, 1)
        self._shape: object = None  # the grid and the host's hidden arguments, as last bound
        offsets = (each.offset for each in kernel.arguments or () if each.hidden)
        self._hidden, self._hidden_start = bytearray(), min(offsets, default=kernel.kernarg_bytes)
        self.buffers: list[Allocation] = []
        self.lines = SourceLines(())
        self.threads: int | None = None  # of the host, if not the default
        # Called between slices. Says whether it has answered a wave that waited for the host.
        self.attend: Callable[[Launch], bool] = lambda launch: False
        self.may_call_host = "hidden_hostcall_buffer" in kernel.hidden_kinds
        self.lds_bytes = kernel.lds_bytes + dynamic_lds
        self._allocated_lds_bytes = round_up(self.lds_bytes, gpu.lds_granule_bytes)
        self._ids_in_trap_registers = gpu.arch == "gfx1251"
        self._may_clear_less = math.prod(block) % kernel.wave_size == 0
        self._check_block(gpu)
        self.occupancy = occupancy(gpu, kernel, math.prod(block), self.lds_bytes)
        if not self.occupancy.groups_per_cu:
            raise LaunchError(
                f"{kernel.name}: a workgroup of {math.prod(block)} threads does not fit a compute "
                f"unit of {gpu.name}, for lack of {self.occupancy.limiter}"
            )
        self.capacity = self.occupancy.groups_per_cu * gpu.compute_units
        stack_bytes = DYNAMIC_STACK_BYTES if kernel.uses_dynamic_stack else 0
        self._scratch_bytes = round_up(kernel.scratch_bytes + stack_bytes, 4)
        self._scratch: Allocation | None = None

        # Arguments, then the dispatch packet, then an empty queue.
        self._packet_offset = round_up(max(kernel.kernarg_bytes, _ARGUMENT_BYTES), 128)
        self.constants = memory.allocate(self._packet_offset + DISPATCH_PACKET.size + _QUEUE_BYTES)
        self._constant_bytes = self.constants.bytes
        self._templates = self._wave_templates()
        self._fresh = self._fresh_state(gpu.xcds)
        self._group_bytes = int(self._fresh[0]["group_bytes"])
        self._state = self._fresh.copy()
        self.state, self._state_bytes = self._state[0], self._state.view(np.uint8).data
        self._total = self.state["total"]
        self._fresh["address"] = self.address = address_of(self._state)

    def bind(
        self, grid: Dimensions, values: Sequence[Any] | bytes, hidden: Mapping[str, int]
    ) -> None:
        """Set the grid and the arguments: a raw block, or values with allocations for buffers."""
        kernel = self.kernel
        if (grid, hidden) != self._shape:
            self._set_shape(grid, hidden)
        if isinstance(values, bytes):
            segment = raw_arguments(kernel, values)
            fill_hidden_arguments(segment, kernel, grid, self.block, self.dynamic_lds, hidden)
        else:
            segment = explicit_arguments(kernel, values)
            segment[self._hidden_start : len(self._hidden)] = self._hidden[self._hidden_start :]
        if len(segment) > self._packet_offset:
            raise LaunchError(f"{kernel.name}: arguments pass {self._packet_offset} bytes")
        self._constant_bytes.data[: len(segment)] = segment
        self._preload_arguments()
        self.buffers = self._pointed_at(segment)
        self._allocate_scratch()
        if self._may_clear_less and (unset := self.program.tier.unset_vgprs):
            first, end, fresh = max(unset[0], 1), min(unset[1], kernel.vgprs), self._fresh[0]
            fresh["cleared_offset"] = WAVE.itemsize + first * VGPR_BYTES
            fresh["cleared_bytes"], self._may_clear_less = max(end - first, 0) * VGPR_BYTES, False

    def _set_shape(self, grid: Dimensions, hidden: Mapping[str, int]) -> None:
        kernel, block = self.kernel, self.block
        if any(groups * size >= 2**32 for groups, size in zip(grid, block, strict=True)):
            raise LaunchError(
                f"{kernel.name}: grid {grid} of blocks {block} has 2^32 threads or more on an axis"
            )
        if math.prod(grid) >= 2**40:
            raise LaunchError(f"{kernel.name}: grid {grid} has 2^40 workgroups or more")
        if self._ids_in_trap_registers and max(grid[1:]) > 2**16:
            raise LaunchError(f"{kernel.name}: grid {grid} has over 65536 workgroups along y or z")
        self._hidden = bytearray(kernel.kernarg_bytes)
        fill_hidden_arguments(self._hidden, kernel, grid, block, self.dynamic_lds, hidden)
        packet = dispatch_packet(
            grid, block, self._scratch_bytes, self.lds_bytes, self.constants.address
        )
        self._constant_bytes.data[self._packet_offset : self._packet_offset + len(packet)] = packet
        self.grid, self._shape, fresh = grid, (grid, dict(hidden)), self._fresh[0]
        fresh["groups"], fresh["grid_x"], fresh["grid_y"] = math.prod(grid), grid[0], grid[1]

    def unbind(self) -> None:
        """Let go of the device memory that the launch used."""
        self.buffers, self._scratch = [], None

    def restart(self) -> None:
        """Forget any progress, so that workgroups can run again."""
        self._state_bytes[:] = self._fresh.tobytes()
        self.state["contexts"] = _contexts.at_least(self.most_contexts * self._group_bytes).address

    @contextmanager
    def altered(self, records: np.ndarray, **wave_fields: int) -> Iterator[None]:
        """Within the block, a restart runs other records, on waves that start with these values."""
        waves = self._templates["wave"]
        usual = waves.copy()
        for name, value in wave_fields.items():
            waves[name] = value
        self._fresh["records"] = address_of(records)
        try:
            yield
        finally:
            waves[:] = usual
            self._fresh["records"] = address_of(self.program.records)
            self.restart()

    @contextmanager
    def with_occupancy(self, other: Occupancy) -> Iterator[None]:
        """Within the block, CUs hold that many workgroups, whatever these need."""
        usual = dict(vars(self))
        self.capacity = self.capacity // self.occupancy.groups_per_cu * other.groups_per_cu
        self.occupancy, self._fresh = other, self._fresh.copy()
        self._fresh["capacity"] = self.capacity
        try:
            self._allocate_scratch()
            yield
        finally:
            vars(self).update(usual)
            self.restart()

    @property
    def groups(self) -> int:
        return math.prod(self.grid)

    @property
    def most_contexts(self) -> int:
        """Each host thread keeps one for the next workgroup."""
        return self.capacity + MOST_HOST_THREADS

    @property
    def instructions(self) -> int:
        return int(self._total["instructions"])

    @property
    def finished_share(self) -> float:
        return int(self._total["finished"]) / self.groups

    def workgroup_of(self, group_id: int) -> Dimensions:
        z, y, x = map(int, np.unravel_index(group_id, self.grid[::-1]))
        return x, y, z

    def contexts(self) -> np.ndarray:
        """The bytes of each workgroup context that has been used."""
        count, size = int(self.state["contexts_used"]), int(self.state["group_bytes"])
        return _contexts.memory.bytes[: count * size].reshape(count, size)

    def _allocate_scratch(self) -> None:
        if self._scratch_bytes:
            places = min(round_up(self.groups, int(self._fresh[0]["xcds"])), self.most_contexts)
            resident_waves = places * self.occupancy.waves_per_group
            size = resident_waves * int(self._fresh[0]["scratch_wave_bytes"])
            self._scratch = self.memory.allocate(size, is_temporary=True)
            self._fresh["scratch"] = self._scratch.offset

    def _pointed_at(self, segment: bytearray) -> list[Allocation]:
        """Pointers may also hide in structs and raw blocks."""
        words = memoryview(segment)[: len(segment) // 8 * 8].cast("Q")
        return [
            found for word in words if word > ARENA_BASE and (found := self.memory.holder(word))
        ]

    def _check_block(self, gpu: GpuConfig) -> None:
        kernel, threads = self.kernel, math.prod(self.block)
        if kernel.required_workgroup_size not in (None, self.block):
            problem = f"needs block {kernel.required_workgroup_size}, not {self.block}"
        elif threads > (most := min(kernel.max_workgroup_size, MOST_THREADS)):
            problem = f"allows {most} threads per workgroup, but block {self.block} has {threads}"
        elif self.lds_bytes > gpu.lds_bytes:
            problem = f"needs {self.lds_bytes} bytes of LDS, but {gpu.name} has {gpu.lds_bytes}"
        else:
            return
        raise LaunchError(f"{kernel.name} {problem}")

    def _wave_templates(self) -> np.ndarray:
        kernel, descriptor = self.kernel, self.kernel.descriptor
        count = self.occupancy.waves_per_group
        templates = np.zeros(count, _TEMPLATE)
        waves = templates["wave"]
        waves["pc"] = self.program.start
        waves["count_bias"] = -waves["pc"]
        waves["arena"], waves["extents"] = self.memory.arena.address, self.memory.extents.address
        waves["lds_bytes"], waves["asked_lds_bytes"] = self._allocated_lds_bytes, self.lds_bytes
        waves["scratch_bytes"] = self._scratch_bytes
        waves["mode"] = (
            descriptor.float_mode
            | descriptor.dx10_clamp << 8
            | descriptor.ieee_mode << 9
            | descriptor.fp16_overflow << 23
        )
        user_sgprs = self._user_sgprs()
        waves["sgpr"][:, : len(user_sgprs)] = user_sgprs
        if self._ids_in_trap_registers:
            waves["sgpr"][:, _TTMP8] = np.arange(count) << 25
        else:
            packet = self.constants.address + self._packet_offset
            waves["sgpr"][:, _TTMP7], waves["sgpr"][:, _TTMP6] = divmod(packet, 1 << 32)
            waves["sgpr"][:, _TTMP11] = np.arange(count)
        if descriptor.workgroup_info and not self._ids_in_trap_registers:
            register = descriptor.user_sgpr_count + sum(descriptor.workgroup_ids)
            waves["sgpr"][:, register] = count | np.arange(count) << 6
            waves["sgpr"][0, register] |= 1 << 31

        item = np.arange(count * kernel.wave_size).reshape(count, -1)
        exists = item < math.prod(self.block)
        width, height, _ = self.block
        ids = (item % width, item // width % height, item // (width * height))
        packed = sum(ids[axis] << 10 * axis for axis in range(descriptor.workitem_dimensions))
        templates["v0"][:, : kernel.wave_size] = packed * exists
        lanes = np.packbits(exists, axis=1, bitorder="little").view(np.uint32)
        waves["sgpr"][:, EXEC : EXEC + lanes.shape[1]] = lanes
        return templates

    def _user_sgprs(self) -> list[int]:
        packet = self.constants.address + self._packet_offset
        values = {
            "dispatch_ptr": packet,
            "queue_ptr": packet + DISPATCH_PACKET.size,
            "kernarg_segment_ptr": self.constants.address,
            "private_segment_size": self._scratch_bytes,
        }
        return [
            values.get(name, 0) >> 32 * dword & 0xFFFF_FFFF
            for name in self.kernel.descriptor.user_sgprs
            for dword in range(USER_SGPR_WIDTHS[name])
        ]

    def _preload_arguments(self) -> None:
        descriptor = self.kernel.descriptor
        if count := descriptor.preload_dwords:
            first = len(self._user_sgprs())
            dwords = self._constant_bytes.view(np.uint32)[descriptor.preload_offset_dwords :]
            self._templates["wave"]["sgpr"][:, first : first + count] = dwords[:count]

    def _fresh_state(self, xcds: int) -> np.ndarray:
        kernel, waves = self.kernel, self.occupancy.waves_per_group
        states = np.zeros(1, LAUNCH)
        state = states[0]
        state["records"] = address_of(self.program.records)
        state["record_bytes"] = self.program.records.itemsize
        enabled = np.array(kernel.descriptor.workgroup_ids)
        registers = kernel.descriptor.user_sgpr_count + np.cumsum(enabled) - 1
        state["id_register"] = *np.where(enabled, registers, -1), _TTMP8, _TTMP9, _TTMP10
        if self._ids_in_trap_registers:
            state["id_register"] = _TTMP9, _TTMP7, _TTMP7, -1, -1, -1
            state["id_shift"][2] = 16
        state["waves"], state["xcds"] = waves, xcds
        state["wave_bytes"] = wave_bytes = WAVE.itemsize + kernel.vgprs * VGPR_BYTES
        state["templates"] = address_of(self._templates)
        state["template_bytes"] = state["cleared_offset"] = _TEMPLATE.itemsize
        state["cleared_bytes"] = wave_bytes - _TEMPLATE.itemsize
        lds_bytes = round_up(self._allocated_lds_bytes + 16, 64)
        state["group_bytes"] = GROUP_BYTES + waves * wave_bytes + lds_bytes
        state["scratch_wave_bytes"] = self._scratch_bytes * 64
        state["capacity"] = self.capacity
        return states


def dimensions(name: str, sizes: int | Sequence[int]) -> Dimensions:
    """A grid or block as (x, y, z)."""
    if type(sizes) is int and sizes > 0:
        return sizes, 1, 1
    try:
        listed = [operator.index(size) for size in (sizes if np.iterable(sizes) else [sizes])]  # type: ignore
    except TypeError:
        listed = []
    if not 1 <= len(listed) <= 3 or min(listed) < 1:
        raise LaunchError(f"{name} must be one to three positive whole numbers, not {sizes!r}")
    x, y, z, *_ = *listed, 1, 1
    return x, y, z
