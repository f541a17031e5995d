"""Command lines and files in the forms that rocRoller's client and rrperf use."""

import csv
from pathlib import Path

import pytest
import yaml

SMALL = "--m 70 --n 50 --k 90"
MX = "--arch gfx950 --type_A fp4 --type_B fp4 --trans_A T --scale_A Separate --scale_B Separate"
NEUTRAL = """
    --scaleType_A=None --scaleBlockSize=-1 --scaleSkipPermlane=False --workgroupMappingDim=-1
    --workgroupMappingValue=-1 --wave_m=-1 --wave_n=-1 --wave_k=-1 --wave_b=-1 --unroll_x=0
    --workgroupRemapXCC=False --workgroupRemapXCCValue=-1 --loadLDS_A=True --storeLDS_D=True
    --direct2LDS_B=False --betaInFma=True --prefetchInFlight=0 --prefetchMixMemOps=False
    --loadLDSScale_A=False --prefetchScale=False --streamK=False --streamKTwoTile=False --numWGs=0
    --matchMemoryAccess=True --visualize=False --workgroup_cluster_size_x=0 --device 0
    --schedulerCost=LinearWeighted --workgroupMapping=-1,-1 --sts=0x0/0x0
"""
CONFIG = """---
architecture: {ArchString: gfxunknown, Xnack: false, Sramecc: false}
version: 0a1b2c3
mac_m: 128
wave_m: 16
wave_n: 16
wave_k: -1
loadLDS_B: false
betaInFma: false
streamK: true
streamKTwoTile: true
types: {type_A: bf16, type_B: bf16, trans_A: N, scaleBlockSize: 0, scaleShuffleTileA: []}
...
"""


@pytest.fixture
def solution(client):
    def of(line):
        client(f"example {line} s.yaml")
        return read("s.yaml")

    return of


def read(path):
    return yaml.safe_load(Path(path).read_text())


def test_neutral_values_change_nothing_and_need_no_note(client):
    assert client(f"example {NEUTRAL}") == client("example")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("--hgemm", "--type_A half --type_B half --type_C half --type_D half"),
        ("--MAC_M 128 --streamk", "--wgts 128x64x64 --streamK Standard"),
        ("--streamK=True --streamKTwoTile=True", "--streamK TwoTile"),
        ("--streamKTwoTile", ""),
        ("--loadLDS_A=False --direct2LDS_B", "--load_A BufferToVGPR --load_B BufferToLDS"),
        ("--loadLDS_A=False --direct2LDS_A=True --mac_k=8", "--load_A BufferToLDS --mac_k 8"),
        ("--storeLDS_D=False", "--store VGPRToGlobalMemoryWithBuffer"),
        ("--workgroupMapping=1,3", "--workgroupMappingDim 1 --workgroupMappingValue 3"),
        ("--padLDS_A -1,-1", "--padLDS_A=-1,-1"),
        ("--prefetch --prefetchInFlight=0", "--prefetch --prefetchInFlight 1"),
        (f"{MX} --loadLDSScale_B", f"{MX} --loadScale_B BufferToLDSViaVGPR"),
        (
            f"{MX} --scaleSkipPermlane=True",
            f"{MX} --scaleSkipPermlane PreSwizzleScale --sts 64x4/64x4",
        ),
    ],
)
def test_their_spelling_is_one_of_ours(solution, theirs, ours):
    assert solution(theirs) == solution(ours)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("--unroll_x=2", "unroll_x=2 is not implemented"),
        ("--visualize", "visualize=true is not implemented"),
        ("--matchMemoryAccess=False", "matchMemoryAccess=false is not implemented"),
        ("--workgroup_cluster_size_y=2", "not implemented"),
        ("--direct2LDS_A --load_A BufferToVGPR", "--load_A contradicts --direct2LDS_A"),
        ("--loadLDS_A=perhaps", "loadLDS_A: 'perhaps' is neither"),
        ("--scaleBlockSize=16", "scaleBlockSize"),
    ],
)
def test_what_we_lack_is_refused(client, line, named):
    assert named in client(f"generate {line}", status=1)


def test_an_option_without_effect_is_ignored_with_a_note(client):
    said = client(f"validate {SMALL} --prefetch=False --prefetchInFlight=2 --numWGs 4")
    assert "prefetchInFlight=2 is ignored: it needs prefetch" in said
    assert "numWGs=4 is ignored: it needs streamK" in said


def test_an_example_may_break_a_rule(client):
    assert "cannot be generated: wgts=16x64x64" in client("example s.yaml --mac_m 16")
    assert read("s.yaml")["wgts"] == "16x64x64"


def test_their_config_file(solution):
    Path("c.yaml").write_text(CONFIG)
    ours = "--wgts 128x64x64 --load_B BufferToVGPR --betaInFMA=false --streamK TwoTile"
    assert solution("--config c.yaml") == solution(f"{ours} --type_A bf16 --type_B bf16")
    changed = solution("--config c.yaml --type_A fp8 --type_B fp8 --loadLDS_B --wgts 32x32x64")
    expected = {"mi": "16x16x32x1", "load_B": "BufferToLDSViaVGPR", "wgts": "32x32x64"}
    assert changed.items() >= expected.items()


def test_commands_go_together_and_save_only_what_is_asked_for(client):
    assert "passed" in client(f"generate --prefetch validate {SMALL}")
    assert not list(Path().iterdir())
    said = client(f"generate --co validate {SMALL} benchmark --yaml validate")
    assert "TFLOP/s" in said and read("validate")["verified"] is True
    [code_object] = Path().glob("RRGEMM_*.co")
    assert "solution:        the default solution" in client(f"info {code_object}")


def test_a_kernel_of_theirs_is_described_but_not_run(client):
    client("generate --co k.co")
    Path("k.yaml").write_text(CONFIG)
    assert "VGPRs" in client("info k.co")
    assert "--config k.yaml generates ours" in client("validate --load k.co", status=1)


def test_run_parameters_may_differ_from_a_saved_kernels(client):
    client("generate --asm k.s --streamK --workgroupMappingDim 0")
    Path("run.yaml").write_text("workgroupMappingValue: 3\nnumWGs: 5")
    client(f"validate --load k.s --loadRunParams run.yaml {SMALL} --yaml r.yaml")
    assert read("r.yaml")["solution"].items() >= read("run.yaml").items()
    Path("k.s").write_text(Path("k.s").read_text().replace("s_endpgm", "s_nop 0\ns_endpgm"))
    client(f"validate --load k.s --numWGs 2 {SMALL}")
    assert "edited" in client("validate --load k.s --workgroupMappingValue 3", status=1)


def test_results_for_rrperf_and_timers(client):
    line = f"{SMALL} --direct2LDS_A --mac_k 8 --num_outer 1 --num_inner 3 --no-check"
    client(f"{line} --yaml ours.yaml")
    client(f"{line} --yaml r.yaml --yamlFormat rocRoller --timers t.csv")
    nanoseconds = round(read("ours.yaml")["time_ms"] * 1e6)
    expected = {"resultType": "GEMM", "M": 70, "mac_k": 8, "direct2LDS_A": True, "checked": False}
    assert read("r.yaml").items() >= (expected | {"kernelExecute": [nanoseconds] * 3}).items()
    source = "simulated; measurements back the timing of mi300x"
    assert Path("r.yaml").read_text().startswith(f"# kernelExecute is {source}\n")
    generated, launched = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert int(generated["nanoseconds"]) > 0
    assert launched == {"timer": "GEMM", "nanoseconds": str(3 * nanoseconds), "source": source}
