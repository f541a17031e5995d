"""The examples of docs/kernels.md work."""

import re
from pathlib import Path

from engine.commands.cli import main


def test_the_examples(pytestconfig, tmp_path, monkeypatch):
    manual = (pytestconfig.rootpath / "docs" / "kernels.md").read_text()
    (program,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (commands,) = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)
    exec(program, {})
    monkeypatch.chdir(tmp_path)
    Path("scale.hip").write_text(program.split('"""')[1])
    for command in commands.splitlines():
        assert main(command.removeprefix("wavesweep").split()) == 0
    assert Path("out.npy").exists()
