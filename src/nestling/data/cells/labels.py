"""Short labels for long names. Names that differ never share a label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import groupby, zip_longest

# A number, a word or one character of a script without spaces, with any separator before it.
# Labels are cut between pieces, since "Stage III" cut short would read as another stage.
_PIECE = re.compile(r"[\W_]?(?:\d[\d.]{0,8}|[^\W\d_\u2e80-\uffef]{1,9})|.", re.DOTALL)


def width(text: str) -> int:
    """In Latin letters. A Chinese, Japanese or Korean character takes the room of two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def labels(names: Iterable[str], most: int) -> dict[str, str]:
    """Each name's label, at most `most` wide. It keeps the pieces that tell it from the others."""
    pieces = {name: _PIECE.findall(name) for name in names}
    found = {
        name: name if width(name) <= most else _cut(own, _forks(own, pieces.values()), most)
        for name, own in pieces.items()
    }
    if len(set(found.values())) == len(found):
        return found
    room = most - len(f" #{len(found)}")
    return {
        name: f"{_cut(own, _forks(own, pieces.values()), room)} #{number}"
        for number, (name, own) in enumerate(pieces.items(), 1)
    }


def numbered(names: list[str]) -> list[str]:
    """Equal names get their place in the list, from 1."""
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{n}" for n, name in enumerate(names, 1)]


def _forks(own: list[str], everyone: Iterable[list[str]]) -> list[int]:
    """The pieces at which a name first parts from each of the others.

    The latest comes first, since it tells the name from the one that is most like it.
    """
    places = (
        next(place for place, (a, b) in enumerate(zip_longest(own, other)) if a != b)
        for other in everyone
        if other != own
    )
    return sorted({min(place, len(own) - 1) for place in places}, reverse=True)


def _cut(pieces: list[str], forks: list[int], most: int) -> str:
    """Keep the forks, the start, what leads to each fork and the end, then all else that fits."""
    if not pieces:
        return ""
    kept: set[int] = set()
    waiting = [*forks, 0, *(place - 1 for place in forks), len(pieces) - 1]
    while waiting:
        place = waiting.pop(0)
        is_new = 0 <= place < len(pieces) and place not in kept
        if is_new and width(_joined(pieces, kept | {place})) <= most:
            kept.add(place)
            waiting += [place - 1, place + 1]
    return _joined(pieces, kept)


def _joined(pieces: list[str], kept: set[int]) -> str:
    runs = groupby(range(len(pieces)), kept.__contains__)
    text = "".join("".join(pieces[i] for i in run) if is_kept else "…" for is_kept, run in runs)
    return re.sub("…[ _.]", "…", text)
