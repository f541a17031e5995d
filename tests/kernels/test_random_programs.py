import pytest

import engine
from tools.random_programs import compare


@pytest.mark.parametrize(
    ("level", "seeds", "fidelity"),
    [
        ("-O0", range(4), "functional"),
        ("-O2", range(10, 20), "functional"),
        ("-O3", range(20, 26), "full"),
    ],
)
def test_random_programs_agree_with_the_host(level, seeds, fidelity):
    gpu = engine.Device("mi300a", fidelity)
    assert list(compare.disagreements(gpu, seeds, level)) == []


def test_the_comparison_notices_flushed_denormals():
    gpu = engine.Device("mi300a", "functional")
    assert any(compare.disagreements(gpu, range(10, 14), "-fgpu-flush-denormals-to-zero"))
