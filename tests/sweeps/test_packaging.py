import os
import subprocess
import sys
import zipfile

from tests.sweeps.driver import ROOT

PACKAGES = ("engine", "experiments", "orchestrator")


def test_a_wheel_holds_every_file_and_plans_a_sweep_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)

    def files(root):
        return {
            os.path.relpath(os.path.join(folder, name), root)
            for package in PACKAGES
            for folder, _, names in os.walk(root / package, followlinks=True)
            for name in names
            if "__pycache__" not in folder
        }

    assert files(site) == files(ROOT)
    command = [sys.executable, "-m", "orchestrator", "+sweep=smoke", "--dry-run"]
    assert b"6 points on mi300a" in subprocess.check_output(command, cwd=site)
