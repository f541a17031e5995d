"""Trying out the likeliest suspects, and ranking those whose removal gains time."""

from engine.gpu import GpuConfig
from engine.profile.results import Advice
from engine.runtime.profiler import compute_causes, memory_causes
from engine.runtime.profiler.costs import Costs
from engine.runtime.profiler.rehearsal import Rehearsal
from engine.runtime.profiler.suspects import Suspect
from engine.runtime.timed_executor import Timing

MOST_TRIALS, LEAST_GAIN = 6, 0.03
_LEAST_SHARE = 0.02
_GENERAL_WEIGHT, _GENERAL_LEAD = 0.5, 3


def _weight(suspect: Suspect) -> float:
    """Leaving out the arithmetic would speed up most kernels, so it says least."""
    return _GENERAL_WEIGHT ** (suspect.is_general + (suspect.cause == "arithmetic"))


def advise(costs: Costs, rehearsal: Rehearsal, usual: Timing, gpu: GpuConfig) -> list[Advice]:
    suspects = [
        *compute_causes.low_occupancy(costs, gpu),
        *compute_causes.partial_waves(costs, gpu),
    ]
    for finder in (*memory_causes.FINDERS, *compute_causes.FINDERS):
        suspects += finder(costs)
    suspects.sort(key=lambda each: -each.share * _weight(each))
    found: list[tuple[float, Advice]] = []
    specific: list[Advice] = []
    for suspect in sorted(suspects[:MOST_TRIALS], key=lambda each: each.is_general):
        place = suspect.place or costs.places.get(suspect.index)
        # A general remark is not worth making on a line of which much has been explained.
        known = (each.gain for each in specific if place and each.place == place)
        least = max(LEAST_GAIN, _GENERAL_LEAD * max(known, default=0) * suspect.is_general)
        if suspect.share < _LEAST_SHARE or least >= 1:
            continue
        if timing := rehearsal.try_out(suspect.change):
            gain = 1 - rehearsal.kernel_us(timing) / rehearsal.kernel_us(usual)
            doubt = ((usual.error or 0.0) + (timing.error or 0.0)) * (1 - gain)
            if gain >= max(least, doubt):
                offset = costs.instructions[suspect.index].offset
                advice = Advice(suspect.cause, place, offset, suspect.text, gain)
                found.append((gain * _weight(suspect), advice))
                specific += [advice] * (not suspect.is_general)
    return [advice for _, advice in sorted(found, key=lambda pair: -pair[0])]
