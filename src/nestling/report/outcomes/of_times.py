"""The pages' figures and sentences for a time to an event. At the horizon it has two classes."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure

from nestling.data.dataset import Dataset
from nestling.data.wording import count
from nestling.pipeline.families import family_named
from nestling.predictor.model import Predictor
from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.outcomes.of_classes import ClassPages, rule_in_words
from nestling.report.page import picture
from nestling.report.parts.risk_groups import draw_event_free, draw_risk_groups, risk_groups
from nestling.report.section import Section
from nestling.report.style import BLUE, labelled
from nestling.results import JobResult

WEIGHTED = (
    "What follows holds at the horizon. Those who were censored before it are left out, and the "
    "others are weighted up to stand in for them, so counts are not whole."
)


class TimePages(ClassPages):
    def job_pictures(self, result: JobResult) -> dict[str, Figure]:
        figure = Figure(figsize=(4.2, 3.8))
        axes = figure.add_axes((0.14, 0.12, 0.82, 0.76))
        draw_risk_groups(axes, result)
        axes.legend(*labelled(axes), loc="lower left", fontsize=7)
        axes.set_title("Kaplan-Meier curves by held-out risk")
        return super().job_pictures(result) | {"risk_groups": figure}

    def in_practice(self, result: JobResult) -> str:
        found, unit = result.estimates, result.method.unit
        return (
            f"flagged {words.percent(found['sensitivity'])} of the {unit}s that had the event by "
            f"{result.method.horizon:.12g}, and rightly cleared "
            f"{words.percent(found['specificity'])} of those that did not, allowing for censoring."
        )

    def performance(self, section: Section) -> Iterator[Block]:
        return chain(risk_groups(*section.leader), [WEIGHTED], super().performance(section))

    def outcome(self, result: JobResult) -> Iterator[str]:
        data, facts = result.data, result.data.outcome_facts
        weighted = "weighted " if data.weight else ""
        yield (
            f"The outcome was the time (“{result.method.dataset.time}”) to the event in "
            f"“{data.target}”, which {count(round(facts['n_events']), 'row')} had. The median "
            f"follow-up was {facts['median_follow_up']:g}, by the reverse Kaplan-Meier estimate. "
            f"By the horizon of {result.method.horizon:.12g}, {data.class_counts[1]:,} had had the "
            f"event and {facts['n_lost']:,.0f} had been censored, for a {weighted}Kaplan-Meier "
            f"risk of {facts['risk']:.1%}."
        )
        for name, labels in data.account.merged.items() if data.account else ():
            is_censored = name == "other" or name.startswith("not ")
            yield (
                f"The codes {words.names(labels)} were "
                f"{'censored' if is_censored else 'the event'}."
            )

    def from_scores(self, result: JobResult, source: str) -> Iterator[str]:
        yield (
            "Scores were turned into risks by the horizon through a Cox model, with its baseline "
            f"hazard, of {source}. For that, follow-up was cut at the horizon. Ties were handled "
            "by Efron's rule."
        )
        yield rule_in_words(result)

    def metrics(self, result: JobResult) -> Iterator[str]:
        apart = " within each test set" if result.predictions.details.cohort.any() else ""
        yield (
            "Harrell's C covers all follow-up, and Uno's C that up to the horizon. Other metrics "
            "hold at the horizon. Those and Uno's C were weighted by the inverse of the chance of "
            f"remaining uncensored, from a Kaplan-Meier estimate on the tested rows{apart}. That "
            "takes censoring to be unrelated to risk."
        )
        follow_up = result.predictions.details
        if n_short := len(set(result.predictions.row[~follow_up.is_reached])):
            yield (
                f"In a test set where nobody reached the horizon, rows counted only towards C. "
                f"That applied to {count(n_short, result.method.unit)}."
            )
        if any(each.kind == "period" for each in result.breakdowns):
            yield (
                "Earlier patients kept all their follow-up, even where it ran into a tested period."
            )

    def blending(self) -> str:
        return "Cox's partial deviance"

    def predicts(self, result: JobResult) -> str:
        return (
            f"the risk of “{result.data.classes[1]}”, in the unit of "
            f"“{result.method.dataset.time}”,"
        )

    def towards(self, result: JobResult) -> list[str]:
        return [result.data.classes[1]]

    def formula(self, model: Predictor) -> str:
        return (
            f"The risk of “{model.classes[1]}” is then 1 - exp(-exp(sum)). The intercept carries "
            "the baseline: the baseline risk is that of a patient whose terms are all 0. It is "
            "left out where it is too near 0 or 1 to compute with."
        )

    def constants(self, result: JobResult, intercept: float) -> dict[str, Any]:
        risk = float(result.model.rule.risk_of(intercept))
        return {
            "horizon": result.method.horizon,
            # With a feature such as a year, terms of 0 are so far off that it rounds to 0 or 1.
            "baseline_risk": risk if 1e-6 < risk < 0.999 else None,
            "formula": "risk = 1 - exp(-exp(sum))",
        }

    def ratio(self, result: JobResult) -> str | None:
        return "hazard_ratio" if family_named(result.method.model.target).is_additive else None

    def two_cohorts(self, job: JobResult, outside: JobResult, facts: dict[str, float]) -> PageTable:
        rows = {
            "Events at any time": "{n_events:,.0f}",
            "Median follow-up": "{median_follow_up:g}",
            "Censored before the horizon": "{n_lost:,.0f}",
            "Kaplan-Meier risk at the horizon": "{risk:.1%}",
        }
        both = job.data.outcome_facts, facts
        return PageTable(
            f"The outcome, with a horizon of {job.method.horizon:.12g}."
            + (" The risk in training is weighted." if job.data.weight else ""),
            [job.data.target, f"Training ({job.data.name})", "Here"],
            [[name, *(form.format(**each) for each in both)] for name, form in rows.items()],
        )

    def validation(self, name: str, outside: JobResult) -> dict[str, Iterator[Block]]:
        parts = super().validation(name, outside)
        first = chain(risk_groups(name, outside), [WEIGHTED], parts["Discrimination"])
        return parts | {"Discrimination": first}

    def overview(self, dataset: Dataset) -> Markup | None:
        def draw(figure: Figure) -> None:
            axes = figure.add_subplot()
            time, event = dataset.truth["time"], dataset.truth["event"]
            draw_event_free(axes, time, event, dataset.weights, color=BLUE)
            axes.set(xlabel="Time", ylabel="Event-free", xlim=(0, np.max(time)), ylim=(0, 1.02))
            axes.set_title("The Kaplan-Meier curve, while ten rows are still followed")

        return picture(draw, "The Kaplan-Meier curve", (6.0, 2.8), ())
