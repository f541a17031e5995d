"""Putting a point's values into shell lines and patterns, where they must stay text."""

import re
from collections.abc import Iterator, Mapping

from experiments.kit.parameter import Value

# `{{name}}` stands for `{name}` itself, and `${NAME}` is the shell's.
PLACEHOLDER = re.compile(r"(?<!\$)\{(\{[A-Za-z_][\w.]*\}|[A-Za-z_][\w.]*)\}")
_TOKEN = re.compile(rf"{PLACEHOLDER.pattern}|\$?\(\(|\$[(']|(?<!\S)#|.", re.DOTALL)
_HARMLESS = re.compile(r"[A-Za-z0-9_.,+=:/@%-]+")
_CLOSERS = {"'": "'", '"': '"', "$'": "'", "#": "\n", "`": "`", "(": ")", "$(": ")"}
_ARITHMETIC = ("((", "$((")
_REFERENCES = {"'": "'\"{}\"'", "$'": "'\"{}\"$'", '"': "{}"}


def names_in(template: str) -> set[str]:
    return {name for name in PLACEHOLDER.findall(template) if not name.startswith("{")}


def as_text(value: Value) -> str:
    """Every language reads 1 and 0, whereas atoi takes `true` for 0."""
    return str(int(value) if isinstance(value, bool) else value)


def shell_script(template: str, values: Mapping[str, Value]) -> tuple[str, dict[str, str]]:
    """The script and its variables. A value that a shell might act on is never in the script."""
    parts = []
    variables: dict[str, str] = {}
    for token, name, context in _tokens(template):
        if name is None or name.startswith("{"):
            parts.append(name or token)
            continue
        text = as_text(values[name])
        if isinstance(values[name], str) and set(context) & set(_ARITHMETIC):
            raise ValueError(f"{{{name}}} is text, and so cannot be in the shell's arithmetic")
        if not _HARMLESS.fullmatch(text):
            variable = f"WAVESWEEP_VALUE_{len(variables)}"
            variables[variable] = text
            text = _REFERENCES.get(context[-1], '"{}"').format(f"${{{variable}}}")
        parts.append(text)
    return "".join(parts), variables


def _tokens(template: str) -> Iterator[tuple[str, str | None, list[str]]]:
    """Each with its name if it is a placeholder, and the quotes and brackets that are open."""
    context, is_escaped = [""], False
    for match in _TOKEN.finditer(template):
        token, inner = match[0], context[-1]
        if is_escaped:
            is_escaped = False
            yield token, None, context
            continue
        yield token, match[1], context
        if token == "\\":
            is_escaped = inner not in ("'", "#")
        elif token[-1] == _CLOSERS.get(inner, ")" if inner else None):
            context.pop()
        elif inner in ("'", "$'", "#") or (inner == '"' and token not in ("$(", "$((", "`")):
            continue
        elif token in _ARITHMETIC:
            context += [token, "("]
        elif token in _CLOSERS:
            context.append(token)
