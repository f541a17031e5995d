"""The aiter benchmark, on a folder of stand-ins that is laid out as aiter is."""

import re
import shutil
from pathlib import Path

import pytest

from engine import load_gpu
from engine.loader import compile_hip
from experiments import InvalidPoint, WrongResult, find_benchmark, run_point
from experiments.aiter_gemm.__main__ import main
from orchestrator.config.settings import load_settings
from orchestrator.ground_truth import load_ground_truth
from orchestrator.sweep.grid import plan

BENCHMARK, GPU = find_benchmark("aiter_gemm"), load_gpu("mi355x")
EIGHT_BIT_HEADER = "tile_m,tile_n,splitK,bpreshuffle,knl_name,co_name\n"
KERNEL_LISTS = {
    "bf16gemm": "knl_name,co_name,tileM,tileN,bPreshuffle,splitK,bias\n"
    "bf16gemm,bf16gemm_a.co,16,128,0,0,1\nidle,bf16gemm_idle.co,16,128,0,0,0\n",
    "f4gemm": "tile_M,tile_N,splitK,bpreshuffle,knl_name,co_name\n16,128,0,1,f4gemm,f4gemm_a.co",
    "fp8gemm_blockscale": EIGHT_BIT_HEADER + "16,128,1,1,fp8gemm,fp8gemm_a.co\n",
    "i8gemm": EIGHT_BIT_HEADER + "16,128,1,1,I8gemm,I8gemm_a.co\n",
}
HEADER = "cu_num,M,N,K,splitK,us,kernelName\n"
TABLES = {
    "bf16_tuned_gemm.csv": "gfx,cu_num,M,N,K,bias,outdtype,splitK,us,kernelName\n"
    "gfx950,256,3,128,64,True,torch.float32,1,12.5,bf16gemm\n"
    "gfx950,256,4,128,64,False,torch.bfloat16,1,-1,bf16gemm\n"
    "gfx950,256,5,128,64,False,torch.bfloat16,0,3.0,another_library\n"
    "gfx942,80,6,128,64,False,torch.bfloat16,1,9.0,bf16gemm\n",
    "model_configs/x_a4w4_tuned_gemm.csv": HEADER + "256,7.0,32,256,0,4,f4gemm",
    "model_configs/a8w8_tuned_gemm_x.csv": HEADER + "\n256,8,128,256,2,5,I8gemm",
    "bf16_untuned_gemm.csv": "M,N,K\n1,2,3\n",
}


@pytest.fixture(scope="module")
def aiter(tmp_path_factory):
    root = tmp_path_factory.mktemp("aiter")
    source = Path(__file__).with_name("aiter_stand_ins.hip").read_text()
    files = {root / "aiter" / "configs" / name: text.encode() for name, text in TABLES.items()}
    for arch in ("gfx942", "gfx950"):
        for family, text in KERNEL_LISTS.items():
            folder = root / "hsa" / arch / family
            files[folder / "kernels.csv"] = text.encode()
            names = [cell for cell in text.replace("\n", ",").split(",") if cell.endswith(".co")]
            files |= {folder / name: compile_hip(source, arch) for name in names}
    for file, data in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    return root


def point(aiter, kernel="bf16gemm_a", **changes):
    return dict(aiter=str(aiter), kernel=kernel, M=19, N=256, K=512) | changes


@pytest.mark.parametrize(
    ("gpu", "changes"),
    [
        ("mi355x", {}),
        ("mi300x", dict(bias=True, output="f32")),
        ("mi355x", dict(kernel="f4gemm_a", M=35, N=160)),
        ("mi355x", dict(kernel="fp8gemm_a", split_k=2)),
        ("mi300x", dict(kernel="fp8gemm_a")),
        ("mi300x", dict(kernel="I8gemm_a", split_k=4)),
    ],
)
def test_each_family_gets_its_arguments_and_layouts(aiter, gpu, changes):
    assert run_point(BENCHMARK, point(aiter, **changes), load_gpu(gpu), "functional").verified


def test_a_kernel_that_computes_nothing_is_caught(aiter):
    with pytest.raises(WrongResult, match="is nan"):
        run_point(BENCHMARK, point(aiter, "bf16gemm_idle"), GPU, "functional")


def test_the_copies_of_a_small_problem_stay_in_the_infinity_cache(aiter):
    outcome = run_point(BENCHMARK, point(aiter, M=1, K=64, launches=1), GPU, "full")
    assert outcome.counters["infinity_cache_hit_rate"] > 0.9


def test_the_time_is_the_mean_kernel_time_on_cold_buffers(aiter):
    gpu = GPU.replace(infinity_cache_bytes=2**21)
    one, three = (
        run_point(BENCHMARK, point(aiter, M=1, K=64, launches=count), gpu, "full")
        for count in (1, 3)
    )
    assert one.verified
    waves_us = one.counters["cycles"] / one.counters["clock_mhz"]
    assert one.sim_ms * 1000 == pytest.approx(waves_us + GPU.profiled_launch_us, rel=0.01)
    assert three.sim_ms == pytest.approx(one.sim_ms, rel=0.1)
    assert three.counters["hbm_traffic_bytes"] > 3 * 2 * 256 * 64


def test_a_large_point_is_sampled_on_blank_inputs(aiter):
    outcome = run_point(BENCHMARK, point(aiter, "bf16gemm_idle", M=8192, N=4096), GPU)
    assert (outcome.fidelity, outcome.verified) == ("sampled", None)
    assert outcome.sim_ms > 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (dict(kernel="bf16gemm_b"), "did you mean 'bf16gemm_a'"),
        (dict(kernel="sgemm"), "must begin with one of bf16gemm_"),
        (dict(inputs="fp4"), "does not take fp4 inputs"),
        (dict(N=100), "N must be a multiple of 128"),
        (dict(K=100), "K must be a multiple of 64"),
        (dict(split_k=2), "cannot split K"),
        (dict(kernel="I8gemm_a", split_k=3), "K does not fill 3 parts"),
        (dict(kernel="I8gemm_a", bias=True), "only the bf16 kernels"),
        (dict(kernel="bf16gemm_idle", bias=True), "takes no bias"),
        (dict(code="0123"), "no longer the code object 0123"),
    ],
)
def test_an_impossible_point_is_refused_with_its_cause(aiter, changes, cause):
    with pytest.raises(InvalidPoint, match=cause):
        BENCHMARK.resolve(point(aiter, **changes), GPU)


def test_a_missing_aiter_is_explained(tmp_path):
    with pytest.raises(InvalidPoint, match="no checkout or installation of aiter"):
        BENCHMARK.resolve(point(tmp_path), GPU)
    with pytest.raises(InvalidPoint, match="give its folder"):
        run_point(BENCHMARK, {"aiter": ""}, GPU, "functional")


def test_an_installation_is_found_without_importing_it(aiter, tmp_path, monkeypatch):
    shutil.copytree(aiter / "hsa", tmp_path / "aiter_meta" / "hsa")
    (tmp_path / "aiter").mkdir()
    (tmp_path / "aiter" / "__init__.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    found = BENCHMARK.resolve({"kernel": "f4gemm_a"}, GPU)
    assert found["aiter"] == str(tmp_path / "aiter")
    assert found["code"] == BENCHMARK.resolve(point(aiter, "f4gemm_a"), GPU)["code"] != ""


def test_the_tables_become_ground_truth_that_a_sweep_selects_from(aiter, tmp_path):
    file = tmp_path / "times.csv"
    assert main([str(aiter), "-o", str(file)]) == 0
    rows = load_ground_truth(file, "mi355x").measurements
    names = ("kernel", "M", "split_k", "bias", "output")
    assert sorted((*map(row.given.get, names), row.real_ms) for row in rows) == [
        ("I8gemm_a", 8, 2, False, "bf16", 0.005),
        ("bf16gemm_a", 3, 1, True, "f32", 0.0125),
        ("f4gemm_a", 7, 1, False, "bf16", 0.004),
    ]
    overrides = ["+sweep=measured", "gpu=mi355x", f"ground_truth={file}", "grid.inputs=[fp4,int8]"]
    points = plan(load_settings([*overrides, "grid.launches=3"], ()))[0].points
    assert sorted((each.params["M"], each.params["launches"]) for each in points) == [
        (7, 3),
        (8, 3),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER.replace(",", ";"), "lacks 'cunum'"),
        (HEADER + "256,1,32,256,0,4,5,f4gemm", "line 2: 8 cells under 7"),
        (HEADER + "256,one,32,256,0,4,f4gemm", "line 2: .*'one'"),
        (HEADER, "no hand-written GEMM kernel on a gfx950 with 256"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(aiter, tmp_path, capsys, text, cause):
    shutil.copytree(aiter / "hsa", tmp_path / "hsa")
    (tmp_path / "aiter" / "configs").mkdir(parents=True)
    (tmp_path / "aiter" / "configs" / "a_tuned_gemm.csv").write_text(text)
    assert main([str(tmp_path), "-o", str(tmp_path / "times.csv")]) == 2
    assert re.search(cause, capsys.readouterr().err)
    assert not (tmp_path / "times.csv").exists()
