"""The pages' figures and sentences for classes."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

from nestling.data.wording import count
from nestling.pipeline.learner import final_estimator
from nestling.predictor.model import Predictor
from nestling.report import words
from nestling.report.elements import Block, PageTable, Plot
from nestling.report.outcomes.pages import Pages
from nestling.report.parts.performance import performance
from nestling.report.parts.risks import risks
from nestling.report.pictures import class_series, draw_confusion, draw_roc
from nestling.report.section import Section
from nestling.report.style import canvas, labelled, legend_below
from nestling.results import JobResult
from nestling.stats.metrics import Scored

RULES = {
    "youden": "The decision threshold was the mean of those probabilities, about the prevalence, "
    "where calibrated ones maximise sensitivity plus specificity.",
    "fixed": "The decision threshold was fixed at a probability of {value:g}.",
    "sensitivity": "The decision threshold was the highest that gave a sensitivity of at least "
    "{value:g} on those predictions.",
    "specificity": "The decision threshold gave the best sensitivity at a specificity of at least "
    "{value:g} on those predictions.",
    "cost": "The decision threshold was 1 / (1 + {value:g}), for a missed event that costs "
    "{value:g} times a false alarm.",
    "model": "The classifier's own decision was kept, with no tuned threshold.",
}
FORMAT_1_RULES = RULES | {
    "youden": "The decision threshold maximised sensitivity plus specificity on those predictions.",
    "cost": "The decision threshold minimised the cost on those predictions, with a missed event "
    "costing {value:g} times a false alarm.",
}
MANY_CLASSES = "The predicted class had the largest probability relative to its prevalence."


class ClassPages(Pages):
    def job_pictures(self, result: JobResult) -> dict[str, Figure]:
        matrix, roc = (Figure(figsize=(4.2, 3.8)) for _ in range(2))
        axes = matrix.add_axes((0.26, 0.2, 0.68, 0.68))
        draw_confusion(axes, result.matrix, result.data.classes)
        axes.set_title(f"Test {result.method.unit}s in an average repeat")
        axes = roc.add_axes((0.14, 0.12, 0.82, 0.76))
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        draw_roc(axes, class_series(result), with_intervals=True)
        axes.legend(*labelled(axes), loc="lower right", fontsize=7, frameon=True, edgecolor="none")
        axes.set_title("ROC, averaged over test sets. A dot marks the decisions.")
        return {"confusion_matrix": matrix, "roc": roc}

    def in_practice(self, result: JobResult) -> str:
        estimates, classes, unit = result.estimates, result.data.classes, result.method.unit
        if len(classes) == 2:
            return (
                f"found {words.percent(estimates['sensitivity'])} of the “{classes[1]}” {unit}s "
                f"and rightly cleared {words.percent(estimates['specificity'])} of the "
                f"“{classes[0]}” {unit}s."
            )
        commonest = result.yardstick_estimates["commonest_class"]["accuracy"].value
        return (
            f"named the right one of {len(classes)} classes in "
            f"{words.percent(estimates['accuracy'])} of {unit}s, where always naming the commonest "
            f"gives {commonest:.0%}; with every class weighted equally, it was right in "
            f"{words.percent(estimates['balanced_accuracy'])}, where guessing gives "
            f"{1 / len(classes):.0%}."
        )

    def performance(self, section: Section) -> Iterator[Block]:
        return performance(section)

    def outcome(self, result: JobResult) -> Iterator[str]:
        summary = result.data
        classes = zip(summary.classes, summary.class_counts, strict=True)
        counts = [f"“{name}” in {count(rows, 'row')}" for name, rows in classes]
        if len(counts) == 2:
            counts = [f"{counts[1]} (the event)", counts[0]]
        yield f"The outcome, “{summary.target}”, was {words.series(counts)}."
        for name, labels in summary.account.merged.items() if summary.account else ():
            yield f"The class “{name}” joined the values {words.names(labels)}."

    def from_scores(self, result: JobResult, source: str) -> Iterator[str]:
        scaling = "softmax" if len(result.data.classes) > 2 else "Platt"
        yield f"Scores were turned into probabilities by {scaling} scaling on {source}."
        yield rule_in_words(result)

    def metrics(self, result: JobResult) -> Iterator[str]:
        if len(result.data.classes) > 2:
            yield "A metric of one class against the rest is averaged over the classes."

    def blending(self) -> str:
        return "the log loss"

    def predicts(self, result: JobResult) -> str:
        classes = result.data.classes
        what = (
            f"the risk of “{classes[1]}”" if len(classes) == 2 else f"one of {len(classes)} classes"
        )
        return f"{what} in “{result.data.target}”"

    def decision(self, result: JobResult) -> str:
        threshold, rule = result.model.rule.threshold, result.method.threshold
        if threshold is not None:
            return (
                f"It predicts “{result.data.classes[1]}” from a risk of {threshold:.4g} up, by the "
                f"rule {rule.in_words}."
            )
        if rule.rule == "model":
            return "The classifier's own decision stands, whatever the probabilities."
        return "It predicts the class whose probability is largest relative to its prevalence."

    def towards(self, result: JobResult) -> list[str]:
        classes = result.data.classes
        return list(classes if len(classes) > 2 else classes[1:])

    def formula(self, model: Predictor) -> str:
        if len(model.classes) == 2:
            return f"The risk of “{model.classes[1]}” is then 1 / (1 + exp(-sum))."
        return "A class's probability is exp(its sum), over the total of those of all classes."

    def ratio(self, result: JobResult) -> str | None:
        is_logistic = isinstance(final_estimator(result.model.pipeline)[1], LogisticRegression)
        return "odds_ratio" if is_logistic and len(result.data.classes) == 2 else None

    def two_cohorts(self, job: JobResult, outside: JobResult, facts: dict[str, float]) -> PageTable:
        data, counts = job.data, np.bincount(outside.predictions.label)
        return PageTable(
            "The outcome.",
            [data.target, f"Rows in training ({data.name})", f"Scored {job.method.unit}s here"],
            [
                [name, f"{old:,} ({old / data.n_rows:.1%})", f"{new:,} ({new / counts.sum():.1%})"]
                for name, old, new in zip(data.classes, data.class_counts, counts, strict=True)
            ],
        )

    def validation(self, name: str, outside: JobResult) -> dict[str, Iterator[Block]]:
        subject = " Each class is set against the rest." if outside.per_class else ""
        return {
            "Discrimination": _discrimination(outside, subject),
            "Calibration and benefit": risks(name, outside, class_series(outside), subject),
        }


def rule_in_words(result: JobResult) -> str:
    threshold = result.method.threshold
    if len(result.data.classes) > 2 and threshold.rule != "model":
        return MANY_CLASSES
    rules = FORMAT_1_RULES if result.format == 1 else RULES
    return rules[threshold.rule].format(value=threshold.value)


def _discrimination(result: JobResult, subject: str) -> Iterator[Block]:
    series = class_series(result)
    figure, (roc, matrix) = canvas(3.2 + 0.16 * len(series), 1, 2)
    draw_roc(roc, series, with_intervals=True)
    legend_below(roc)
    draw_confusion(matrix, Scored.of(result.predictions).matrix.tolist(), result.data.classes)
    yield Plot(
        "roc",
        figure,
        f"Left: the ROC curve, with a dot for the decisions that were made.{subject} Right: those "
        "decisions, shaded by the share of each true class.",
    )
