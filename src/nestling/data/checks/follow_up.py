"""Follow-up times. They predict the outcome that cuts them short, and no new patient has one."""

import re
from typing import Literal

import numpy as np

from nestling.data import wording
from nestling.data.checks.findings import Findings
from nestling.data.checks.identifiers import name_words
from nestling.data.checks.separation import feature_auc

Verdict = Literal["refuse", "name", "pass"]

_UNIT = (
    r"(times?|days?|weeks?|wks|months?|mos|years?|yrs?|duration|dur"
    r"|zeit|tage|monate|temps|jours|mois|tiempo|tempo|d[ií]as|meses)"
)
_FOLLOW_UP = (
    r"(follow ?up|fol|fup?|srv|surv\w*|[a-z]{1,3}fs|os|dss|css|tt[ep]|obs|suivi|seguimiento)"
)
_ENDING = (
    r"(death|dth|died|dead|events?|censor\w*|end|exit|outcome|failure|relapse|recur\w*|progression)"
)
_EVIDENT = re.compile(
    rf"times?|follow ?up|survival|time (in )?{_UNIT}"
    rf"|(.* )?({_FOLLOW_UP} ?(in )?({_UNIT}|length)|({_UNIT}|len|length) ?(of )?{_FOLLOW_UP})( .*)?"
    rf"|(.* )?({_ENDING} ?(?!dur){_UNIT}|({_UNIT}|t) ?{_ENDING})( .*)?"
    rf"|(.* )?({_UNIT}|t) ?(to|2|until|till|before) ?(.* )?({_ENDING}|last)( .*)?"
)
_ABBREVIATED = re.compile(r"[a-z]{0,4}time\w*")
_POSSIBLE = re.compile(rf"t[12]?|t?stop|(.* )?(\w*time\w*|{_UNIT}\d*|{_FOLLOW_UP}|follow\w*)( .*)?")
_UNTIL = re.compile(rf"{_UNIT} to .*")
_BEFOREHAND = re.compile(
    r"\b(age\b|since|before|prior|prev|onset|smok|pack|educ|school|gest|per\b|last\b|past\b)"
    r"|^(day|week|month|year)$"
)


def is_named_as_time(name: str) -> bool:
    return any(pattern.fullmatch(name_words(name)) for pattern in (_EVIDENT, _POSSIBLE))


def is_follow_up_name(name: str) -> bool:
    words = name_words(name)
    return any(re.fullmatch(each, words) for each in (_EVIDENT, _ABBREVIATED, _UNIT))


def is_status_name(name: str) -> bool:
    return bool(re.search(rf"\b({_ENDING}|cens|f?u?stat(us)?|alive)\b", name_words(name)))


def check_follow_up(
    columns: dict[str, np.ndarray], y: np.ndarray, findings: Findings, has_time: bool = False
) -> None:
    """Refuse a time that predicts the outcome, and name one that only might be a follow-up."""
    doubtful = []
    for name, values in columns.items():
        known = ~np.isnan(values)
        verdict, area = _judge(name_words(name), values[known], y[known])
        if verdict == "refuse":
            as_time = f" To predict the time to the event, use {wording.setting('time', name)}."
            findings.refuse(
                "follow-up-time",
                f"'{name}' looks like a follow-up time: alone it has an AUC of {area:.2f}, but the "
                "outcome cuts it short, so no new patient has one. Leave it out or, if it is known "
                "beforehand, name it in dataset.keep instead." + ("" if has_time else as_time),
                drop=[name],
            )
        elif verdict == "name":
            doubtful.append(name)
    if doubtful:
        findings.warn(
            "follow-up-time",
            f"{wording.quoted(doubtful)}: may be a follow-up time, which the outcome cuts short. "
            "If it is one, name it in dataset.drop.",
        )


def _judge(words: str, times: np.ndarray, y: np.ndarray) -> tuple[Verdict, float]:
    """The less a name says, the more the values must behave like a follow-up time."""
    is_evident = bool(_EVIDENT.fullmatch(words)) and "age" not in words.split()
    is_later = bool(_UNTIL.fullmatch(words)) or not _BEFOREHAND.search(words)
    is_possible = is_later and bool(_POSSIBLE.fullmatch(words))
    is_cut_off = _ends_with_the_study(times, y)
    if not (is_evident or is_possible or is_cut_off):
        return "pass", np.nan
    area, z = _strongest_separation(times, y)
    # A handful of values are planned visits.
    varies = len(np.unique(times)) >= 8
    if is_evident:
        return "refuse" if varies and z >= 2 and area >= 0.55 else "name", area
    # A clotting time or a gestation never comes near 0. Some follow-up always does.
    if not (varies and z >= 3 and 0 <= np.quantile(times, 0.005) <= 0.2 * np.median(times)):
        return "pass", area
    if is_cut_off or _ABBREVIATED.fullmatch(words):
        return "refuse", area
    # The duration of a disease is longer in those with the event.
    if y.max() == 1 and times[y == 1].mean() > times[y == 0].mean():
        return "pass", area
    least_area = 0.6 if "time" in words or " " not in words else 0.7
    return "refuse" if area >= least_area else "name", area


def _ends_with_the_study(times: np.ndarray, y: np.ndarray) -> bool:
    """Whatever its name: one class mostly has the longest time, which the others never reach."""
    is_longest = times == times.max()
    if is_longest.sum() < 10:
        return False
    is_spared = y == np.bincount(y[is_longest]).argmax()
    early = times[~is_spared]
    return bool(
        len(np.unique(early)) >= 12
        and is_longest[is_spared].mean() >= 0.5
        and is_longest[~is_spared].mean() <= 0.02
    )


def _strongest_separation(times: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The best AUC of a class against the rest, and its standard errors from chance."""
    best = (0.0, 0.5)
    for label, size in enumerate(np.bincount(y)):
        if 0 < size < len(y):
            area = feature_auc(times, (y == label).astype(np.int64), categorical=False)
            error = np.sqrt((len(y) + 1) / (12 * size * (len(y) - size)))
            best = max(best, ((area - 0.5) / error, area))
    return best[::-1]
