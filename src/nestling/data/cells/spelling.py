"""What a cell means, however it was typed: `Yes` is `YES `, and `1` is `1.0`."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff]")
# The comma of `1,000` may not be a decimal mark, so that is no number until its column says so.
_NUMBER = re.compile(
    r"[+-]?(?![1-9]\d{0,2},\d{3}$)(\d{1,40}([.,]\d{0,40})?|\.\d{1,40})([eE][+-]?\d\d?)?"
)
_TRUTH = dict.fromkeys(("1", "true", "yes", "y"), True) | dict.fromkeys(
    ("0", "false", "no", "n"), False
)


def clean(text: str) -> str:
    """The text without stray spaces, invisible characters or enclosing quotes."""
    text = " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", text)).split())
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1].strip()
    return text


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def key(value: object) -> str:
    """One spelling for all the ways to write a label."""
    text = clean(str(value))
    if is_number(text):
        # Not a float, which would merge long ids. Adding zero removes the sign of -0.
        return format((Decimal(text.replace(",", ".")) + 0).normalize(), "f")
    folded = unicodedata.normalize("NFKC", text).casefold()
    folded = folded.rstrip(".") or folded
    # Tidying must not make a number of `0.25.` or `10²`.
    return text if is_number(folded) else folded


def name_key(name: object) -> str:
    """One spelling for `Visit date`, `visit_date` and `VISIT DATE`."""
    return unicodedata.normalize("NFKC", clean(str(name))).casefold().replace("_", " ")


def truth(value: object) -> bool | None:
    return _TRUTH.get(key(value))


def in_reading_order(pair: Iterable[str]) -> tuple[str, str]:
    """Two labels: no and then yes, or else alphabetical."""
    first, second = sorted(pair)
    return (second, first) if (truth(first), truth(second)) == (True, False) else (first, second)


def zeros_matter(texts: Iterable[str]) -> bool:
    """Whether categories are codes such as `0389` or `250.10`, which only look like numbers."""
    numbers = list(filter(is_number, texts))
    if any(re.match(r"[+-]?0\d", text) for text in numbers):
        return True
    padded = any(re.search(r"[.,]\d+0$", text) for text in numbers)
    return padded and any("." in key(text) for text in numbers)


def share_a_number(labels: Sequence[str]) -> bool:
    """Whether some labels can be told apart only as text, as `389` and `0389` can."""
    keys = [key(label) for label in labels if is_number(label)]
    return len(set(keys)) < len(keys)


def find(value: object, labels: Sequence[str]) -> int | None:
    """The position of the label that means `value`."""
    return finder(labels)(value)


def finder(labels: Sequence[str]) -> Callable[[object], int | None]:
    """`find` for many values. `true` stands for `yes` or `1` when only one label is true."""
    as_spelt = {label: index for index, label in enumerate(labels)}
    is_text_only = share_a_number(labels)
    positions: dict[object, int] = {
        key(label): index
        for index, label in enumerate(labels)
        if not (is_text_only and is_number(label))
    }
    truths = [truth(label) for label in labels]
    positions |= {each: truths.index(each) for each in (True, False) if truths.count(each) == 1}

    def position(value: object) -> int | None:
        by_meaning = positions.get(key(value), positions.get(truth(value)))
        return as_spelt.get(clean(str(value)), by_meaning)

    return position
