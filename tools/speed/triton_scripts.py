"""Triton's kernels here and in its own interpreter, and a whole script."""

import sys
from collections.abc import Iterator
from functools import partial

import engine
from tools.speed.measure import ROOT, empty_folder, in_new_process, warm_seconds
from tools.speed.table import Figure, Rival

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_SIZES = {"one workgroup": (1, 64), "256 workgroups": (256, 256)}


def against_the_interpreter() -> Iterator[Figure]:
    interpreted = in_new_process(partial(_launches_ms, ""), TRITON_INTERPRET="1", **_ONE_THREAD)
    for fidelity in ("functional", "full"):
        for size, ms in in_new_process(partial(_launches_ms, fidelity), **_ONE_THREAD).items():
            rival = Rival("TRITON_INTERPRET=1", interpreted[size])
            yield Figure(f"a launch of {size}, {fidelity}", ms, "ms", rival=rival)
    with empty_folder() as folder:
        script = str(ROOT / "examples" / "triton" / "softmax.py")
        seconds = warm_seconds(folder, "engine", "exec", sys.executable, script)
    yield Figure("the example script", seconds, "s")


def _launches_ms(fidelity: str) -> dict[str, float]:
    from tools.speed.triton_kernel import launch_seconds

    if fidelity:
        engine.use_for_triton("mi300x", fidelity)
    return {size: 1000 * launch_seconds(*shape) for size, shape in _SIZES.items()}
