import re
from pathlib import Path

import numpy as np
import pytest

import engine
from tools.mutants.subjects import SYNCHRONISED, launch_synchronised

HERE = Path(__file__).parent
BUGS = dict(re.findall(r"KERNEL\((\w+)\) \{  // (\S+)", (HERE / "bugs.hip").read_text()))
GROUPS, SIZE = 5, 5 * 256


def kernels_in(path):
    return re.findall(r"^KERNEL\((\w+)\)", path.read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def devices():
    return {name: engine.Device("mi300x", name, check=True) for name in ("functional", "full")}


def launch(gpu, name, file="bugs.hip", options=()):
    out, values = gpu.zeros(SIZE), gpu.to_device(np.arange(1, SIZE + 1, dtype="f4"))
    kernel = gpu.load(HERE / file, options)[name]
    run = kernel.launch(GROUPS, 256, [out, values, gpu.zeros(4, np.int32)], lds_bytes=512)
    return run, out.numpy()


def findings_of(gpu, name, **settings):
    with pytest.raises(engine.CheckError) as caught:
        launch(gpu, name, **settings)
    return caught.value.findings


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_found_alike_with_and_without_timing(devices, name):
    found = findings_of(devices["functional"], name)
    assert found[0].kind == BUGS[name]
    assert findings_of(devices["full"], name) == found


@pytest.mark.parametrize("name", BUGS)
def test_its_cure_has_no_finding_and_the_unchecked_result(devices, name):
    _, expected = launch(engine.Device("mi300x", "functional"), name, options=["-DFIXED"])
    for gpu in devices.values():
        np.testing.assert_array_equal(launch(gpu, name, options=["-DFIXED"])[1], expected)


@pytest.mark.parametrize("name", kernels_in(HERE / "idioms.hip"))
def test_a_sound_idiom_has_no_finding(devices, name, capsys):
    for gpu in devices.values():
        assert launch(gpu, name, "idioms.hip")[1].any() == (name != "all_raise_one_flag")
    assert capsys.readouterr().out == "once\n" * 2 * (name == "allocates_and_prints")


@pytest.mark.parametrize("name", kernels_in(SYNCHRONISED))
def test_flags_locks_and_grid_barriers_give_order(devices, name):
    plain, checked = engine.Device("mi300x", "functional"), devices["functional"]
    expected, actual = (
        launch_synchronised(g, g.load(SYNCHRONISED)[name]) for g in (plain, checked)
    )
    np.testing.assert_array_equal(actual, expected)


def test_a_finding_names_both_lines_and_who_ran_them(devices):
    (finding,) = findings_of(devices["functional"], "reads_the_wave_before")
    lines = (HERE / "bugs.hip").read_text().splitlines()
    write, read = finding.sites
    assert (write.role, lines[write.line - 1].strip()) == ("written", "tile[T] = in[I];")
    assert (read.role, lines[read.line - 1].strip()) == (
        "read",
        "out[I] = tile[T < 64 ? T : T - 64];",
    )
    assert (write.wave, read.workgroup, read.wave, read.lane) == (0, (0, 0, 0), 1, 0)
    assert write.instruction.startswith("ds_write_b32") and Path(read.file).name == "bugs.hip"
    assert finding.count == 3 * GROUPS  # all waves but the first
    assert "__syncthreads()" in str(finding)


def test_sampling_skips_no_finding():
    """Only one of many workgroups goes wrong, and only if the launch before was run in full."""
    gpu = engine.Device("mi300x", "sampled", check=True)
    module = gpu.compile("""
        __global__ void number(int* x) { int i = blockIdx.x * 256 + threadIdx.x; x[i] = i; }
        __global__ void scatter(const int* x, int* y) {
          int i = blockIdx.x * 256 + threadIdx.x;
          y[x[i] == 7654321 ? 5 : i] = i;
        }""")
    x, y = (gpu.zeros(32768 * 256, np.int32) for _ in range(2))
    assert gpu.repeat(12, lambda _: module["number"].launch(32768, 256, [x]).sampled)
    with pytest.raises(engine.CheckError) as caught:
        module["scatter"].launch(32768, 256, [x, y])
    (finding,) = caught.value.findings
    assert [site.workgroup[0] for site in finding.sites] == [0, 7654321 // 256]


def test_checking_changes_no_time():
    runs = [
        launch(engine.Device("mi300x", check=check), "reads_the_next_wave", options=["-DFIXED"])[0]
        for check in (False, True)
    ]
    assert runs[0].time_ms == runs[1].time_ms and runs[0].counters == runs[1].counters


def test_an_accepted_finding_is_listed_and_not_raised():
    gpu = engine.Device("mi300x", "functional", check=True, accept="reads_the_wave_before:lds-race")
    for _ in range(2):
        launch(gpu, "reads_the_wave_before")
    assert [(each.accepted, each.count) for each in gpu.findings] == [(True, 6 * GROUPS)]
    assert findings_of(gpu, "overwrites_long_afterwards")


@pytest.mark.parametrize(("text", "hint"), [("k:lds_race", "lds-race"), ("k", "KERNEL:KIND")])
def test_a_bad_acceptance_is_refused(text, hint):
    with pytest.raises(engine.ConfigError, match=hint):
        engine.Device("mi300x", check=True, accept=[text])


def test_a_fault_tells_what_was_found_before_it(devices):
    kernel = devices["full"].compile("""__global__ void follow(float* out) {
      __shared__ float* volatile pointers[64];
      *out = *pointers[threadIdx.x];
    }""")["follow"]
    with pytest.raises(engine.MemoryFault, match="uninitialised LDS is used as an address"):
        kernel.launch(1, 64, [devices["full"].zeros(1)])


@pytest.mark.parametrize("fidelity", ["functional", "full"])
def test_lds_that_was_never_allocated_is_a_fault_without_the_checker(fidelity):
    gpu = engine.Device("mi300x", fidelity)
    kernel = gpu.load(HERE / "bugs.hip")["overruns_dynamic_lds"]
    with pytest.raises(engine.MemoryFault, match="lds_bytes"):
        kernel.launch(1, 64, [gpu.zeros(64), gpu.zeros(64), None])


def test_gfx1251_has_races_found_too():
    gpu = engine.Device("gfx1251", "functional", check=True)
    source = """__global__ void reverse(int* out) {
      __shared__ int tile[64];
      tile[threadIdx.x] = threadIdx.x;
      %s;
      out[threadIdx.x] = tile[63 - threadIdx.x];
    }"""
    gpu.compile(source % "__syncthreads()")["reverse"].launch(1, 64, [gpu.zeros(64)])
    with pytest.raises(engine.CheckError, match="lds-race"):
        gpu.compile(source % "")["reverse"].launch(1, 64, [gpu.zeros(64)])
