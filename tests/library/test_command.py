import pytest
import yaml

from experiments.gemm.cli.main import main
from tests.library.libraries import BF16
from tests.library.states import FIXTURES, fixture

TN_BF16 = [f"--{name}={value}" for name, value in (BF16 | {"trans_A": "T"}).items()]


def select(words):
    return main(["select", f"--library={FIXTURES / 'logic.yaml'}", *TN_BF16, *words.split()])


def test_the_choice_is_printed_explained_and_saved(capsys, tmp_path):
    saved = tmp_path / "choice.yaml"
    assert select(f"-M 256 -N 128 -K 8192 --workspace 4KiB --explain --yaml {saved}") == 0
    output = capsys.readouterr().out
    assert "solution 0: small" in output.splitlines()[0]
    assert "128x64x512 (the nearest size that fits)" in output
    assert "4.101 TFLOP/s (as the file records it, not simulated)" in output
    assert "it needs 524288 bytes of workspace, not 4096" in output
    assert yaml.safe_load(saved.read_text())["record"]["name"] == "small"


@pytest.mark.parametrize(
    ("target", "device"),
    [
        ("gfx950", "gfx950 with 256"),
        ({"Architecture": "gfx942", "CUCount": 80}, "gfx942 with 80"),
    ],
)
def test_the_device_is_the_files_unless_one_is_named(target, device, tmp_path, capsys):
    logic, path = fixture("logic.yaml"), tmp_path / "logic.yaml"
    logic[2] = target
    path.write_text(yaml.safe_dump(logic))
    assert select(f"--library {path}") == 0
    assert f"{device} CUs" in capsys.readouterr().out
    assert select(f"--library {path} --gpu mi300x") == 3


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--gpu mi300a --benchmark", 3, "no solution"),
        ("--streamK Standard", 3, "it is not a StreamK kernel"),
        ("--wgts 256x224x640", 3, "its tile is 256x224x64, not 256x224x640"),
        ("--trans_A N", 3, "trans_A=N, trans_B=N"),
        ("--streamK", 3, "it is not a StreamK kernel"),
        ("--bias_type half", 3, "the bias is Half"),
        ("--gradient", 3, "UseGradient False fails: the request has gradient=True"),
        ("--cu_count 80", 3, "CUCount 304 fails: the GPU has 80"),
        ("--validate", 3, "hold no kernels"),
        ("--library absent.dat", 1, "cannot read absent.dat"),
        ("--wgts 16x16", 1, "wgts"),
        ("--workspace much", 1, "--workspace"),
    ],
)
def test_failures_have_a_status_and_a_cause(words, status, message, capsys):
    assert select(words) == status
    assert message in capsys.readouterr().err
