"""Whether there were enough patients: by Riley's criteria, and by how the models behave."""

import math
from collections.abc import Iterator

import numpy as np

from nestling.data import sample_size
from nestling.data.wording import count
from nestling.nested.designs import design_of
from nestling.nested.learning_curve import LearningCurve
from nestling.report import words
from nestling.report.elements import Block, Plot
from nestling.report.section import Section
from nestling.report.style import BLUE, FAINT, canvas
from nestling.results import JobResult
from nestling.stats.steadiness import risks_by_row
from nestling.tasks import TASKS

MOST_DRAWN = 400


def size(section: Section, curve: LearningCurve | str | None) -> Iterator[Block]:
    """`curve` is the leader's, or the reason that there is none, or None if none was asked for."""
    name, result = section.leader
    if text := " ".join(_criteria(result)):
        yield text
    if result.data.classes:
        yield _movement(name, result)
    if isinstance(curve, str):
        yield f"The learning curve is left out: {curve}."
    elif curve:
        yield _learning(section, curve)


def _criteria(result: JobResult) -> Iterator[str]:
    counts, parameters = result.data.patients_by_class, result.data.n_parameters
    task = TASKS[result.method.task]
    if not (counts and parameters):
        return
    usual = task.needed(result.data, parameters, sample_size.USUAL_STRENGTH)
    yield (
        f"For a regression with {count(parameters, 'parameter')}, the criteria of Riley et al. "
        f"(2019) ask for {usual.patients:,} patients at the usual assumption, {task.strength_name} "
        f"of {sample_size.USUAL_STRENGTH}. There were "
        f"{result.data.n_patients or result.data.n_rows:,}."
    )
    is_binary = task.has_classes and len(counts) == 2
    if is_binary and not result.optimistic and (strength := _nagelkerke(result)) >= 0.01:
        yield (
            f"At this job's held-out R² of {strength:.2f} they ask for "
            f"{sample_size.needed(counts, parameters, strength).patients:,}."
        )
    yield "A more flexible model needs more."


def _nagelkerke(result: JobResult) -> float:
    chance = result.yardstick_estimates["commonest_class"]["log_loss"].value
    return math.expm1(2 * (result.estimates["log_loss"].value - chance)) / math.expm1(-2 * chance)


def _movement(name: str, result: JobResult) -> Block:
    unit, found = result.method.unit, result.steadiness
    if found is None:
        return (
            f"How far one {unit}'s risk moves between models is not shown. That needs a job of "
            f"this version that tests each {unit} more than once."
        )
    risks = risks_by_row(result.predictions).sort_values("mean")
    risks = risks.iloc[np.unique(np.linspace(0, len(risks) - 1, MOST_DRAWN).astype(int))]
    figure, (axes,) = canvas(2.8)
    top = min(1.0, 1.05 * risks["high"].max())
    axes.plot([0, top], [0, top], color=FAINT, linestyle=":", linewidth=1)
    axes.vlines(risks["mean"], risks["low"], risks["high"], color=BLUE, alpha=0.5, linewidth=0.9)
    what = "risk" if len(result.data.classes) == 2 else "probability of its own class"
    axes.set(xlabel=f"A {unit}'s mean {what}", ylabel="From lowest to highest", xlim=(0, top))
    axes.set_ylim(0, top)
    return Plot(
        "risk_range",
        figure,
        f"How far one {unit}'s {what} moves between the outer models of {name} that tested it, for "
        f"up to {MOST_DRAWN} {unit}s. The median range was {found.median_range:.3f}, and one in "
        f"ten moved by {found.high_range:.3f} or more. The predicted class changed for "
        f"{found.changed:.1%}. These models share most of their training rows, so a model from a "
        "new sample would differ by more.",
    )


def _learning(section: Section, curve: LearningCurve) -> Plot:
    name, result = section.leader
    figure, (axes,) = canvas(2.6)
    axes.plot(curve.sizes, curve.scores.T, color=FAINT, linewidth=0.8)
    axes.plot(curve.sizes, curve.scores.mean(axis=0), "o-", color=BLUE)
    axes.set(xlabel="Training rows", ylabel=words.capital(section.definition.label), xlim=(0, None))
    folds = count(len(curve.scores), design_of(result.method).split_noun)
    return Plot(
        "learning_curve",
        figure,
        f"The learning curve of {name}: its {section.definition.label} on the test rows of {folds} "
        "(grey) and their mean (blue), when fitted on a share of the training patients. It keeps "
        "the hyperparameters chosen on all of them. A curve that still rises asks for more "
        "patients.",
    )
