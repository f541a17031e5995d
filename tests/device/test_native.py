import subprocess
import sys
from pathlib import Path

from engine.support.native import sources_of

ROOT = Path(__file__).parents[2]


def test_the_key_of_compiled_code_covers_every_module_that_it_loads():
    module = "engine.timing.chip"
    script = (
        "import sys, engine; before = set(sys.modules)\n"
        f"import {module}\n"
        "for name in set(sys.modules) - before:\n"
        "    if name.startswith('engine.'): print(sys.modules[name].__file__)"
    )
    listed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    loaded = {Path(line) for line in listed.splitlines()}
    compiled = {path for path in loaded if "@inlined" in path.read_text()}
    assert len(compiled) > 5
    assert compiled | {ROOT / "engine/emulator/state.py"} <= sources_of(module)
