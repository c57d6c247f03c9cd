"""The descriptions of runs, in the Markdown that MLflow's UI shows."""

import re

ROOM_FOR_LINKS, ROOM_FOR_ERROR = 6100, 1300
"""MLflow keeps 8,000 characters of a description."""


def of_job(optimistic: str | None, studies: str, trials: dict[str, str], error: str = "") -> str:
    """`studies` links to the list of studies, and `trials` to the trials of each.

    It is terse, because MLflow hides the end of a description that takes over four lines.
    """
    lines = []
    if optimistic:
        lines.append(f"**OPTIMISTIC, not for publication: this job {optimistic}.**")
    if error:
        lines.append(f"**Failed:** {as_text(error)[:ROOM_FOR_ERROR]}")
    lines = lines or [
        "Its metrics are from rows that tuning never saw. Its model is from all rows."
    ]
    return "\n".join([*lines, f"Trials of its [studies]({studies}): {_listing(trials)}."])


def _listing(trials: dict[str, str]) -> str:
    """Such as `final; repeat 0 fold 0, fold 1; repeat 1 fold 0, fold 1`."""
    text, last = "", ""
    for name, link in trials.items():
        repeat, fold, number = name.partition(" fold ")
        if not fold:
            entry = f"; [{name}]({link})"
        else:
            entry = f"{',' if repeat == last else f'; {repeat}'} [fold {number}]({link})"
        if len(text + entry) > ROOM_FOR_LINKS:
            return f"{text[2:]}; and others"
        text, last = text + entry, repeat
    return text[2:]


def of_study(trials: str) -> str:
    return f"See this study's [trials]({trials}), best first."


def as_text(text: str) -> str:
    """Markdown that shows the text as it is, with no link, picture, emoji or markup."""
    special = r"[\\`*_\[\]<>&#|~@:$]|(?<=www)\."
    return re.sub(special, lambda found: f"&#{ord(found[0])};", " ".join(text.split()), flags=re.I)
