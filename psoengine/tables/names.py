"""Column names: tidying those in a header, and finding the one that a user means."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from psoengine.errors import InputError

_INVISIBLE = re.compile("[\0\u200b\ufeff]")
_MOST_LISTED = 12


def tidy(name: object) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", str(name))).split())


def fold(name: object) -> str:
    """What two spellings of one name share."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace("_", " ")


def unnamed(position: int) -> str:
    return f"Unnamed: {position}"


def unique_names(header: Iterable[object]) -> list[str]:
    """Blank and repeated names become what pandas makes of them, so that its frames fit a saved model."""
    given = [tidy(cell) or unnamed(position) for position, cell in enumerate(header)]
    taken = set(given)
    repeats: dict[str, int] = {}
    names = []
    for name in given:
        unique = name
        while name in repeats and unique in taken:
            repeats[name] += 1
            unique = f"{name}.{repeats[name]}"
        repeats.setdefault(name, 0)
        taken.add(unique)
        names.append(unique)
    return names


def find(name: str, names: Sequence[str], field: str = "") -> str:
    """The column that `name` means, whatever its letter case and padding."""
    if tidy(name) in names:
        return tidy(name)
    wanted = fold(name)
    matches = [other for other in names if fold(other) == wanted]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{name!r} could be any of the columns {listed(matches)}; type it exactly", field)
    by_fold = {fold(other): other for other in names}
    near = [by_fold[match] for match in difflib.get_close_matches(wanted[:200], by_fold)]
    hint = f"did you mean {' or '.join(map(quoted, near))}? The" if near else "the"
    raise InputError(f"there is no column {quoted(name)}; {hint} columns are {listed(names)}", field)


def pair(known: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """The position among `names` of each known column that is there. Exact spellings go first."""
    positions = {name: position for position, name in enumerate(names)}
    pairs = {name: positions.pop(name) for name in known if name in positions}
    others = defaultdict(list)
    for name, position in positions.items():
        others[fold(name)].append(position)
    for name in known:
        if name not in pairs and len(others[fold(name)]) == 1:
            pairs[name] = others[fold(name)].pop()
    return pairs


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:59] + "…")


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(map(quoted, names[:_MOST_LISTED])) + (f" and {more:,} more" if more > 0 else "")
