"""Sum up a job's studies as its result."""

import math
import platform
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version

import numpy as np
import pandas as pd

from nestling.components.building import targets_of
from nestling.components.own_files import top_name
from nestling.data.checks.findings import Check
from nestling.data.dataset import Dataset
from nestling.data.sample_size import n_parameters
from nestling.nested.designs import design_of
from nestling.nested.parts import breakdowns
from nestling.nested.permutation import permutation_test
from nestling.nested.plan import Plan, why_optimistic
from nestling.nested.search_space import SearchSpace
from nestling.nested.study import StudyResult
from nestling.nested.units import units_of
from nestling.pipeline.steps import steps_of
from nestling.pipeline.steps.select import feature_costs
from nestling.predictions import Predictions
from nestling.results import SCORE, DataSummary, JobResult, MemberSummary, Selection, StudySummary
from nestling.settings import Method
from nestling.stats import bootstrap
from nestling.stats.breakdowns import is_flat
from nestling.stats.comparison import difference_from, lead_over
from nestling.stats.intervals import estimates
from nestling.stats.metrics import Scored, tuned_metric, usual_metric
from nestling.stats.steadiness import steadiness
from nestling.tasks import TASKS
from nestling.tasks.calibration import MIN_SLOPE

PACKAGES = (
    "nestling",
    "scikit-learn",
    "imbalanced-learn",
    "optuna",
    "rustuna",
    "mlflow",
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "numba",
)


def versions(method: Method) -> dict[str, str]:
    """Of Python, of what every job uses, and of the packages that this job's classes come from."""
    return {"python": platform.python_version()} | _usual_versions() | further_versions(method)


def further_versions(method: Method) -> dict[str, str]:
    """Of packages such as LightGBM. Checking the settings has imported them."""
    names = {top_name(target) for each in method.components() for target in targets_of(each)}
    packages = [
        sys.modules.get(name) for name in sorted(names - {"sklearn", "imblearn", *PACKAGES})
    ]
    return {
        each.__name__: str(each.__version__)
        for each in packages
        if each and hasattr(each, "__version__")
    }


@cache
def _usual_versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES}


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
    task, summaries = TASKS[method.task], [study.summary for study in studies]
    design = design_of(method)
    n_units = len(units_of(np.arange(len(dataset.y)), method, dataset).rows)
    factor, tuned = design.variance_factor(predictions, n_units), tuned_metric(method)
    metrics = [*task.metrics(method).values(), *task.descriptive(final.summary.threshold)]
    rate = design.rate_factor(predictions, n_units)
    found = {name: estimates(each, factor, (), metrics, rate) for name, each in yardsticks.items()}
    found["job"], replicates = estimates(predictions, factor, summaries, metrics, rate), {}
    if tuned.influence is None:
        for name, each in ({"job": predictions} | yardsticks).items():
            replicates[name] = bootstrap.replicates(tuned, each)
            found[name][tuned.name] = bootstrap.estimate(tuned, each, replicates[name], factor)
    overall = found.pop("job")
    is_selecting = any(
        step.drops_features for each in method.single_methods() for step in steps_of(each)
    )
    result = JobResult(
        method=method,
        overrides=overrides,
        data=_describe(dataset, plan, task.facts(dataset)),
        splits_digest=plan.digest,
        tested_digest=predictions.digest,
        optimistic=why_optimistic(method, dataset),
        estimates=overall,
        per_class={
            name: estimates(part, factor, (), metrics, rate)
            for name, part in task.breakdown(predictions, dataset).items()
        },
        yardstick_estimates=found,
        n_predictions=len(predictions.row),
        variance_factor=factor,
        replicates=replicates,
        matrix=Scored.of(predictions).matrix.tolist(),
        studies=summaries[:-1],
        final=final.summary,
        weights=final.weights,
        contrasts={k: pair for k, pair in dataset.contrasts.items() if k in (final.weights or {})},
        selection=_selection(studies, method, dataset) if is_selecting else None,
        breakdowns=list(breakdowns(design, dataset, predictions, factor, task.measurable)),
        steadiness=steadiness(predictions),
        tuning=plan.tuning,
        permutations=(
            permutation_test(overall[method.metric].value, null, tuned.sign) if null else None
        ),
        checks=[*dataset.checks, *_checks(method, dataset, summaries), *_flatness(studies)],
        versions=versions(method),
        predictions=predictions,
        yardsticks=yardsticks,
        trials=pd.DataFrame(
            {"study": study.summary.name, "number": trial.number, "generation": trial.generation}
            | {"value": trial.value, "error": trial.error}
            | ({"stopped": trial.stopped} if method.pruner == "race" else {})
            | ({"score": trial.metrics.get(tuned.name)} if method.select.penalty else {})
            | trial.params
            for study in studies
            for trial in study.trials
        ),
        model=final.predictor,
    )
    for name, weight in final.summary.member_weights.items():
        alone = Predictions.join([study.members[name] for study in outer if study.members])
        result.members.append(_member(name, weight, alone, result))
    result.checks += _weak_final_model(result)
    result.leads = {name: lead_over(result, SCORE + name) for name in dataset.scores}
    return result


def _member(name: str, weight: float, alone: Predictions, blend: JobResult) -> MemberSummary:
    # A bootstrap for each member would take longer than the job.
    metric = (
        usual_metric(blend.method.task) if blend.method.own_metric else tuned_metric(blend.method)
    )
    rate = design_of(blend.method).rate_factor(alone, blend.n_units)
    (estimate,) = estimates(alone, blend.variance_factor, (), [metric], rate).values()
    difference = difference_from(blend, alone, metric)
    return MemberSummary(
        name=name, weight=weight, metric=metric.name, estimate=estimate, difference=difference
    )


def _describe(dataset: Dataset, plan: Plan, facts: dict[str, float]) -> DataSummary:
    return DataSummary(
        name=dataset.name,
        digest=dataset.digest,
        target=dataset.target,
        width=dataset.width,
        n_rows=len(dataset.y),
        n_patients=None if dataset.groups is None else len(np.unique(dataset.groups)),
        classes=dataset.classes,
        class_counts=np.bincount(dataset.y).tolist()[: len(dataset.classes)],
        outcome_facts=facts,
        features=dataset.features,
        categorical=list(dataset.levels),
        lines=dataset.summary,
        weight=dataset.carried_names.get("weight"),
        scores=tuple(dataset.scores),
        n_parameters=n_parameters(dataset.features, dataset.levels),
        patients_by_class=dataset.patients_by_class,
        account=dataset.account,
        n_blocks=int(plan.blocks.max()) + 1,
    )


def _selection(all_studies: list[StudyResult], method: Method, dataset: Dataset) -> Selection:
    *studies, final = all_studies
    sets = [set(study.summary.features) for study in studies]
    chosen = np.array([[name in each for name in dataset.features] for each in sets])
    by_chance = chosen.mean() * (1 - chosen.mean())
    stability = math.nan
    if len(studies) > 1:
        stability = 1 - chosen.var(axis=0, ddof=1).mean() / by_chance if by_chance else 1.0
    frequency = dict(zip(dataset.features, chosen.mean(axis=0).tolist(), strict=True))
    cost = None
    if method.select.costs and final.predictor:
        cost = float(
            feature_costs(method, dataset) @ np.isin(dataset.features, final.predictor.used)
        )
    return Selection(frequency=frequency, stability=stability, cost=cost)


def _weak_final_model(result: JobResult) -> Iterator[Check]:
    """The estimate describes the outer searches, and the final one may have done far worse."""
    metric, estimate = tuned_metric(result.method), result.estimate
    own = result.final.inner[metric.name]
    inner = float(np.median([study.inner[metric.name] for study in result.studies]))
    # The interval's worse end has already moved to take in such a model, so it is no measure.
    best = estimate.low if metric.lower_is_better else estimate.high
    if (
        result.final.n_trials > 1
        and metric.sign * (inner - own) > 2 * abs(best - estimate.value) > 0
    ):
        yield Check(
            "weak-final-model",
            f"The search on all rows reached an inner {metric.name} of {own:.3g}, where the others "
            f"reached {inner:.3g}. Its model may be worse than the estimate says. Raise n_trials.",
        )


def _flatness(studies: list[StudyResult]) -> Iterator[Check]:
    *outer, final = studies
    n_flat = sum(is_flat(study.predictions) for study in outer if study.predictions)
    models = [f"{n_flat} of the {len(outer)} outer models"] if n_flat else []
    if final.predictor and (final.predictor.rule.slope <= MIN_SLOPE).all():
        models.append("the model that was fitted on all rows")
    if models:
        yield Check(
            "flat-risks",
            f"Everyone gets nearly the same risk from {' and from '.join(models)}, since the inner "
            "folds showed no signal, or a reversed one.",
        )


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
