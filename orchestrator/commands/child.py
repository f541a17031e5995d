"""The process in which `orchestrator.run_sweep` runs its sweep. It answers in a JSON file."""

import json
from pathlib import Path
from typing import Any

from engine.support.entry import run_and_exit
from orchestrator.commands.sweep import make_plan, run_plan
from orchestrator.errors import EXIT_INTERRUPTED, BadInput, SweepError


def main(arguments: list[str]) -> int:
    mailbox = Path(arguments[0])
    request = json.loads(mailbox.read_text())
    answer: dict[str, Any]
    try:
        folders = list(map(Path, request["config_dirs"]))
        plan = make_plan(request["overrides"], folders, request["sections"])
        status, folder = run_plan(plan)
        answer = {"status": status, "folder": str(folder.resolve())}
    except (BadInput, SweepError) as error:
        answer = {"error": str(error), "is_bad_input": isinstance(error, BadInput)}
    except KeyboardInterrupt:
        answer = {"status": EXIT_INTERRUPTED}
    mailbox.write_text(json.dumps(answer))
    return 0


if __name__ == "__main__":
    run_and_exit(main)
