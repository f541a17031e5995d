"""Numbers as spreadsheets write them: with a decimal comma, grouped digits or a unit."""

import re
from collections.abc import Sequence

_GROUPS = r"[1-9]\d{{0,2}}([{marks}\s'_]\d{{3}})+"
_GROUPED_BY_COMMAS = re.compile(_GROUPS.format(marks=",") + r"(\.\d*)?")
_GROUPED_BY_POINTS = re.compile(_GROUPS.format(marks=".") + r"(,\d*)?")
_GROUP_MARK = re.compile(r"[\s'_]")
_WITH_DECIMAL_COMMA = re.compile(r"[\d.\s']*,\d+([eE][-+]?\d+)?")

_PREFIXES_MS = {"": 1e3, "m": 1.0, "milli": 1.0, "n": 1e-6, "nano": 1e-6}
_PREFIXES_MS |= dict.fromkeys(["u", "\u03bc", "micro"], 1e-3)
_TIME_UNIT = re.compile(rf"(?<![^\W\d])({'|'.join(_PREFIXES_MS)})s(ec(ond)?s?)?$")


def split_time_unit(text: str) -> tuple[str, float | None]:
    """What comes before a unit such as `us`, and that unit in milliseconds."""
    unit = _TIME_UNIT.search(text.casefold())
    return (text[: unit.start()].strip(), _PREFIXES_MS[unit[1]]) if unit else (text, None)


def has_decimal_comma(times: Sequence[str]) -> bool:
    """Whether a file with these times writes 1,5 for 1.5. Raises ValueError if they don't tell."""
    with_comma = [time for time in times if _WITH_DECIMAL_COMMA.fullmatch(time)]
    if any(not _GROUPED_BY_COMMAS.fullmatch(time) for time in with_comma):
        return True
    if with_comma and not any("." in time for time in times):
        raise ValueError(
            f"the comma in '{with_comma[0]}' may mark decimals or thousands. "
            "Write times with a decimal point."
        )
    return False


def plain_number(text: str, decimal_comma: bool) -> str:
    """The number with a decimal point and without grouping."""
    grouped, mark = (_GROUPED_BY_POINTS, ".") if decimal_comma else (_GROUPED_BY_COMMAS, ",")
    if grouped.fullmatch(text):
        text = _GROUP_MARK.sub("", text.replace(mark, ""))
    return text.replace(",", ".") if decimal_comma else text
