"""Guessing what a misspelt name was meant to be."""

import difflib
from collections.abc import Iterable

_LEAST_SIMILARITY = 0.6


def nearest_name(name: object, valid: Iterable[str]) -> str | None:
    """The most similar name, whatever its case, or else one that shares a word with `name`."""
    wanted = str(name).lower()
    by_lower_case = {each.lower(): each for each in valid}
    words = set(wanted.split("_"))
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
