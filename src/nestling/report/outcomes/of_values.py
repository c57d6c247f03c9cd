"""The pages' figures and sentences for a number."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from nestling.data.dataset import Dataset
from nestling.predictor.model import Predictor
from nestling.predictor.rule import ValueRule
from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.outcomes.pages import Pages
from nestling.report.page import picture
from nestling.report.parts.agreement import agreement, draw_agreement, draw_errors
from nestling.report.section import Section
from nestling.report.style import BLUE
from nestling.results import JobResult

FORMS = {
    "Mean (standard deviation)": "{mean} ({sd})",
    "Median (quartiles)": "{median} ({lower_quartile} to {upper_quartile})",
    "Range": "{lowest} to {highest}",
}


class ValuePages(Pages):
    def job_pictures(self, result: JobResult) -> dict[str, Figure]:
        figures = {name: Figure(figsize=(4.2, 3.8)) for name in ("agreement", "residuals")}
        for figure, draw in zip(figures.values(), (draw_agreement, draw_errors), strict=True):
            draw(figure.add_axes((0.17, 0.12, 0.79, 0.76)), result)
        return figures

    def in_practice(self, result: JobResult) -> str:
        error, by_mean = result.estimates["mae"], result.yardstick_estimates["mean"]["mae"]
        value, low, high, plain = map(words.number, (*error, by_mean.value))
        return (
            f"missed “{result.data.target}” by {value} ({low} to {high}) on average, where always "
            f"predicting the mean misses by {plain}. Its 95% prediction intervals covered "
            f"{words.percent(result.estimates['coverage'])} of the values."
        )

    def performance(self, section: Section) -> Iterator[Block]:
        return agreement(*section.leader)

    def outcome(self, result: JobResult) -> Iterator[str]:
        yield (
            f"The outcome, “{result.data.target}”, was continuous, "
            + "with mean {mean}, standard deviation {sd} and range {lowest} to {highest}.".format(
                **_rounded(result.data.outcome_facts)
            )
        )

    def from_scores(self, result: JobResult, source: str) -> Iterator[str]:
        if result.method.log_target:
            yield (
                "Models were fitted to the outcome's logarithm. Predictions were brought back with "
                "Duan's smearing factor, and held to the largest outcome in training. Every metric "
                "is in the outcome's own unit."
            )
        yield (
            "The 95% prediction intervals were cross-conformal, with 2.5% on each side, from the "
            f"errors of {source}."
        )

    def metrics(self, result: JobResult) -> Iterator[str]:
        pooled = f"Metrics pool the test {result.method.unit}s"
        own = f", but {result.method.metric} is a mean over the test sets"
        yield f"{pooled}{own}." if result.method.own_metric else f"{pooled}."
        yield "For R² and the errors, the intervals instead follow a scaled chi-squared law."

    def blending(self) -> str:
        return "the squared error"

    def predicts(self, result: JobResult) -> str:
        return f"the value of “{result.data.target}”"

    def decision(self, result: JobResult) -> str:
        rule = _rule(result.model)
        if rule.is_log:
            low, high = (words.number(float(each)) for each in np.exp(rule.reach))
            return f"Its 95% prediction interval runs from {low} to {high} times the prediction."
        low, high = (f"{each:+.4g}" for each in rule.reach)
        return f"Its 95% prediction interval runs from {low} to {high} about the prediction."

    def towards(self, result: JobResult) -> list[str]:
        return [f"higher {'log ' if result.method.log_target else ''}{result.data.target}"]

    def formula(self, model: Predictor) -> str:
        ends = "For the ends of its interval, first add “To low” or “To high” to the sum."
        if not _rule(model).is_log:
            return f"The sum is the prediction. {ends}"
        return f"Hold the sum to “Highest sum” at most. The prediction is then exp(sum). {ends}"

    def constants(self, result: JobResult, intercept: float) -> dict[str, Any]:
        rule = _rule(result.model)
        ends = {"to_low": rule.reach[0], "to_high": rule.reach[1]}
        if not rule.is_log:
            return ends | {"formula": "prediction = sum"}
        formula = "prediction = exp(min(sum, highest_sum))"
        return ends | {"highest_sum": rule.ceiling, "formula": formula}

    def ratio(self, result: JobResult) -> str | None:
        return "ratio" if result.method.log_target else None

    def two_cohorts(self, job: JobResult, outside: JobResult, facts: dict[str, float]) -> PageTable:
        both = _rounded(job.data.outcome_facts), _rounded(facts)
        return PageTable(
            "The outcome.",
            [job.data.target, f"Training ({job.data.name})", "Here"],
            [[name, *(form.format(**each) for each in both)] for name, form in FORMS.items()],
        )

    def validation(self, name: str, outside: JobResult) -> dict[str, Iterator[Block]]:
        return {"Agreement": agreement(name, outside)}

    def overview(self, dataset: Dataset) -> Markup | None:
        def draw(figure: Figure) -> None:
            axes = figure.add_subplot()
            n_bins = int(np.clip(np.sqrt(len(dataset.y)), 8, 40))
            axes.hist(dataset.truth, min(n_bins, len(np.unique(dataset.truth))), color=BLUE)
            axes.set(xlabel=dataset.target, ylabel="Rows")

        return picture(draw, "The outcome's distribution", (6.0, 2.6), [dataset.target])


def _rounded(facts: dict[str, float]) -> dict[str, str]:
    return {name: words.number(float(value), 4) for name, value in facts.items()}


def _rule(model: Predictor) -> ValueRule:
    assert isinstance(model.rule, ValueRule)
    return model.rule
