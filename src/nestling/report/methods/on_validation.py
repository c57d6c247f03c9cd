"""The methods' sentences on the splits, the statistics and the software."""

from collections.abc import Iterator

from nestling.data.wording import count, p_equals
from nestling.nested.designs import design_of
from nestling.nested.summary import PACKAGES as USUAL
from nestling.report import words
from nestling.report.disclosure import redact
from nestling.report.methods.on_analyses import analyses
from nestling.report.outcomes import pages_of
from nestling.report.section import Section
from nestling.report.vocabulary import VOCABULARY
from nestling.results import JobResult
from nestling.stats.metrics import tuned_metric
from nestling.tasks import TASKS

PACKAGES = {"nestling": "Nestling", "scikit-learn": "scikit-learn", "optuna": "Optuna"}


def splits(result: JobResult) -> Iterator[str]:
    method, data = result.method, result.data
    design, model = design_of(method), VOCABULARY[method.task].model
    drawn = design.how_drawn(method.seed, TASKS[method.task].stratified_by)
    yield f"Performance was estimated by {design.in_words()}{drawn}."
    if result.splits_patients:
        yield (
            "One patient's rows could fall on both sides of a split, which makes the estimates "
            "optimistic."
        )
    elif data.n_patients is None:
        yield "Each row was taken to be a different patient."
    elif data.n_patients < data.n_rows:
        yield "Each patient's rows were kept on one side of every split."
        if group := method.dataset.group:
            yield f"A patient here means the rows that the column '{group}' groups together."
    if data.weight:
        yield (
            f"Rows were weighted by the column “{data.weight}” in fitting the {model}, in "
            f"calibration and in every metric, but not in the steps before the {model}."
        )
    if _joins_copies(result):
        yield (
            "Rows that copied each other's features were kept together, which left "
            f"{count(data.n_blocks or 0, 'block')} of rows to split."
        )


def statistics(section: Section) -> Iterator[str]:
    result = section.leader.result
    own = [result.method.metric] if result.method.own_metric else []
    if result.predictions.split.max() > 0 and (means := VOCABULARY[result.method.task].set_means):
        yield (
            f"{words.series([*means, *own])} are means over test sets; other metrics pool test "
            f"{result.method.unit}s."
        )
    yield from _intervals(result)
    yield from pages_of(result).metrics(result)
    yield from _own_metric(result)
    yield from _comparisons(section)
    yield from _permutations(section)
    yield from analyses(section)
    yield _software(result)


def _joins_copies(result: JobResult) -> bool:
    data = result.data
    return data.n_blocks is not None and data.n_blocks < (data.n_patients or data.n_rows)


def _units(result: JobResult) -> str:
    """What the intervals and the permutations take to be independent."""
    if _joins_copies(result):
        return "those blocks"
    return "whole patients" if _has_repeats(result) else "rows"


def _has_repeats(result: JobResult) -> bool:
    return (result.data.n_patients or result.data.n_rows) < result.data.n_rows


def _intervals(result: JobResult) -> Iterator[str]:
    if result.method.unit == "patient":
        yield (
            f"The {VOCABULARY[result.method.task].model} was fitted on rows. Its scores were "
            "averaged over each patient's rows before calibration, so tuning, decisions and "
            "metrics all count patients."
        )
    elif _has_repeats(result):
        yield "Metrics count rows, so a patient with more rows weighs more."
    yield (
        f"The 95% intervals are Wilson-type score intervals on a variance over {_units(result)} "
        "(the infinitesimal jackknife), widened to allow for the choice of training rows."
    )
    if result.splits_patients:
        yield "They take one patient's rows to be independent, and so may be too narrow."
    if result.data.classes:
        yield (
            "The intervals of metrics that depend on the decision rule also allow for the final "
            "model's rule differing from those that were tested."
        )


def _own_metric(result: JobResult) -> Iterator[str]:
    if (own := result.method.own_metric) is None:
        return
    call = redact(words.argument({"_target_": own.function.target} | own.function.params))
    what = f"our function {call} of the predicted {own.takes if result.data.classes else 'values'}"
    if own.takes == "estimator":
        what = "a scikit-learn scorer"
    yield (
        f"The metric {result.method.metric} was {what}. Its interval is instead a t interval on "
        f"{len(result.replicates['job'])} bootstrap samples of {_units(result)}, widened in the "
        "same way."
    )


def _comparisons(section: Section) -> Iterator[str]:
    result = section.leader.result
    untuned, baseline = words.capital(result.untuned[1]), VOCABULARY[result.method.task].baseline
    yield f"{untuned} and {baseline} served as yardsticks."
    if section.comparison is None:
        return
    if len(section.jobs) == 1:
        yield "Differences from them on the same splits were tested by paired t tests."
        return
    yield (
        "Differences on the same splits were tested by paired t tests, with Holm's adjustment over "
        "all pairs of configurations, and for each yardstick over all configurations. The best "
        "one's estimate was corrected for its selection by a normal approximation to the "
        "bootstrap bias correction of Tsamardinos et al. (2018)."
    )


def _permutations(section: Section) -> Iterator[str]:
    result = section.leader.result
    if test := result.permutations:
        caveat = ", not adjusted for picking the best" if len(section.jobs) > 1 else ""
        yield (
            f"In a permutation test of its {tuned_metric(result.method).label}, the whole "
            f"procedure was run {count(len(test.null), 'more time')} with the outcome shuffled "
            f"among {_units(result)} ({p_equals(test.p_value)}{caveat})."
        )
    if others := sum(job.result.permutations is not None for job in section.jobs[1:]):
        yield f"A permutation test was run for {count(others, 'other configuration')}."


def _software(result: JobResult) -> str:
    names = dict(PACKAGES)
    if str(result.method.step("resample").target).startswith("imblearn."):
        names["imbalanced-learn"] = "imbalanced-learn"
    names |= {name: name for name in result.versions if name not in (*USUAL, "python")}
    used = (f"{text} {result.versions[n]}" for n, text in names.items() if n in result.versions)
    return f"We used {words.series(used)}."
