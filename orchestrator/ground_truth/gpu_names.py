"""Telling whether a name in a table of measurements is that of the simulated GPU."""

import re
from functools import lru_cache

import engine
from orchestrator.ground_truth.sheet import normalise_name

_DEVICE_NUMBER = re.compile(r"(gpu|card|cuda|device|hip)?_?\d{0,2}")


def model_of(gpu: engine.GpuConfig) -> str | None:
    """The shipped GPU that this one is, or under a name of its own is built like."""
    if gpu.name in engine.gpu_names():
        return gpu.name
    shipped = sorted(map(engine.load_gpu, engine.gpu_names()), key=lambda each: not each.calibrated)
    build = (gpu.arch, gpu.compute_units)
    return next((each.name for each in shipped if (each.arch, each.compute_units) == build), None)


@lru_cache(maxsize=1024)
def names_another_gpu(text: str, name: str, model: str | None, arch: str) -> bool:
    """`AMD Instinct MI300X VF` is the mi300x. A device's number names no GPU."""
    words = re.sub(r"(?<![a-z0-9])mi_?(\d+)_?([ax])(?![a-z])", r"mi\1\2", normalise_name(text))
    if _DEVICE_NUMBER.fullmatch(words):
        return False
    if normalise_name(text) == normalise_name(name):
        return False
    models = re.findall(r"(?<![a-z0-9])mi\d+[a-z]*", words)
    return models != [model] if models else arch not in words.split("_")
