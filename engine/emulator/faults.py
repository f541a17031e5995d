"""Turning what goes wrong in a launch into errors that explain themselves."""

import numpy as np

from engine.emulator.launch import DYNAMIC_STACK_BYTES, Launch
from engine.emulator.scheduler import GROUP, GROUP_BYTES
from engine.emulator.state import WAVE, Stop
from engine.errors import IllegalInstruction, KernelFault, MemoryFault, Trap
from engine.isa import disassemble
from engine.loader.names import demangle


def waves_of(launch: Launch, contexts: np.ndarray) -> np.ndarray:
    """A view of the WAVE records, by context and wave."""
    count, size = int(launch.state["waves"]), int(launch.state["wave_bytes"])
    strides = (contexts.strides[0], size)
    return np.ndarray((len(contexts), count), WAVE, contexts, GROUP_BYTES, strides)


def fault_of(launch: Launch) -> KernelFault:
    state = launch.state
    group, at = state["total"]["faulty_group"], state["total"]["faulty_wave"]
    context = (group - state["contexts"]) // state["group_bytes"]
    index = (at - group - GROUP_BYTES) // state["wave_bytes"]
    wave = waves_of(launch, launch.contexts())[context, index]
    lane, address = int(wave["fault_lane"]), int(wave["fault_address"])
    match Stop(wave["stop"]):
        case Stop.MEMORY_FAULT:
            problem = _bad_access(launch, address)
            return located(MemoryFault, problem, launch, context, index, lane, address)
        case Stop.SCRATCH_FAULT:
            problem = f"access beyond the {wave['scratch_bytes']} bytes of scratch of a lane"
            if launch.kernel.uses_dynamic_stack:
                problem += f" (calls may use {DYNAMIC_STACK_BYTES} bytes of stack)"
            return located(MemoryFault, problem, launch, context, index, lane, address)
        case Stop.NO_LDS:
            problem = (
                "access to LDS, of which the launch has none: give the size of the kernel's "
                "`extern __shared__` array, as lds_bytes or as the third value in <<<...>>>"
            )
            return located(MemoryFault, problem, launch, context, index)
        case Stop.TRAP:
            return located(Trap, "trap, as from assert or abort", launch, context, index)
        case Stop.BAD_JUMP:
            problem = "execution left the kernel's code"
        case _:
            problem = f"illegal instruction: {launch.program.explain(int(wave['pc']))}"
    return located(IllegalInstruction, problem, launch, context, index)


def _bad_access(launch: Launch, address: int) -> str:
    if freed := launch.memory.freed_at(address):
        start, size = freed
        place = f"offset {address - start} in a buffer of {size} bytes that was freed"
        return f"access to freed memory at {address:#x} ({place})"
    return f"out-of-bounds access to {address:#x}{_whereabouts(launch, address)}"


def _whereabouts(launch: Launch, address: int) -> str:
    nearest = launch.memory.nearest(address)
    if nearest is None or abs(address - nearest.address) > 2**36:
        return ", which is near no buffer"
    if nearest is launch.constants:
        return ", near the kernel's arguments"
    passed = ""
    if nearest in launch.buffers:
        passed = f", buffer {launch.buffers.index(nearest)} of those passed"
    return f" (offset {address - nearest.address} from a buffer of {nearest.size} bytes{passed})"


def located(
    kind: type[KernelFault],
    problem: str,
    launch: Launch,
    context: int,
    index: int,
    lane: int | None = None,
    address: int | None = None,
) -> KernelFault:
    contexts = launch.contexts()
    group_id = int(contexts[context, :GROUP_BYTES].view(GROUP)["id"][0])
    workgroup = launch.workgroup_of(group_id)
    instructions = launch.program.instructions
    pc = min(int(waves_of(launch, contexts)[context, index]["pc"]), len(instructions) - 1)
    listing = [
        f"{'>' if item is instructions[pc] else ' '} {item.offset:#06x}  {disassemble(item)}"
        for item in instructions[max(pc - 3, 0) : pc + 2]
    ]
    place = f"kernel {demangle(launch.kernel.name)}, workgroup {workgroup}, wave {index}"
    if lane is not None and lane >= 0:
        place += f", lane {lane}"
    else:
        lane = None
    line = launch.lines.at(instructions[pc].offset)
    message = "\n".join([problem, f"in {place}", *([f"at {line}"] if line else []), *listing])
    details = (lane, address, disassemble(instructions[pc]), line)
    return kind(message, launch.kernel.name, workgroup, *details)
