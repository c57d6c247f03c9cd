"""The methods' sentences on calibration, sites, periods, subgroups and existing scores."""

from collections.abc import Iterator

from nestling.data.wording import count
from nestling.nested.designs import design_of
from nestling.report import words
from nestling.report.section import Section
from nestling.report.vocabulary import VOCABULARY
from nestling.results import SCORE, Breakdown, JobResult
from nestling.stats.breakdowns import FEWEST_OF_A_CLASS, FEWEST_PATIENTS
from nestling.stats.cohorts import differ_in_features
from nestling.stats.metrics.reliability import NET_BENEFIT, RATIO

POOLED = {
    "roc_auc": "logit AUC",
    "c_index": "logit C index",
    "rmse": "log RMSE",
    "mean_error": "mean error",
    "calibration_slope": "slope",
    "observed_expected": "log ratio",
}


def analyses(section: Section) -> Iterator[str]:
    result = section.leader.result
    if {RATIO.name, "mean_error"} & result.estimates.keys():
        how = VOCABULARY[result.method.task].calibration
        yield f"Calibration was measured on the held-out predictions, {how}."
    if NET_BENEFIT in result.estimates:
        yield "Net benefit was that of acting on them from the final model's threshold up."
    for each in result.breakdowns:
        yield from {"site": _sites, "period": _periods}.get(each.kind, lambda _: ())(each)
    yield from _subgroups(result)
    yield from _scores(section)
    if differ_in_features([job.result for job in section.jobs]):
        yield (
            "Configurations with other features had the same rows and splits, and were paired too."
        )
    if result.steadiness:
        yield (
            f"Stability was the range of each {result.method.unit}'s held-out risks over the "
            "repeats."
        )
    if result.data.n_parameters:
        yield "The sample size was set against the criteria of Riley et al. (2019)."


def _sites(sites: Breakdown) -> Iterator[str]:
    n_lacking = sum(not {"roc_auc", "rmse"} & level.estimates.keys() for level in sites.levels)
    yield f"There were {len(sites.levels)} sites, and the overall intervals are for those sites."
    if n_lacking:
        yield f"{count(n_lacking, 'site')} lacked a class, and so had no AUC."
    if sites.pooled:
        ranges = any(each.new_site for each in sites.pooled.values())
        yield (
            f"The sites' {words.series(POOLED[name] for name in sites.pooled)} were pooled with "
            "random effects (Paule and Mandel), with a Hartung-Knapp interval"
            + (" and a 95% prediction interval for a new site." if ranges else ".")
        )


def _periods(periods: Breakdown) -> Iterator[str]:
    yield (
        f"We tested {count(len(periods.levels), 'period')} "
        f"({'; '.join(level.name for level in periods.levels)}). A patient belonged to the period "
        "of their first row, and each model saw only rows dated before its period."
    )


def _subgroups(result: JobResult) -> Iterator[str]:
    if columns := [each.column for each in result.breakdowns if each.kind == "subgroup"]:
        by_first = (
            ", each patient going by their first row" if result.method.unit == "patient" else ""
        )
        yield (
            f"Held-out predictions were pooled over test sets within each level of "
            f"{words.names(columns)}{by_first}, with no adjustment for the number of levels. "
            f"Levels with under {FEWEST_PATIENTS} patients were withheld"
            + (
                f", as were figures that needed a class with under {FEWEST_OF_A_CLASS}."
                if result.data.classes
                else "."
            )
        )
        if result.data.classes and not design_of(result.method).is_random:
            yield "A level's AUC compares only patients who shared a test set."


def _scores(section: Section) -> Iterator[str]:
    keys = section.comparison.yardsticks if section.comparison else section.leader.result.yardsticks
    if scores := [key.removeprefix(SCORE) for key in keys if key.startswith(SCORE)]:
        yield (
            f"As a further yardstick, {words.names(scores)} "
            f"{'was' if len(scores) == 1 else 'were each'} used alone, in "
            f"{section.leader.result.untuned[1]} on the training rows."
        )
        if shared := [name for name in scores if name in section.leader.result.data.features]:
            yield f"The best configuration had {words.names(shared)} among its features."
