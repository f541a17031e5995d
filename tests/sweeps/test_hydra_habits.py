"""What people who know Hydra type."""

import pytest
import yaml

from orchestrator.commands.main import main


@pytest.fixture
def conf(tmp_path):
    files = {
        "gpu/lab.yaml": "base: mi300x\nclock_mhz: 1500",
        "grid/small.yaml": "num_blocks: [3]",
        "sweep/common.yaml": "gpu: mi300x\ntimeout_s: 9\ngrid: {benchmark: fp32_throughput}",
        "sweep/mine.yaml": "defaults: [common, _self_]\ngrid: {num_blocks: [2]}",
        "sweep/fp32.yaml": "defaults: [fp32]\ngrid: {num_blocks: [5]}",
        "primary.yaml": "defaults:\n- config\n- sweep: common\n- override /gpu: lab\n- grid: small",
        "linked.yaml": "defaults: [common]\n"
        "grid: {threads_per_block: 64, fmas_per_thread: '${grid.threads_per_block}'}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def configs(conf, capsys):
    def printed(words):
        assert main(["sweep", "--config-dir", str(conf), "--cfg", "job", *words.split()]) == 0
        return list(yaml.safe_load_all(capsys.readouterr().out))

    return printed


def test_defaults_name_the_users_own_files(configs):
    [mine] = configs("+sweep=mine")
    assert (mine["gpu"]["name"], mine["timeout_s"], mine["grid"]["num_blocks"]) == (
        "mi300x",
        9,
        [2],
    )
    [shadow] = configs("+sweep=fp32")
    assert (shadow["grid"]["num_blocks"], len(shadow["grid"]["fmas_per_thread"])) == ([5], 13)


def test_a_primary_config_picks_from_groups(configs):
    [config] = configs("--config-name primary")
    assert (config["gpu"]["clock_mhz"], config["grid"]["num_blocks"]) == (1500, [3])


def test_a_gpu_is_found_in_the_config_dir(configs):
    assert configs("+sweep=smoke gpu=lab --package gpu")[0]["clock_mhz"] == 1500


def test_interpolation_sees_the_command_line(configs, monkeypatch):
    assert configs("+sweep=linked grid.threads_per_block=256")[0]["grid"]["fmas_per_thread"] == [
        256
    ]
    monkeypatch.setenv("CHIP", "mi355x")
    [config] = configs(
        "+sweep=mine gpu=${oc.env:CHIP} gpu.xcds=2 "
        "name=on_${gpu.name} grid.num_blocks=[1,${gpu.xcds}]"
    )
    assert (config["name"], config["grid"]["num_blocks"]) == ("on_mi355x", [1, 2])


def test_multirun_makes_axes_where_it_can_and_sweeps_where_it_cannot(configs):
    [single] = configs("-m +sweep=mine grid.num_blocks=1,2 output_dir=out")
    assert (single["grid"]["num_blocks"], single["output_dir"]) == ([1, 2], "out")
    jobs = configs("--multirun +sweep=mine gpu=mi300a,lab fidelity=full,sampled output_dir=out")
    assert [(job["gpu"]["name"], job["fidelity"], job["output_dir"]) for job in jobs] == [
        ("mi300a", "full", "out/0"),
        ("mi300a", "sampled", "out/1"),
        ("lab", "full", "out/2"),
        ("lab", "sampled", "out/3"),
    ]


def test_defaults_that_go_round_are_refused(conf, capsys):
    (conf / "a.yaml").write_text("defaults: [b]")
    (conf / "b.yaml").write_text("defaults: [a]")
    assert main([f"+sweep={conf / 'a.yaml'}"]) == 2
    assert "among its own defaults" in capsys.readouterr().err
