"""Finding a symbol by its mangled, demangled or plain name."""

import re
from collections.abc import Collection

import pycxxfilt

from engine.errors import UnknownSymbolError
from engine.support.spelling import nearest_name

_MAX_LISTED = 12


def demangle(symbol: str) -> str:
    try:
        return pycxxfilt.demangle(symbol) or symbol
    except ValueError:
        return symbol


def find_symbol(name: str, symbols: Collection[str], what: str) -> str:
    """The one symbol that `name` stands for. `what` names the kind of symbol in errors."""
    if name in symbols:
        return name
    wanted = _without_spaces(name)
    known = {symbol: spellings(symbol) for symbol in symbols}
    # A name given in full wins over the same words as the short form of another.
    ranks = {symbol: names.index(wanted) for symbol, names in known.items() if wanted in names}
    matches = [symbol for symbol, rank in ranks.items() if rank == min(ranks.values())]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise UnknownSymbolError(f"{what} {name!r} is ambiguous; it could be {listed(matches)}")
    nearest = nearest_name(wanted, (names[-1] for names in known.values()))
    hint = f" (did you mean {nearest!r}?)" if nearest else ""
    raise UnknownSymbolError(f"no {what} named {name!r}{hint}; the module has {listed(symbols)}")


def spellings(symbol: str) -> list[str]:
    """From `void ns::scale<float>(float*)` down to `scale`."""
    full = demangle(symbol)
    signature = full.removeprefix("void ").replace("(anonymous namespace)::", "")
    instance = _without_last_group(signature, "(", ")")
    qualified = _without_last_group(instance, "<", ">")
    plain = qualified.rpartition("::")[2]
    plain_instance = plain + instance[len(qualified) :]
    names = (full, signature, instance, qualified, plain_instance, plain)
    return [_without_spaces(name) for name in names]


def _without_last_group(text: str, opening: str, closing: str) -> str:
    depth = 0
    if text.endswith(closing):
        for position in reversed(range(len(text))):
            depth += (text[position] == closing) - (text[position] == opening)
            if depth == 0:
                return text[:position]
    return text


def _without_spaces(name: str) -> str:
    return re.sub(r"\s+", "", name)


def listed(symbols: Collection[str]) -> str:
    names = sorted(map(demangle, symbols))
    rest = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return ("; ".join(names[:_MAX_LISTED]) or "none") + rest
