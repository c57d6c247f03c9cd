"""One HTML page on a table, with no tuning."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nestling.data import sample_size
from nestling.data.checks.advice import REFUSED
from nestling.data.checks.findings import Check
from nestling.data.dataset import Dataset
from nestling.data.load import load
from nestling.data.roles.target import Target
from nestling.data.spec import DatasetSpec
from nestling.data.wording import quoted
from nestling.naming import HIDDEN_FILTER
from nestling.report.disclosure import hides_filter
from nestling.report.exploring import numbers, plots
from nestling.report.exploring.correlation import similar_first, spearman
from nestling.report.outcomes import PAGES
from nestling.report.page import write_page
from nestling.settings import Method
from nestling.tasks import TASKS, Task

MAX_FEATURES = 1_000
MAX_DRAWN = 32
MAX_PAIRS = 200
MAX_SAMPLED_ROWS = 5_000
REDUNDANT = 0.9
MOSTLY_MISSING = 0.5


def explore(method: Method, path: str | Path) -> None:
    """Rows are described by the target's classes: for a number, its halves."""
    spec, task, targets = method.dataset, TASKS[method.task], []

    def read_target(*arguments: Any) -> Target:
        targets.append(task.read_target(*arguments))
        return targets[-1]

    dataset = load(spec, False, read_target)
    target = next(each for each in targets if len(each.y) == len(dataset.y))
    areas = np.array(
        [
            target.strength(values, name in dataset.levels)
            for name, values in zip(dataset.features, dataset.X.T, strict=True)
        ]
    )
    best = np.argsort(-areas, kind="stable")[:MAX_FEATURES]
    rows = _sample(dataset.y)
    missing = np.isnan(dataset.X).mean(axis=0)
    # The emptiest features need not be among the best.
    emptiest = np.argsort(-missing, kind="stable")[: min(np.count_nonzero(missing), MAX_FEATURES)]
    profiles = {column: numbers.profile(dataset, column) for column in {*best, *emptiest}}
    empty = dataset.account.left_out.get("empty", []) if dataset.account else []
    write_page(
        "explore.html",
        path,
        dataset=dataset,
        checks=[*_data_checks(dataset, spec), *_gap_checks(dataset, missing, empty)],
        refused=REFUSED,
        shown=len(best),
        sampled=len(rows),
        classes=_balance(dataset),
        overview=PAGES[task.name].overview(dataset),
        target=target,
        task=task,
        needs=_needs(dataset, task),
        n_patients=len(np.unique(dataset.rows if dataset.groups is None else dataset.groups)),
        repeated=dataset.splits_patients
        or (dataset.groups is not None and dataset.groups.max() + 1 < len(dataset.y)),
        complete=int((~np.isnan(dataset.X).any(axis=1)).sum()),
        profiles=[profiles[column] for column in np.sort(best)],
        gaps=[profiles[column] for column in emptiest],
        n_with_gaps=np.count_nonzero(missing),
        ranking=_ranking(dataset, rows, best, areas),
        drawn=min(len(best), MAX_DRAWN),
        distributions=plots.distributions(dataset, best[:MAX_DRAWN].tolist()),
        **_correlation(dataset, rows, np.sort(best)),
    )


def _data_checks(dataset: Dataset, spec: DatasetSpec) -> Iterable[Check]:
    """A refusal's advice can repeat the filter, to add to it."""
    if not spec.filter or not hides_filter(spec, dataset.account):
        return dataset.checks
    return [Check(c.name, c.message.replace(spec.filter, HIDDEN_FILTER)) for c in dataset.checks]


def _gap_checks(dataset: Dataset, missing: np.ndarray, empty: list[str]) -> Iterator[Check]:
    if empty:
        yield Check("empty-column", f"{quoted(empty)}: empty in every row, and left out.")
    order = np.argsort(-missing, kind="stable")
    if names := [dataset.features[column] for column in order if missing[column] >= MOSTLY_MISSING]:
        share = f"{'up to ' if len(names) > 1 else ''}{missing.max():.1%}"
        yield Check(
            "mostly-missing",
            f"{quoted(names)}: missing in {share} of rows. Training fills the gaps in, but this "
            "page's figures rest on the rows that have a value.",
        )


def _sample(y: np.ndarray) -> np.ndarray:
    """About MAX_SAMPLED_ROWS rows. A rare class keeps enough to be learned."""
    rng = np.random.default_rng(0)
    classes = [rng.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
    kept = [rows[: max(50, len(rows) * MAX_SAMPLED_ROWS // len(y))] for rows in classes]
    return np.sort(np.concatenate(kept))


def _balance(dataset: Dataset) -> list[dict[str, Any]]:
    patients = np.arange(len(dataset.y)) if dataset.groups is None else dataset.groups
    members = ((name, dataset.y == label) for label, name in enumerate(dataset.classes))
    return [
        {
            "name": name,
            "rows": int(rows.sum()),
            "share": float(rows.mean()),
            "patients": len(np.unique(patients[rows])),
        }
        for name, rows in members
    ]


def _needs(dataset: Dataset, task: Task) -> dict[float, sample_size.Need]:
    """By the R² that the model is expected to have."""
    parameters = sample_size.n_parameters(dataset.features, dataset.levels)
    return {
        strength: task.needed(dataset, parameters, strength)
        for strength in (sample_size.USUAL_STRENGTH, 0.3, 0.5)
    }


def _ranking(
    dataset: Dataset, rows: np.ndarray, best: np.ndarray, areas: np.ndarray
) -> list[dict[str, Any]]:
    gains = numbers.information_gain(dataset.X[np.ix_(rows, best)], dataset.y[rows])
    ranks = np.argsort(np.argsort(-gains, kind="stable")) + 1
    return [
        {
            "name": dataset.features[column],
            "auc": areas[column],
            "gain": gain,
            "relative_gain": gain / (gains.max() or 1),
            "gain_rank": rank,
        }
        for column, gain, rank in zip(best, gains, ranks, strict=True)
    ]


def _correlation(dataset: Dataset, rows: np.ndarray, columns: np.ndarray) -> dict[str, Any]:
    # The codes of three or more categories have no order to correlate.
    ordered = [c for c in columns if len(dataset.levels.get(dataset.features[c], ())) <= 2]
    if len(ordered) < 2:
        return {"correlation": None}
    names = [dataset.features[column] for column in ordered]
    # Codes follow the order of the rows, which should not decide a sign.
    signs = [-1 if dataset.levels.get(n) != dataset.contrasts.get(n) else 1 for n in names]
    matrix, is_rough = spearman(dataset.X[np.ix_(rows, ordered)] * signs)
    first, second = np.nonzero(np.triu(np.abs(matrix) >= REDUNDANT, 1))
    strongest = np.argsort(-np.abs(matrix[first, second]), kind="stable")
    strongest = strongest[~is_rough[first, second][strongest]][:MAX_PAIRS]
    order = similar_first(matrix)
    return {
        "correlation": plots.correlation(
            matrix[np.ix_(order, order)], [names[index] for index in order]
        ),
        "redundant": REDUNDANT,
        "n_rough": int(is_rough.sum()) // 2,
        "n_pairs": len(first),
        "pairs": [
            (names[a], names[b], matrix[a, b])
            for a, b in zip(first[strongest], second[strongest], strict=True)
        ],
    }
