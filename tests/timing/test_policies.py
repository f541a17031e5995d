"""Replacement and scheduling policies: the shipped ones, and a user's file."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import yaml

import engine
from engine.gpu import stored_form
from orchestrator.config.settings import load_settings
from orchestrator.sweep.grid import expand
from orchestrator.sweep.ledger import fingerprint, point_id
from tests.timing.bench import SMALL_CHIP, Bench

WAYS = 16
SOURCE = """
extern "C" __global__ void visit(const int* __restrict__ lines, const float* table,
                                 float* __restrict__ out, int count) {
  float sum = 0;
#pragma nounroll
  for (int step = 0; step < count; ++step) sum += table[lines[step] * 32 + threadIdx.x % 32];
  out[threadIdx.x] = sum;
}
extern "C" __global__ void race(long long* ends) {
  float x = 1;
  asm volatile(".rept 400\\n v_fma_f32 %0, %0, %0, %0\\n .endr" : "+v"(x));
  ends[threadIdx.x / 64] = clock64();
}
"""
OWN_LRU = """
def touch(marks, way, line, is_hit, is_streaming):
    marks[:] += 1
    marks[way] = 32000 if is_streaming else 0

def victim(marks, line):
    return marks.argmax()

def choose(waves):
    return first()

def first():
    return 0
"""
MANUAL = Path(__file__).parents[2] / "docs" / "timing.md"


def device(**changes):
    return engine.Device(engine.load_gpu("mi300x").replace(**SMALL_CHIP | changes))


def l1_hits(policy, lines):
    gpu = device(l1_bytes=WAYS * 128, l1_ways=WAYS, l1_replacement=policy)
    arrays = gpu.to_device(np.int32(lines)), gpu.zeros(2**12), gpu.zeros(64)
    run = gpu.compile(SOURCE)["visit"].launch(1, 64, [*arrays, np.int32(len(lines))])
    return round(run.counters["l1_hit_rate"] * len(lines))


def expected_hits(policy, lines):
    """By the textbook, on a list in the order of the ways or of leaving."""
    held, distances, hits = [], {}, 0
    for line in lines:
        hits += (is_hit := line in held)
        if is_hit and policy == "lru":
            held.append(held.pop(held.index(line)))
        elif not is_hit and len(held) == WAYS and policy == "srrip":
            while not (distant := [each for each in held if distances[each] == 3]):
                distances = {each: distances[each] + 1 for each in held}
            held[held.index(distant[0])] = line
        elif not is_hit:
            held = [*held, line][-WAYS:]
        distances[line] = 0 if is_hit else 2
    return hits


@pytest.mark.parametrize("policy", ["lru", "fifo", "srrip"])
def test_a_shipped_replacement_hits_as_its_definition_does(policy):
    lines = (np.random.default_rng(1).random(2000) ** 3 * 60).astype(int).tolist()
    assert len({expected_hits(each, lines) for each in ("lru", "fifo", "srrip")}) == 3
    assert l1_hits(policy, lines) == expected_hits(policy, lines)


def test_random_replacement_keeps_some_of_a_loop_that_thrashes_lru():
    lines = list(range(WAYS + 2)) * 100
    assert l1_hits("lru", lines) == 0
    assert l1_hits("random", lines) == pytest.approx(0.79 * len(lines), rel=0.06)


def test_round_robin_ends_a_simds_waves_together_and_the_others_in_turn():
    def spread(policy):
        gpu = device(wave_scheduling=policy)
        ends = gpu.zeros(16, np.int64)
        gpu.compile(SOURCE)["race"].launch(1, 1024, [ends])
        return np.ptp(ends.numpy()) / (400 * 4)

    assert spread("round_robin") < 0.2
    assert [spread("oldest"), spread("greedy")] == pytest.approx([3, 3], abs=0.2)


def times(**changes):
    bench = Bench(**SMALL_CHIP | {"l1_ways": 16, "infinity_cache_bytes": 2**19} | changes)
    busy = bench.cycles("slow_arithmetic", 64, 256, bench.out, 20)
    return bench.stencil(2**16), bench.gather(2**18), busy


def test_a_file_that_restates_the_built_in_policies_gives_their_times(tmp_path):
    (file := tmp_path / "mine.py").write_text(OWN_LRU)
    assert times(**dict.fromkeys(engine.GPU_POLICIES, file)) == times()


@pytest.mark.parametrize("name", engine.GPU_POLICIES)
def test_every_shipped_policy_has_times_of_its_own(name):
    shipped = engine.GPU_POLICIES[name].shipped
    assert len({times(**{name: each}) for each in shipped}) == len(shipped)


def test_the_manuals_policies_run(tmp_path):
    blocks = re.findall(r"```python\n(def (?:touch|choose).*?)```", MANUAL.read_text(), re.DOTALL)
    (tmp_path / "mine.py").write_text("\n".join(blocks))
    for name in ("l2_replacement", "wave_scheduling"):
        assert times(**{name: tmp_path / "mine.py"}) != times()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read .*mine.py"),
        ("def choose(waves:", "mine.py is not Python"),
        ("def pick(waves): return 0", "mine.py must define choose"),
        ("def choose(waves): return waves[0]['colour']", "(?s)cannot compile .*colour"),
        ("def choose(waves): return waves[99]['slot']", "past the end of its array"),
        ("def choose(waves): return len(waves)", "an index that the array lacks"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    if text:
        (tmp_path / "mine.py").write_text(text)
    with pytest.raises(engine.ConfigError, match=message):
        times(wave_scheduling=tmp_path / "mine.py")


def test_a_misspelt_policy_gets_the_nearest():
    assert engine.load_gpu({"base": "mi300x", "l2_replacement": "LRU"}).calibrated
    assert not engine.load_gpu({"base": "mi300x", "l2_replacement": "fifo"}).calibrated
    with pytest.raises(engine.ConfigError, match="did you mean 'round_robin'"):
        engine.load_gpu("mi300x").replace(wave_scheduling="round-robin")


def test_a_gpu_carries_its_policy_and_a_stored_one_tells_of_edits(tmp_path):
    (file := tmp_path / "mine.py").write_text(OWN_LRU)
    (tmp_path / "gpu.yaml").write_text("base: mi300x\nl2_replacement: mine.py")
    gpu = engine.load_gpu(tmp_path / "gpu.yaml")
    stored = yaml.safe_load(yaml.safe_dump(stored_form(gpu)))
    assert engine.load_gpu(stored) == gpu
    file.write_text(f"{OWN_LRU}# edited")
    with pytest.warns(engine.GpuFileWarning, match="mine.py has changed"):
        assert engine.load_gpu(stored) != gpu
    file.unlink()
    assert engine.Device(pickle.loads(pickle.dumps(gpu)).replace(xcds=1)).config.l2_replacement
    assert engine.load_gpu(stored) == gpu
    with pytest.raises(engine.ConfigError, match="which the stored GPU names"):
        engine.Device(engine.load_gpu(stored))


def test_a_sweep_varies_policies_and_an_edit_outdates_only_that_files_points(tmp_path):
    def points(text):
        (tmp_path / "mine.py").write_text(text)
        return expand(load_settings([f"+sweep={sweep}"])).points

    sweep = tmp_path / "sweep.yaml"
    sweep.write_text("grid: {benchmark: empty_kernel, gpu.l2_replacement: [fifo, mine.py]}")
    before, after = points(OWN_LRU), points(f"{OWN_LRU}# edited")
    assert list(map(point_id, before)) == list(map(point_id, after))
    same = [fingerprint(old) == fingerprint(new) for old, new in zip(before, after, strict=True)]
    assert same == [True, False]
