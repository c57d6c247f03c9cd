"""The lines that open every run: what was understood."""

import numpy as np

from nestling.data.checks.findings import Findings
from nestling.data.copies import copied, patterns
from nestling.data.features import Features
from nestling.data.patients import Patients
from nestling.data.target import Target
from nestling.data.wording import count, listing, shorten

MOST_NAMED = 8


def summarise(
    name: str,
    features: Features,
    target: Target,
    patients: Patients,
    findings: Findings,
    alone: dict[str, float],
) -> tuple[str, ...]:
    left_out = "; ".join(f"{listing(names)} ({why})" for why, names in findings.left_out.items())
    lines = (
        f"{name}: {count(len(target.y), 'row')}, {_patients(patients)}.",
        _classes(target, patients),
        _features(features),
        _strongest(alone),
        left_out and f"Not features: {left_out}.",
        *findings.notes,
        _copies(features.X),
    )
    return tuple(filter(None, lines))


def _patients(patients: Patients) -> str:
    if patients.numbers is None:
        return "each taken as one patient"
    handling = "split by row" if patients.split else "kept together"
    return f"{count(patients.numbers.max() + 1, 'patient')} ({patients.source}, {handling})"


def _classes(target: Target, patients: Patients) -> str:
    counts = np.bincount(target.y, minlength=len(target.classes))
    if len(counts) != 2:
        sizes = (f"{label} ({size:,})" for label, size in zip(target.classes, counts, strict=True))
        return f"Target '{target.column.name}': {len(counts)} classes: {listing(sizes, 10)}."
    share = f"{counts[1] / counts.sum():.1%}"
    if patients.numbers is not None:
        share += ", " + count(len(np.unique(patients.numbers[target.y == 1])), "patient")
    return (
        f"Target '{target.column.name}': the event is '{target.classes[1]}' in "
        f"{count(counts[1], 'row')} ({share}), against '{target.classes[0]}' in {counts[0]:,}. "
        f"{target.remark}"
    ).strip()


def _features(features: Features) -> str:
    kinds = f"{len(features.names) - len(features.levels):,} numeric"
    if features.levels:
        kinds += f", {len(features.levels):,} categorical ({listing(features.levels)})"
    gaps = np.isnan(features.X)
    missing = count(gaps.sum(), "missing value") + f" ({gaps.mean():.1%})"
    converted = f" Units converted: {listing(features.units)}." if features.units else ""
    return (
        f"{count(len(features.names), 'feature')}: {kinds}; "
        f"{missing if gaps.any() else 'no missing values'}.{converted}"
    )


def _strongest(alone: dict[str, float]) -> str:
    """A column that should not be there usually comes first."""
    ranked = sorted(
        ((n, a) for n, a in alone.items() if not np.isnan(a)), key=lambda item: -item[1]
    )
    named = ", ".join(f"{shorten(name)} {area:.2f}" for name, area in ranked[:MOST_NAMED])
    which = "each feature" if len(ranked) <= MOST_NAMED else "the strongest features"
    return named and f"AUC of {which} alone, on all rows: {named}."


def _copies(X: np.ndarray) -> str:
    pattern = patterns(X)
    is_copy = copied(X, pattern)
    copies = int(is_copy.sum()) - len(np.unique(pattern[is_copy]))
    by_chance = len(X) - (pattern.max() + 1) - copies
    parts = []
    if copies:
        parts.append(
            f"{count(copies, 'copied row')}: each shares a fold with its original, unless "
            "together they outgrow one."
        )
    if by_chance:
        parts.append(f"{count(by_chance, 'repeated row')} that chance explains: split freely.")
    return " ".join(parts)
