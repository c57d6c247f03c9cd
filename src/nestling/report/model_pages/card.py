"""What a model card says of any model."""

from collections.abc import Iterator

from nestling.nested.designs import design_of
from nestling.pipeline.families import family_named
from nestling.registered import Registered
from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.methods import on_data
from nestling.report.model_pages import history
from nestling.report.outcomes import pages_of
from nestling.results import JobResult
from nestling.settings import Method
from nestling.stats.cohorts import cohorts
from nestling.stats.comparison import difference_from, ranked
from nestling.stats.metrics import EVERY_METRIC, usual_metric
from nestling.tasks import TASKS

_STEPS_KEEP = {"KNNImputer": "rows", "QuantileTransformer": "values"} | dict.fromkeys(
    (
        *("SimpleImputer", "IterativeImputer", "StandardScaler", "RobustScaler", "MinMaxScaler"),
        *("PowerTransformer", "PCA", "CorrelationFilter"),
    ),
    "coefficients",
)
_HOLDINGS = {
    "rows": "The registered model holds rows of its training table, as {} must. Share it only as "
    "you would share the table.",
    "unknown": "Nestling cannot tell what {} keeps, so take the registered model to hold rows of "
    "its training table.",
    "values": "The registered model holds each column's training values, for {}, but no rows.",
    "splits": "The registered model holds no patient's row. A leaf of {} may describe very few "
    "patients.",
    "coefficients": "The registered model holds no patient's row.",
}
"""A sentence for each thing that a model may keep of its table, the gravest first."""


def summary(registered: Registered) -> list[str]:
    job = registered.job
    updated = f" and recalibrated on {registered.history[-1].cohort}" if registered.history else ""
    return [
        f"It predicts {pages_of(job).predicts(job)} from {len(job.model.inputs):,} of the table's "
        f"columns. It is {words.model(job.method)}, fitted on {words.size(job)} of "
        f"{job.data.name}{updated}.",
        history.decision_in_words(job),
        history.score_in_words(registered),
    ]


def cohort(job: JobResult) -> Iterator[str]:
    yield " ".join(on_data.cohort(job))
    if job.data.weight:
        yield (
            f"Rows counted by their weight in “{job.data.weight}”, in the fit and in all estimates."
        )
    yield from (check.message for check in job.checks)


def performance_table(registered: Registered) -> PageTable:
    job = registered.job
    if registered.history:
        return history.before_and_after(registered.history[-1])
    key, untuned = job.untuned
    mean = " Each is a mean over the classes." if job.per_class else ""
    return history.side_by_side(
        f"Estimates with 95% intervals, from {design_of(job.method).in_words()}. They describe the "
        f"procedure that built the model, and are not corrected for its job being picked.{mean}",
        {
            f"This model{' (OPTIMISTIC)' if job.optimistic else ''}": job.estimates,
            words.capital(untuned): job.yardstick_estimates[key],
        },
    )


def performance(registered: Registered) -> Iterator[Block]:
    yield performance_table(registered)
    if picked := registered.corrected:
        metric, n_jobs, estimate = picked
        label = EVERY_METRIC[metric].label if metric in EVERY_METRIC else metric
        yield (
            f"Its job was the best of {n_jobs}. Corrected for that, its {label} is {estimate}. "
            "Report this one."
        )
    for step in registered.history:
        is_last = step is registered.history[-1]
        yield " ".join(history.recalibration_in_words(step, registered.job if is_last else None))


def holdings(method: Method) -> str:
    """Whether the model holds patients' rows. Resampling leaves nothing behind."""
    kept: dict[str, str] = {}
    for own in method.single_methods():
        kept[words.spoken(own.model.target)] = family_named(own.model.target).keeps
        for name, step in own.steps.items():
            if step.target and name != "resample":
                keeps = _STEPS_KEEP.get(step.target.rpartition(".")[2], "unknown")
                kept[words.spoken(step.target)] = "unknown" if step.sources else keeps
    gravest = next(each for each in _HOLDINGS if each in kept.values())
    parts = words.series(name for name, keeps in kept.items() if keeps == gravest)
    return (
        f"{_HOLDINGS[gravest].format(parts)} These exported files hold none: only counts, ranges, "
        "quartiles and the names of categories."
    )


def additive_alternative(job: JobResult, others: list[JobResult]) -> str:
    """How far the best additive job on the same splits lies behind."""
    metric = EVERY_METRIC.get(job.method.metric, usual_metric(job.method.task))
    everyone = [job, *(each for each in others if each.run_id != job.run_id)]
    rivals = [
        each for each in cohorts(everyone)[0].honest if each is not job and _is_additive(each)
    ]
    advice = ""
    if rivals and not job.optimistic:
        name, best = ranked(rivals, metric.name)[0]
        what, rival = f"The best additive job, {name} (run {best.run_id}),", best.predictions
        estimate = best.estimates[metric.name]
    else:
        key, untuned = job.untuned
        lacking = "is set against an optimistic one" if job.optimistic else "shares its splits"
        what, rival = f"No additive job {lacking}, but {untuned}", job.yardsticks[key]
        estimate = job.yardstick_estimates[key][metric.name]
        linear = TASKS[job.method.task].untuned_model.name
        advice = f" For a model with an equation, run the job again with -m model={linear},spline."
    difference = words.difference(difference_from(job, rival, metric))
    return f"{what} has {metric.label} {estimate}. That minus this job's is {difference}.{advice}"


def _is_additive(job: JobResult) -> bool:
    steps = job.method.steps
    is_bent = any(words.spoken(each.target).endswith(" transform") for each in steps.values())
    has_terms = bool(job.weights) or family_named(job.method.model.target).is_additive
    return has_terms and not (is_bent or job.members or job.method.step("transform").target)
