"""Text that came from a file's name or a program's output."""


def storable(text: str) -> str:
    """With escapes for what UTF-8 or a database cannot hold."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")
