"""python -m experiments.gemm."""

import re
from pathlib import Path

import pytest
import yaml

SMALL = "-M 70 -N 50 -K 90"


def read(path):
    return yaml.safe_load(Path(path).read_text())


def test_a_saved_kernel_loads_from_any_of_its_files(client):
    client("--type_A half --type_B half generate --co out/k.co")
    for suffix in ("hip", "s", "co", "yaml"):
        assert "passed" in client(f"validate --load out/k.{suffix} {SMALL}")


def test_loaded_types_override_and_other_options_must_agree(client):
    client("generate --co k.co")
    assert "type_D=float overrides half" in client(f"validate --load k.co --type_D half {SMALL}")
    assert "wgts=32x32x32" in client("validate --load k.co --wgts 32x32x32", status=1)
    assert "gfx950" in client("validate --load k.co --arch gfx950", status=3)


def test_a_wrong_kernel_exits_with_2(client):
    client("generate --co k.co")
    source = Path("k.hip")
    source.write_text(source.read_text().replace("alpha * sums", "-alpha * sums"))
    assert "wrong result: D[0, 0]" in client(f"validate --load k.hip {SMALL} --yaml r.yaml", 2)
    assert read("r.yaml")["verified"] is False


def test_a_solution_file_must_belong_to_its_code_object(client):
    client("generate --co k.co")
    Path("k.yaml").write_text("wgts: 128x64x64")
    assert "another kernel" in client("validate --load k.co", status=1)


def test_generate_keeps_the_users_files(client):
    Path("k.hip").write_text("mine")
    assert "k.hip" in client("generate --co k.co", status=1)
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]

    Path("own.yaml").write_text("prefetch: true  # mine")
    client("generate --config own.yaml --co own.co")
    assert Path("own.yaml").read_text() == "prefetch: true  # mine"


def test_examples_are_configs_that_the_command_line_overrides(client):
    client("example s.yaml --wgts 128x64x16")
    client(f"exampleProblem p.yaml {SMALL}")
    client("validate --config p.yaml --config s.yaml --mac_k 32 -N 9 --yaml r.yaml")
    results = read("r.yaml")
    assert results["solution"]["wgts"] == "128x64x32"
    assert [results["problem"][name] for name in "MNK"] == [70, 9, 90]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("--wave_m 16 --wave_n 16 --wave_k 4", {"mi": "16x16x4x1"}),
        ("--workgroup_size_x 64", {"wgs": "64x2"}),
        ("--lds B", {"load_A": "BufferToVGPR", "store": "VGPRToGlobalMemoryWithBuffer"}),
        ("--lds BD --d2lds A", {"load_A": "BufferToLDS", "load_B": "BufferToLDSViaVGPR"}),
        ("--prefetch --tailLoops=false", {"prefetchInFlight": 1, "tailLoops": False}),
        ("--type_A DOUBLE --type_B double", {"type_D": "double", "mi": "16x16x4x1"}),
        ("--streamK --numWGs=4", {"streamK": "Standard", "numWGs": 4}),
        ("--gpu mi355x --workgroupMappingDim -1", {"arch": "gfx950"}),
    ],
)
def test_other_spellings(client, line, expected):
    assert yaml.safe_load(client(f"example {line}")).items() >= expected.items()


@pytest.mark.parametrize(
    ("line", "status", "named"),
    [
        ("validate --wgts 64x64x64 --mac_m 64", 1, "--mac_m"),
        ("validate --prefetch maybe", 1, "neither true nor false"),
        ("info select", 1, "do not go together"),
        ("validate --nonsense", 1, "--nonsense"),
        ("validate --typ_A=half", 1, "did you mean --type_A?"),
        ("validate --streamq TwoTile", 1, "did you mean --streamK?"),
        ("validate --arch mi355x", 1, "--gpu mi355x"),
        ("validate --lds X", 1, "--lds"),
        ("validate --lds A --load_A BufferToLDS", 1, "--load_A"),
        ("validate --load missing.co", 1, "missing"),
        ("validate -M 100000 -N 100000 -K 100000", 1, "memory"),
        ("validate --gpu mi300x --arch gfx950", 1, "--arch"),
        ("generate --tailLoops false -K 100", 1, "tailLoops"),
        ("generate --type_A fp4 --type_B fp4", 3, "gfx950"),
        ("generate --co .", 1, "folder"),
        ("generate --arch gfx90a", 3, "gfx90a"),
    ],
)
def test_refusals(client, line, status, named):
    assert named in client(line, status)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("version: 2", "version 2"),
        ("wgt: 1", "'wgts'"),
        ("[1", "line 1"),
        ("", "key: value"),
        ("M: 1\nm: 2", "twice"),
        ("trans_A:", "trans_A"),
    ],
)
def test_bad_config_files(client, text, named):
    Path("c.yaml").write_text(text)
    assert named in client("example --config c.yaml", status=1)


def test_a_negative_number_may_have_an_exponent(client):
    assert yaml.safe_load(client("exampleProblem --alpha -1e-3"))["alpha"] == -0.001


def test_a_profile_quotes_the_kernels_source(client):
    said = client(f"{SMALL} --profile --timeline t.json")
    assert re.search(r"\d+% +\d+% +kernel\.hip:\d+ +\S", said)
    assert '"wave 0"' in Path("t.json").read_text()
    assert "needs a run" in client("generate --profile", status=1)


def test_benchmark_is_the_default_command(client):
    said = client(f"{SMALL} --yaml r.yaml")
    for word in ("ms", "TFLOP/s", "of peak", "VGPRs", "LDS", "bottleneck", "passed"):
        assert word in said
    assert "timing:          measurements back the timing of mi300x" in said
    results = read("r.yaml")
    assert results["tflops"] == pytest.approx(2 * 70 * 50 * 90 / results["time_ms"] / 1e9)
    assert results["verified"] is results["calibrated"] is True


def test_results_say_what_does_not_back_them(client):
    Path("g.yaml").write_text("base: mi300x\nname: faster\nclock_mhz: 2400")
    said = client(f"benchmark {SMALL} --gpu g.yaml --noCheck --yaml r.yaml --timers t.csv")
    assert "no measurements back the timing of faster" in said
    assert "no measurements back" in Path("t.csv").read_text()
    assert "NOT validated" in said
    assert read("r.yaml").items() >= {"calibrated": False, "verified": None}.items()


def test_info_gives_the_data_sheets_peaks(client):
    assert "bf16 1307" in client("info")
    assert "fp4 10066" in client("info --arch gfx950")
