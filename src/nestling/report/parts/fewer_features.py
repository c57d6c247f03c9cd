"""What a model loses by having fewer features."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nestling.data.wording import listing
from nestling.nested.designs import design_of
from nestling.report import words
from nestling.report.elements import Block, PageTable, Plot
from nestling.report.section import NamedJob, Section
from nestling.report.style import BLUE, ORANGE, canvas, legend_under
from nestling.results import JobResult
from nestling.settings import MASK
from nestling.stats.cohorts import differ_in_features
from nestling.stats.metrics import tuned_metric


def feature_sets(section: Section) -> Iterator[Block]:
    if not differ_in_features([job.result for job in section.jobs]):
        return
    leading = section.leader.result.data.features
    rows = []
    for name, result in section.jobs:
        added = [each for each in result.data.features if each not in leading]
        lacking = [each for each in leading if each not in result.data.features]
        rows.append([name, listing(added, 20), listing(lacking, 20)])
    yield PageTable(
        "The jobs share their rows and splits, and differ in their features. "
        f"{words.capital(section.leader.result.untuned[1])} has those of the best job.",
        ["Job", "Has, unlike the best job", "Lacks"],
        rows,
        kind="words",
    )


def score_by_size(section: Section) -> Iterator[Block]:
    sizes = {
        job.name: np.mean([len(s.features) for s in job.result.studies]) for job in section.jobs
    }
    searching = (job for job in section.jobs if job.result.method.metric == section.metric)
    job, inner = next(((j, c) for j in searching if len(c := _best_by_size(j)) > 1), (None, None))
    if inner is None and len(set(sizes.values())) == 1:
        return
    figure, (axes,) = canvas(2.9)
    value, low, high = np.array([each.result.estimates[section.metric] for each in section.jobs]).T
    axes.vlines(list(sizes.values()), low, high, color=BLUE)
    axes.plot(list(sizes.values()), value, "o", color=BLUE, label="A job's held-out estimate")
    caption = (
        f"{words.capital(section.definition.label)} against the number of features. Each job "
        "stands at the mean number that its outer models used, with its 95% interval."
    )
    if job and inner is not None:
        axes.plot(
            inner.index, inner, drawstyle="steps-post", color=ORANGE, label="Best inner score"
        )
        caption += (
            f" The line is the best inner score that {job.name} found with at most that many, as a "
            f"mean over {design_of(job.result.method).study_noun}s. It is flattered by being the "
            "best, and lies low at sizes that the search seldom tried."
        )
    axes.set(xlabel="Features", ylabel=words.capital(section.definition.label))
    axes.locator_params("x", integer=True)
    legend_under(figure, axes)
    yield Plot("score_by_size", figure, caption)


def _best_by_size(job: NamedJob) -> pd.Series:
    """From the smallest size that every outer search reached."""
    result = job.result
    trials = _sized_trials(result)
    if trials.empty:
        return pd.Series()
    sign = tuned_metric(result.method).sign
    best = (sign * trials["score"]).groupby([trials["size"], trials["study"]]).max().unstack()
    return sign * best.ffill().cummax().dropna().mean(axis="columns")


def _sized_trials(result: JobResult) -> pd.DataFrame:
    """The outer searches' finished trials, with their `size`, and `score` before any penalty."""
    trials, score = result.trials, "score" if result.method.select.penalty else "value"
    if trials is None or score not in trials or not {MASK, "select.k"} & set(trials):
        return pd.DataFrame()
    trials = trials[trials["value"].notna() & (trials["study"] != result.final.name)]
    size = trials[MASK].str.count("1") if MASK in trials else trials["select.k"]
    return trials.assign(size=size, score=trials[score])
