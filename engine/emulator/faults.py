"""Driving a launch in slices, and turning what goes wrong into errors that explain themselves."""

from collections.abc import Callable

import numpy as np

from engine.emulator.launch import DYNAMIC_STACK_BYTES, Launch
from engine.emulator.scheduler import GROUP, GROUP_BYTES, Progress
from engine.emulator.state import WAVE, Stop
from engine.errors import Deadlock, IllegalInstruction, KernelFault, MemoryFault, Trap
from engine.isa import disassemble
from engine.loader.names import demangle
from engine.support.crew import crew
from engine.support.host_memory import address_of
from engine.support.thread_count import default_threads

# Python gets control back this often, in instructions, so that Ctrl-C works.
SLICE_INSTRUCTIONS = 2_000_000
_FIRST_SLICE = 125_000
_HOSTCALL_SLICES = (128, 4096)  # a wave that has called the host spins for the rest of its slice
_MOST_REMEMBERED_STATES = 64
_MOST_FORESEEN = 4  # times the work so far, since a sample leaves most workgroups out
_UNNOTICED_INSTRUCTIONS = 2000  # a slice so short would gain nothing from the second tier


def drive(
    launch: Launch, advance: Callable[[int], int], most_threads: int = 1, is_large: bool = False
) -> None:
    """Call `advance(instructions)`, which returns a Progress, until it has finished.

    Unless the launch `is_large`, it has to last a while before other threads are worth starting.
    """
    longest = _HOSTCALL_SLICES[1] if launch.may_call_host else SLICE_INSTRUCTIONS
    budget = _HOSTCALL_SLICES[0] if launch.may_call_host else _FIRST_SLICE
    watch, unwatched = None, 0
    while True:
        crew.muster(min(launch.threads or default_threads(), most_threads) if is_large else 1)
        if (progress := _warming(launch, advance, budget)) != Progress.PAUSED:
            break
        is_large |= unwatched + budget >= _FIRST_SLICE
        unwatched += budget
        budget = min(2 * budget, longest)
        if launch.attend(launch):
            watch, unwatched, budget = None, 0, _HOSTCALL_SLICES[0]
        elif unwatched >= SLICE_INSTRUCTIONS:
            watch, unwatched = watch or _DeadlockWatch(launch), 0
            watch.check()
    if progress == Progress.FAULTED:
        raise _fault(launch)


def _warming(launch: Launch, advance: Callable[[int], int], budget: int) -> int:
    """Advance, and tell the second tier of the work."""
    program, before = launch.program, launch.instructions
    progress, done = advance(budget), launch.instructions
    is_noticed = done - before > _UNNOTICED_INSTRUCTIONS
    if is_noticed and launch.state["records"] == address_of(program.records):
        started = max(int(launch.state["total"]["started"]), 1)
        to_come = min(launch.groups / started - 1, _MOST_FORESEEN)
        program.tier.warm(done - before, int(done * to_come))
    return progress


def _waves(launch: Launch, contexts: np.ndarray) -> np.ndarray:
    """A view of the WAVE records, by context and wave."""
    count, size = int(launch.state["waves"]), int(launch.state["wave_bytes"])
    strides = (contexts.strides[0], size)
    return np.ndarray((len(contexts), count), WAVE, contexts, GROUP_BYTES, strides)


def _fault(launch: Launch) -> KernelFault:
    state = launch.state
    group, at = state["total"]["faulty_group"], state["total"]["faulty_wave"]
    context = (group - state["contexts"]) // state["group_bytes"]
    index = (at - group - GROUP_BYTES) // state["wave_bytes"]
    wave = _waves(launch, launch.contexts())[context, index]
    lane, address = int(wave["fault_lane"]), int(wave["fault_address"])
    match Stop(wave["stop"]):
        case Stop.MEMORY_FAULT:
            problem = _bad_access(launch, address)
            return _located(MemoryFault, problem, launch, context, index, lane, address)
        case Stop.SCRATCH_FAULT:
            problem = f"access beyond the {wave['scratch_bytes']} bytes of scratch of a lane"
            if launch.kernel.uses_dynamic_stack:
                problem += f" (calls may use {DYNAMIC_STACK_BYTES} bytes of stack)"
            return _located(MemoryFault, problem, launch, context, index, lane, address)
        case Stop.NO_LDS:
            problem = (
                "access to LDS, of which the launch has none: give the size of the kernel's "
                "`extern __shared__` array, as lds_bytes or as the third value in <<<...>>>"
            )
            return _located(MemoryFault, problem, launch, context, index)
        case Stop.TRAP:
            return _located(Trap, "trap, as from assert or abort", launch, context, index)
        case Stop.BAD_JUMP:
            problem = "execution left the kernel's code"
        case _:
            problem = f"illegal instruction: {launch.program.explain(int(wave['pc']))}"
    return _located(IllegalInstruction, problem, launch, context, index)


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


def _located(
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
    pc = min(int(_waves(launch, contexts)[context, index]["pc"]), len(instructions) - 1)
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


class _DeadlockWatch:
    """Finds that every resident workgroup has come back to an earlier state while memory stood
    still. That proves that none will ever end; a loop that counts its trips escapes it."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._progress = (0, 0)
        self._seen: dict[int, dict[int, np.ndarray]] = {}

    def check(self) -> None:
        launch, state = self._launch, self._launch.state["total"]
        contexts = launch.contexts()
        waves = _waves(launch, contexts)
        progress = (int(state["started"]), int(state["finished"]))
        if progress != self._progress or waves["wrote_memory"].any():
            self._progress, self._seen = progress, {}
            waves["wrote_memory"] = 0
            return
        live = np.flatnonzero(contexts[:, :GROUP_BYTES].view(GROUP)["live"])
        # Looking at one workgroup first keeps this cheap for kernels that are merely long.
        if not len(live) or not self._repeats(live[0], contexts, waves):
            return
        repeating = [self._repeats(context, contexts, waves) for context in live[1:]]
        unstarted = launch.groups - progress[0]
        if all(repeating):
            problem = "deadlock: every resident wave waits for a change that none will make"
            if unstarted:
                problem += f" ({unstarted} workgroups cannot start until others end)"
            spinning = np.isin(waves[live[0]]["stop"], (Stop.YIELD, Stop.SYNC))
            raise _located(Deadlock, problem, launch, live[0], int(spinning.argmax()))

    def _repeats(self, context: int, contexts: np.ndarray, all_waves: np.ndarray) -> bool:
        waves, size = all_waves[context], int(self._launch.state["wave_bytes"])
        body = contexts[context, GROUP_BYTES:]
        registers = body[: len(waves) * size].reshape(len(waves), size)[:, WAVE.itemsize :]
        parts = [waves[field] for field in ("pc", "stop", "scc", "sgpr")]
        data = b"".join(part.tobytes() for part in (*parts, registers, body[len(waves) * size :]))
        fingerprint = hash(data)
        seen = self._seen.setdefault(context, {})
        if len(seen) > _MOST_REMEMBERED_STATES:
            seen.clear()
        counts = waves["count_bias"] + waves["pc"]
        earlier = seen.setdefault(fingerprint, counts)
        return bool(np.all((counts > earlier) | np.isin(waves["stop"], (Stop.BARRIER, Stop.END))))
