"""What was understood: as the lines that open every run, and as facts for the report."""

from dataclasses import replace

import numpy as np

from nestling.data.account import Account
from nestling.data.cells.column import Column
from nestling.data.cells.table import Table
from nestling.data.checks.findings import Findings
from nestling.data.copies import copied, patterns
from nestling.data.roles.features import Features
from nestling.data.roles.patients import Patients
from nestling.data.roles.target import Target
from nestling.data.spec import DatasetSpec
from nestling.data.wording import count, listing, shortened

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
        target.in_words(patients.numbers),
        _features(features),
        _strongest(alone, target.strength_name),
        left_out and f"Not features: {left_out}.",
        *findings.notes,
        _copies(features.X),
    )
    return tuple(filter(None, lines))


def give_account(
    table: Table,
    spec: DatasetSpec,
    features: Features,
    target: Target,
    patients: Patients,
    findings: Findings,
) -> Account:
    kept = {column.name for name in spec.keep for column in table.named(name)}
    gaps, numbers = np.isnan(features.X), patients.numbers
    return Account(
        n_filtered=findings.n_filtered,
        n_unlabelled=findings.n_unlabelled,
        n_split_patients=int(numbers.max()) + 1 if patients.split and numbers is not None else None,
        merged=target.merged,
        left_out=dict(findings.left_out),
        kept=[name for name in features.names if name in kept],
        one_hot=[name for name, levels in features.levels.items() if len(levels) > 2],
        units=features.units,
        n_gaps=int(gaps.sum()),
        n_incomplete_rows=int(gaps.any(axis=1).sum()),
        marked={name: n for name in features.names if (n := _n_marked(table[name]))},
        wild=findings.wild,
    )


def _n_marked(column: Column) -> int:
    if not column.markers or not column.gaps.any():
        return 0
    undeclared = replace(column.take(np.flatnonzero(column.gaps)), markers=frozenset())
    return int((~undeclared.gaps).sum())


def _patients(patients: Patients) -> str:
    if patients.numbers is None:
        return "each taken as one patient"
    handling = "split by row" if patients.split else "kept together"
    return f"{count(patients.numbers.max() + 1, 'patient')} ({patients.source}, {handling})"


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


def _strongest(alone: dict[str, float], measure: str) -> str:
    """A column that should not be there usually comes first."""
    ranked = sorted(
        ((n, a) for n, a in alone.items() if not np.isnan(a)), key=lambda item: -item[1]
    )
    names = shortened([name for name, _ in ranked[:MOST_NAMED]])
    named = ", ".join(f"{name} {area:.2f}" for name, (_, area) in zip(names, ranked, strict=False))
    which = "each feature" if len(ranked) <= MOST_NAMED else "the strongest features"
    return named and f"{measure} of {which} alone, on all rows: {named}."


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
