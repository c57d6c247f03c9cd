"""A job's studies to its result."""

import math
import platform
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version

import numpy as np
import pandas as pd

from nestling.data.checks.findings import Check
from nestling.data.dataset import Dataset
from nestling.nested.permutation import permutation_test
from nestling.nested.plan import Plan, why_optimistic
from nestling.nested.search_space import SearchSpace
from nestling.nested.study import StudyResult
from nestling.results import DataSummary, JobResult, Predictions, Selection, StudySummary
from nestling.settings import Method
from nestling.stats.intervals import estimates
from nestling.stats.metrics import measure_predictions

PACKAGES = (
    "nestling",
    "scikit-learn",
    "imbalanced-learn",
    "optuna",
    "mlflow",
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "numba",
)


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def summarise(
    method: Method,
    overrides: tuple[str, ...],
    dataset: Dataset,
    plan: Plan,
    studies: list[StudyResult],
    null: list[float],
) -> JobResult:
    """`studies` are in the plan's order, so the final one is last."""
    *outer, final = studies
    predictions = Predictions.join([study.predictions for study in outer if study.predictions])
    parts = [study.yardsticks or {} for study in outer]
    yardsticks = {name: Predictions.join([part[name] for part in parts]) for name in parts[0]}
    n_rows, many = len(dataset.y), len(dataset.classes) > 2
    summaries = [study.summary for study in studies]
    overall = estimates(predictions, n_rows, summaries)
    return JobResult(
        method=method,
        overrides=overrides,
        data=_describe(dataset, plan),
        splits_digest=plan.digest,
        optimistic=why_optimistic(method, dataset),
        estimates=overall,
        per_class={
            name: estimates(predictions.against_rest(index), n_rows)
            for index, name in enumerate(dataset.classes if many else ())
        },
        yardstick_estimates={name: estimates(each, n_rows) for name, each in yardsticks.items()},
        matrix=measure_predictions(predictions)[1].tolist(),
        studies=summaries[:-1],
        final=final.summary,
        weights=final.weights,
        contrasts={k: pair for k, pair in dataset.contrasts.items() if k in (final.weights or {})},
        selection=None if method.select.method == "none" else _selection(summaries[:-1], dataset),
        permutations=(
            permutation_test(overall[method.metric].value, null, method.metric) if null else None
        ),
        checks=[*dataset.checks, *_checks(method, dataset, summaries)],
        versions=versions(),
        predictions=predictions,
        yardsticks=yardsticks,
        trials=pd.DataFrame(
            {"study": study.summary.name, "number": trial.number, "generation": trial.generation}
            | {"value": trial.value, "error": trial.error}
            | trial.params
            for study in studies
            for trial in study.trials
        ),
        model=final.predictor,
    )


def _describe(dataset: Dataset, plan: Plan) -> DataSummary:
    return DataSummary(
        name=dataset.name,
        digest=dataset.digest,
        target=dataset.target,
        width=dataset.width,
        n_rows=len(dataset.y),
        n_patients=None if dataset.groups is None else len(np.unique(dataset.groups)),
        classes=dataset.classes,
        class_counts=np.bincount(dataset.y).tolist(),
        features=dataset.features,
        categorical=list(dataset.levels),
        lines=dataset.summary,
        account=dataset.account,
        n_blocks=int(plan.blocks.max()) + 1,
    )


def _selection(studies: list[StudySummary], dataset: Dataset) -> Selection:
    sets = [set(study.features) for study in studies]
    chosen = np.array([[name in each for name in dataset.features] for each in sets])
    by_chance = chosen.mean() * (1 - chosen.mean())
    stability = math.nan
    if len(studies) > 1:
        stability = 1 - chosen.var(axis=0, ddof=1).mean() / by_chance if by_chance else 1.0
    frequency = dict(zip(dataset.features, chosen.mean(axis=0).tolist(), strict=True))
    return Selection(frequency=frequency, stability=stability)


def _checks(method: Method, dataset: Dataset, studies: list[StudySummary]) -> Iterator[Check]:
    for name, each in SearchSpace(method, len(dataset.features)).ranges.items():
        if each.low is None or each.high is None or each.low == each.high or name == "select.k":
            continue
        scale = math.log if each.log else float
        span = scale(each.high) - scale(each.low)
        # A count that a small fold cut down to below its range was not the search's choice.
        best = [s.params[name] for s in studies if s.params.get(name, -math.inf) >= each.low]
        for side, bound in (("low", each.low), ("high", each.high)):
            near = sum(abs(scale(value) - scale(bound)) <= 0.02 * span for value in best)
            if near > len(studies) / 2:
                yield Check(
                    "edge-of-range",
                    f"The best {name} was at the {side} end of its range ({bound:g}) in {near} of "
                    f"{len(studies)} studies. If it can go further, move space.{name}.{side}.",
                )
    failed, total = sum(s.n_failed for s in studies), sum(s.n_trials for s in studies)
    if failed:
        yield Check("failed-trials", f"{failed} of {total} trials failed. Their runs say why.")
    if unconverged := sum(not study.converged for study in studies):
        yield Check(
            "not-converged",
            f"{unconverged} of {len(studies)} refitted models stopped at their iteration cap. "
            "Raise model.max_iter.",
        )
