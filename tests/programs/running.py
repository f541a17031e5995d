"""Building the test programs, and running them under a server in this process."""

import os
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

from engine.commands.cli import main
from engine.gpu import load_gpu
from engine.runtime.hip.server import Server
from engine.runtime.ledger import Ledger
from engine.runtime.settings import Settings

HERE = Path(__file__).parent


def hipcc(*words):
    assert main(["hipcc", *map(str, words)]) == 0


def cases_of(name):
    return re.findall(r"^CASE\((\w+)\)", (HERE / name).read_text(), re.MULTILINE)


def run(*command, gpu="mi300x", fidelity="full", padding=0, status=0):
    ledger = Ledger(load_gpu(gpu), fidelity)
    server = Server(Settings(ledger.gpu, fidelity, padding), ledger)
    try:
        environment = os.environ | server.environment()
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=300
        )
    finally:
        server.close()
    assert result.returncode == status, result.stderr
    return SimpleNamespace(out=result.stdout, err=result.stderr, summary=ledger.summary())
