"""Keeping passwords out of messages, stored files and the list of processes."""

import json
import os
import re
import sys

KEY_PREFIX = "key-"
"""It stands before the secret in a link of `wavesweep ui`."""
_ARGUMENTS_VARIABLE = "WAVESWEEP_HIDDEN_ARGUMENTS"


def without_password(text: str) -> str:
    """For a URI, or a message with one, that is about to be shown or stored."""
    text = re.sub(r"(://[^/:@\s]*):\S*@", r"\1:***@", text)
    text = re.sub(r"(?i)([?&;](?:password|passwd|pwd)=)[^&;\s]*", r"\1***", text)
    return re.sub(rf"(://[^/\s]+/{KEY_PREFIX})[0-9a-f]{{32}}", r"\1***", text)


def hide_passwords_in_arguments() -> None:
    """Anyone can read a command line, but not an environment. So the program starts again."""
    if hidden := os.environ.pop(_ARGUMENTS_VARIABLE, None):
        sys.argv[1:] = json.loads(hidden)
    elif (shown := list(map(_shown, sys.orig_argv))) != sys.orig_argv:
        environment = os.environ | {_ARGUMENTS_VARIABLE: json.dumps(sys.argv[1:])}
        os.execve(sys.executable, [sys.executable, *shown[1:]], environment)


def _shown(argument: str) -> str:
    return without_password(argument) if "tracking_uri=" in argument else argument
