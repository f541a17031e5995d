import re

import pytest

import engine
from engine.gpu.files import GPU_FOLDER


def test_shipped_chips_have_their_published_sizes():
    counts = {name: engine.load_gpu(name).compute_units for name in engine.gpu_names()}
    del counts["gfx1251"]
    assert counts == {"mi300a": 228, "mi300x": 304, "mi325x": 304, "mi350x": 256, "mi355x": 256}


def test_a_file_without_a_base_takes_after_the_calibrated_gpu_of_its_architecture():
    with pytest.warns(engine.GpuFileWarning, match="values of mi355x"):
        engine.load_gpu({"name": "mine", "arch": "gfx950"})


@pytest.mark.parametrize("name", ["mi300a", "mi300x", "mi325x", "mi350x", "mi355x"])
def test_every_figure_names_its_source(name):
    lines = (GPU_FOLDER / f"{name}.yaml").read_text().splitlines()
    figures = [line for line in lines if line.partition(":")[0] in engine.GPU_PARAMETERS]
    assert figures
    assert [line for line in figures if not re.search(r"# \w", line)] == []


def test_a_file_takes_the_rest_from_its_base(tmp_path):
    path = tmp_path / "slow.yaml"
    path.write_text("base: MI300A\nclock_mhz: 1700\n")
    assert engine.load_gpu(path) == engine.load_gpu("mi300a").replace(name="slow", clock_mhz=1700)


def test_a_file_may_write_numbers_as_a_sweep_does(tmp_path):
    path = tmp_path / "big.yaml"
    path.write_text("base: mi300x\nl2_bytes: 8MiB\nclock_mhz: 2e3\n")
    gpu = engine.load_gpu(path)
    assert (gpu.l2_bytes, gpu.clock_mhz) == (8 * 2**20, 2000)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"clock_mz": 1}, "did you mean 'clock_mhz'"),
        ({"clock_mhz": -1}, "from 100 to 10000 MHz"),
        ({"clock_mhz": float("nan")}, "from 100"),
        ({"xcds": 2.5}, "whole number"),
        ({"xcds": "many"}, "must be a number"),
        ({"l2_bytes": 5000}, "multiple of 2048"),
        ({"arch": "gfx924"}, "did you mean 'gfx942'"),
    ],
)
def test_an_impossible_parameter_is_refused_by_name(changes, message):
    with pytest.raises(engine.ConfigError, match=message):
        engine.load_gpu("mi300x").replace(**changes)


def test_unknown_names_get_the_nearest():
    with pytest.raises(engine.ConfigError, match="did you mean 'mi355x'"):
        engine.Device("mi355")
    with pytest.raises(engine.ConfigError, match="did you mean 'sampled'"):
        engine.Device("mi300a", fidelity="sample")


def test_an_architecture_in_place_of_a_gpu_gets_its_gpus():
    with pytest.raises(engine.ConfigError, match="name mi300a or mi300x"):
        engine.load_gpu("gfx942")


def test_a_base_may_be_the_users_own_file(tmp_path):
    (tmp_path / "lab.yaml").write_text("base: mi300a\nclock_mhz: 1700\nl2_bytes: 0x800000")
    (tmp_path / "wide.yaml").write_text("base: lab.yaml\nxcds: 8")
    (tmp_path / "wider.yml").write_text("base: wide\ncus_per_xcd: 40")
    gpu = engine.load_gpu(tmp_path / "wider.yml")
    assert (gpu.name, gpu.clock_mhz, gpu.l2_bytes, gpu.compute_units) == ("wider", 1700, 2**23, 320)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("base: mine.yaml", "is its own base"),
        ("base: mi300x\nxcds: 2\nxcds: 4", "'xcds' is set twice"),
        ("xcds: 2", "`base: mi300x`"),
        ("bsae: mi300x", "unknown GPU parameter 'bsae'"),
        (f"base: mi300x\nxcds: {10**400}", "must be from 1 to 32"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(engine.ConfigError, match=message):
        engine.load_gpu(tmp_path / "mine.yaml")


def test_measurements_back_only_the_chip_that_was_calibrated():
    assert [engine.load_gpu(name).calibrated for name in ("mi300a", "mi300x")] == [True, True]
    assert engine.load_gpu({"base": "mi300x", "name": "same", "clock_mhz": "2100"}).calibrated
    assert not engine.load_gpu({"base": "mi300x", "l2_bytes": "8MiB"}).calibrated
    assert engine.load_gpu({"base": "mi300x", "launch_us": 3, "calibrated": True}).calibrated
