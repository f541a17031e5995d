"""Text that came from a file's name or a program's output."""

import re

_CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]+")


def storable(text: str) -> str:
    """With escapes for what UTF-8 or a database cannot hold."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


def one_line(text: str) -> str:
    return storable(_CONTROL_CHARACTERS.sub(" ", text))
