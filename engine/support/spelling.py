"""Reading what users type: numbers with units, and misspelt names."""

import difflib
import math
import re
from collections.abc import Iterable
from decimal import Decimal

_LEAST_SIMILARITY = 0.6
_UNITS = {
    "": 1,
    "b": 1,
    "kb": 10**3,
    "mb": 10**6,
    "gb": 10**9,
    "kib": 2**10,
    "mib": 2**20,
    "gib": 2**30,
}
_HEXADECIMAL = re.compile(r"0x[0-9a-f]{1,32}")
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*([a-z]*)")


def parse_quantity(text: str) -> Decimal:
    """A number such as 4096, 4KiB or 1e6. Raises ValueError."""
    if _HEXADECIMAL.fullmatch(text.lower()):
        text = str(int(text, 16))
    match = _QUANTITY.fullmatch(text.lower().replace("_", ""))
    if match is None or match[2] not in _UNITS:
        raise ValueError(f"'{text}' is not a number such as 4096, 4KiB or 1e6")
    number = Decimal(match[1]) * _UNITS[match[2]]
    if not math.isfinite(number):
        raise ValueError(f"{text} is too large")
    return number


def nearest_name(name: object, valid: Iterable[str]) -> str | None:
    """The most similar name, whatever its case, or else one that shares a word with `name`."""
    wanted = str(name).lower()
    by_lower_case = {each.lower(): each for each in valid}
    words = {word for word in wanted.split("_") if len(word) > 1}
    related = [each for each in by_lower_case if words.intersection(each.split("_"))]
    nearest = difflib.get_close_matches(wanted, by_lower_case, n=1, cutoff=_LEAST_SIMILARITY)
    nearest = nearest or difflib.get_close_matches(wanted, related, n=1, cutoff=0)
    return by_lower_case[nearest[0]] if nearest else None


def suggestion(name: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, or else all of them."""
    names = sorted(valid)
    if nearest := nearest_name(name, names):
        return f"did you mean '{nearest}'?"
    return f"valid names: {', '.join(names) or 'none'}"
