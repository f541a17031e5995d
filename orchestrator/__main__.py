"""python -m orchestrator: `wavesweep`, where the word `sweep` may be left out."""

import sys

# `python -m` puts the current folder first, where a user's engine.py would hide ours.
if not sys.flags.safe_path:
    sys.path.append(sys.path.pop(0))

from orchestrator.commands.main import console_script

console_script()
