"""Starting one of our modules in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen:
    """It imports this copy of wavesweep, whatever the current folder holds."""
    search_path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": search_path}, **options)
