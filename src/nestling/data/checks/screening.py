"""Checks on the features against the target, made before any tuning."""

import numpy as np

from nestling.data import sample_size, wording
from nestling.data.cells.spelling import name_key
from nestling.data.checks.findings import Findings
from nestling.data.checks.separation import feature_auc
from nestling.data.roles.features import Features
from nestling.data.roles.patients import Patients
from nestling.data.roles.target import Target
from nestling.data.spec import DatasetSpec

# The best honest feature of the breast cancer table reaches 0.975.
NEAR_PERFECT_AUC = 0.98
_FEW_VALUES = 12


def screen(
    features: Features, target: Target, patients: Patients, spec: DatasetSpec, findings: Findings
) -> dict[str, float]:
    """Refuse or name what is suspect, and return the strength that each feature has alone."""
    y = target.y
    people = np.arange(len(y)) if patients.numbers is None else patients.numbers
    n_people = int(people.max()) + 1
    kept = set(map(name_key, spec.keep))
    copies, strong, alone = [], {}, {}
    for name, values in zip(features.names, np.ascontiguousarray(features.X.T), strict=True):
        known = ~np.isnan(values)
        distinct = _distinct(values[known], len(features.levels.get(name, ())))
        # Among few patients, any value of theirs goes with one outcome by chance.
        as_categories = 0 < 5 * distinct <= min(n_people, known.sum())
        area = 0.5 if name in features.levels else feature_auc(values, y, categorical=False)
        is_known = target.outcome is None and name not in features.levels
        alone[name] = area if is_known else target.strength(values, name in features.levels)
        if as_categories and (distinct > 2 or name in features.levels):
            area = max(area, feature_auc(values, y, categorical=True))
        if name_key(name) not in kept and _is_copy(
            values, distinct, as_categories, area, target, n_people
        ):
            copies.append(name)
        elif area >= NEAR_PERFECT_AUC and np.sort(np.bincount(y[known]))[-2] >= 5:
            strong[name] = area if target.outcome is None else alone[name]
    if copies:
        findings.refuse(
            "target-copy",
            f"{wording.quoted(copies)}: this is the target '{target.column.name}' under another "
            "coding, so a model would only read the answer. Leave it out.",
            drop=copies,
        )
    if strong:
        best = sorted(strong, key=strong.__getitem__, reverse=True)
        findings.warn(
            "near-perfect-feature",
            f"{wording.quoted(best)}: nearly predicts the target alone "
            f"({target.strength_name} {strong[best[0]]:.3f}). Drop it if it is not known before "
            "the outcome.",
        )
    others = zip(features.names, features.X.T, strict=True)
    target.screen(
        {k: v for k, v in others if name_key(k) not in kept and k not in copies}, people, findings
    )
    if shortage := target.shortage(
        people, sample_size.n_parameters(features.names, features.levels)
    ):
        findings.warn(
            "few-events",
            f"{shortage} Unless the model is stronger than is usual, expect wide intervals and "
            "unstable predictions.",
        )
    if patients.split:
        findings.warn(
            "split-patients",
            f"dataset.group=none lets the rows of {n_people:,} patients cross splits, so the "
            "scores are optimistic.",
        )
    return alone


def _distinct(values: np.ndarray, n_levels: int) -> int:
    """The number of values of a feature that could be a code, and 0 for a measurement."""
    if n_levels or len(np.unique(values[:200])) > _FEW_VALUES:
        return n_levels
    distinct = len(np.unique(values))
    return distinct if distinct <= _FEW_VALUES else 0


def _is_copy(
    values: np.ndarray,
    distinct: int,
    as_categories: bool,
    area: float,
    target: Target,
    n_people: int,
) -> bool:
    y, known = target.y, ~np.isnan(values)
    counts = np.bincount(y[known], minlength=len(target.classes))
    if len(counts) == 2 and n_people >= 20 and counts.min() == 0:
        # A cause of death, say, is filled in exactly when there was one.
        return counts.max() == np.bincount(y)[counts.argmax()] >= 5
    if 2 * known.sum() < len(y) or np.count_nonzero(counts) < 2:
        return False
    if target.is_threshold:
        if area == 1 and n_people >= 20 and counts.min() >= 5:
            return True
        if distinct == 2:  # Another cut of the same measurement.
            side = (values[known] == np.nanmax(values)).astype(np.int64)
            cut = feature_auc(target.column.as_codes().numbers[known], side, categorical=False)
            if cut == 1 and np.bincount(side).min() >= 5 and n_people >= 20:
                return True
    # In a smaller table, a strong and honest marker looks like a cut too often.
    can_tell = len(counts) == 2 and counts.min() >= 10 and counts.sum() >= 120
    if area == 1 and can_tell and _is_cut(values[known], y[known]):
        return True
    if not (as_categories or distinct == len(counts)):
        return False
    codes = np.unique(values[known], return_inverse=True)[1]
    return np.count_nonzero(np.bincount(codes * len(counts) + y[known])) == distinct


def _is_cut(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether the classes meet amid a run of close values. Ones that truly differ thin out."""
    lower, upper = sorted((np.unique(values[y == side]) for side in (0, 1)), key=np.min)
    if lower[-1] >= upper[0] or min(len(lower), len(upper)) < 5:
        return False
    both = np.concatenate([lower, upper])
    return bool(upper[4] - lower[-5] <= 2 * np.median(both[9:] - both[:-9]))
