"""The page and the timeline, of a whole program and from Python."""

import itertools
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import yaml

from engine.commands.cli import main
from engine.profile import recording as recording_module
from engine.runtime.profiler import profiler
from tests.orchestrator.browser import offline_page
from tests.programs.running import hipcc
from tests.timing.bench import KERNELS, SMALL_CHIP, Bench


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where program.hip has been profiled."""
    folder = tmp_path_factory.mktemp("profiled")
    hipcc(Path(__file__).with_name("program.hip"), "-w", "-o", folder / "program")
    (folder / "gpu.yaml").write_text(yaml.dump({"base": "mi300x"} | SMALL_CHIP))
    words = [sys.executable, "-m", "engine", "exec", "--gpu", folder / "gpu.yaml", "--profile"]
    words += ["--html", folder / "page.html", "--timeline", folder / "trace.json"]
    result = subprocess.run([*words, "--", folder / "program"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "2\n"), result.stderr
    (folder / "said.txt").write_text(result.stderr)
    return folder


def tracks_of(path):
    """Slices by the names of their process and thread. Viewers need each track's in sequence."""
    events, tracks = json.loads(path.read_text())["traceEvents"], defaultdict(list)
    names = {
        event.get("tid", event["pid"]): event["args"]["name"]
        for event in events
        if event["name"] in ("process_name", "thread_name")
    }
    for event in events:
        if event["ph"] != "M":
            assert event["ph"] == "X" and event["ts"] >= 0 and event["dur"] > 0
            tracks[names[event["pid"]], names[event["tid"]]].append(event)
    for slices in tracks.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-6 for a, b in itertools.pairwise(slices))
    return tracks


def named(tracks, start):
    return [each for slices in tracks.values() for each in slices if each["name"].startswith(start)]


def test_a_programs_costliest_kernel_and_line_come_first(folder):
    said = (folder / "said.txt").read_text()
    assert said.index("spread<32>(float const*, float*): ") < said.index(
        "spread<1>(float const*, float*): "
    )
    assert "launch 3 of 4" in said and "program.hip:8: Each store of a wave asks for 64" in said


def test_a_programs_timeline_has_its_kernels_copies_and_waves(folder):
    tracks = tracks_of(folder / "trace.json")
    counts = {thread: len(each) for (process, thread), each in tracks.items() if process == "Gpu"}
    assert counts == {"copy to the device": 1, "stream 0": 5, "stream 1": 1, "copy to the host": 1}
    groups, waves = named(tracks, "workgroup"), named(tracks, "wave")
    assert (len(groups), len(waves)) == (4 * 256, 4 * 256 * 4)  # all but the fourth launch's
    kernels = named(tracks, "void spread")
    for each in waves:
        assert any(0 < each["ts"] - k["ts"] <= k["dur"] - each["dur"] + 0.002 for k in kernels)


def test_the_page_draws_offline_in_a_browser_and_keeps_text_as_text(folder):
    with offline_page(folder / "page.html") as page:
        assert page.locator("section").count() == 2
        assert page.evaluate("document.body.scrollWidth <= innerWidth")
        first = page.locator("section").first
        assert "spread<32>" in first.locator("h2").inner_text()
        assert first.locator("figure svg").bounding_box()["height"] > 200
        assert first.locator(".traffic td:first-child").count() == 4
        assert first.locator(".occupancy .limit").inner_text().startswith("wave slots")

        first.locator(".advice a").first.click()
        source, assembly = (page.locator(f":target td:nth-child({n})") for n in (3, 4))
        assert "onerror=alert(1)> stays text" in source.inner_text()
        assert "global_store_dword" in assembly.inner_text()
        assert source.bounding_box()["x"] < assembly.bounding_box()["x"]


def test_a_large_launch_shows_fewer_cus_and_a_long_run_ends_early(monkeypatch, tmp_path):
    monkeypatch.setattr(profiler, "_MOST_OF_A_KIND", 500)
    monkeypatch.setattr(recording_module, "MOST_SPANS", 10)
    bench = Bench(**SMALL_CHIP)
    with bench.gpu.profiling(profiles=False) as recording:
        run = bench.launch("multiply_add", 1600, 256, bench.out, 9)
        for _ in range(12):
            bench.out.numpy()
    recording.save_timeline(tmp_path / "trace.json")
    tracks = tracks_of(tmp_path / "trace.json")
    (kernel,), waves = named(tracks, "multiply_add"), named(tracks, "wave")
    assert kernel["dur"] == pytest.approx(run.kernel_ms * 1000, abs=0.002)
    assert f"{len(waves)} of 6,400 waves" in kernel["args"]["shown"] and 250 < len(waves) <= 500
    assert max(each["ts"] for each in waves) > kernel["ts"] + 0.8 * kernel["dur"]
    assert len(named(tracks, "copy")) == 9 and "last 3 kernels" in recording.timeline_note


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--html missing/page.html", "a folder that exists"),
        ("--timeline .", "a folder that exists"),
        ("--html same --timeline same", "the same file"),
        ("--timeline t.json --fidelity functional", "needs timing"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(words, message, capsys):
    for command in (["run", str(KERNELS), *words.split()], ["exec", *words.split(), "false"]):
        assert main(command) == 2
        assert message in capsys.readouterr().err
