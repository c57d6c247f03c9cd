"""Which features were chosen, which ones the predictions lean on, and a linear model's weights."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from nestling.data.cells.labels import labels
from nestling.data.wording import count, listing
from nestling.nested.designs import design_of
from nestling.nested.importance import MAX_FEATURES, Importance
from nestling.report import words
from nestling.report.elements import Block, PageTable, Plot
from nestling.report.outcomes import pages_of
from nestling.report.section import NamedJob, Section
from nestling.report.style import BLUE, FAINT, GREY, canvas, name_rows
from nestling.results import JobResult

MOST_PLOTTED = 15
MOST_LISTED = 30


def selection(section: Section) -> Iterator[Block]:
    jobs = [job for job in section.jobs if job.result.selection]
    if not jobs:
        return
    result = jobs[0].result
    noun, n_features = design_of(result.method).study_noun, len(result.data.features)
    yield _selection_plot(jobs[0], noun)
    yield PageTable(
        f"Feature selection over {count(len(result.studies), noun)}. Stability (Nogueira et al. "
        "2018) is 1 when all agree, and about 0 for choices made at random.",
        ["Job", f"Median kept, of {n_features:,}", "Stability", "Chosen in more than half"],
        [_selection_row(job) for job in jobs],
        kind="words",
    )
    for name, each in jobs:
        if each.selection and each.selection.cost is not None:
            yield (
                f"The features that the final model of {name} asks for cost "
                f"{each.selection.cost:g}."
            )


def _selection_row(job: NamedJob) -> list[str]:
    chosen = job.result.selection
    assert chosen
    shares = sorted(chosen.frequency.items(), key=lambda item: -item[1])
    return [
        job.name,
        f"{np.median([len(study.features) for study in job.result.studies]):g}",
        "needs repeats" if math.isnan(chosen.stability) else f"{chosen.stability:.2f}",
        listing([name for name, share in shares if share > 0.5], 12) or "none",
    ]


def _selection_plot(job: NamedJob, noun: str) -> Plot:
    result = job.result
    assert result.selection
    shares = result.selection.frequency
    names = sorted(shares, key=lambda name: -shares[name])[:MOST_LISTED]
    sets = [set(study.features) for study in [*result.studies, result.final]]
    chosen = np.array([[name in each for each in sets] for name in names])
    n_studies = len(result.studies)
    figure, (axes,) = canvas(0.55 + 0.16 * len(names))
    rows, gap = np.arange(len(names) + 1) - 0.5, 0.03 * n_studies
    width = max(1, n_studies / 12)
    final = n_studies + 0.5 + gap + np.array([0, width])
    for edges, cells, colour in (
        (np.arange(n_studies + 1) + 0.5, chosen[:, :-1], BLUE),
        (final, chosen[:, -1:], "black"),
    ):
        colours = ListedColormap(["#EEEEEE", colour])
        axes.pcolormesh(edges, rows, cells, cmap=colours, vmin=0, vmax=1, ec="white", lw=0.5)
    name_rows(axes, names, [f"{shares[name]:.0%}" for name in names])
    ticks = range(1, n_studies + 1, math.ceil(n_studies / 15))
    axes.set_xticks([*ticks, final.mean()], [*map(str, ticks), "all"])
    axes.set_xlabel(words.capital(noun))
    axes.grid(False)
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
    return Plot(
        "selection",
        figure,
        f"The features that {job.name} chose in each {noun} (blue) and on all rows (black), with "
        f"the share of {noun}s on the right.{_top(len(names), len(shares), 'most chosen')}",
    )


def importance(section: Section, found: Importance | str) -> Iterator[Block]:
    """`found` is the leader's importance, or the reason that there is none."""
    if isinstance(found, str):
        yield f"Permutation importance is left out: {found}."
        return
    name, result = section.leader
    metric, losses = section.definition.label, found.losses
    if not losses.any():
        yield f"When shuffled among the test rows, no feature changed the {metric} of {name}."
        return
    means, n_folds = losses.mean(axis=0), len(losses)
    order = np.argsort(-means, kind="stable")
    top, listed = order[:MOST_PLOTTED], order[:MOST_LISTED]
    figure, (axes,) = canvas(0.55 + 0.18 * len(top))
    _draw_bars(axes, [found.features[index] for index in top], means[top])
    if n_folds > 1:
        heights = np.tile(np.arange(len(top)), n_folds)
        axes.plot(losses[:, top].ravel(), heights, "o", color="black", mec="white", mew=0.4, ms=3.5)
    axes.set_xlabel(f"How much worse the {metric} gets when the feature is shuffled")
    noun = design_of(result.method).split_noun
    total = result.predictions.split.max() + 1
    folds = f"each {noun}" if total > 1 else f"the {noun}"
    if n_folds < total:
        first = f"first {n_folds}" if n_folds > 1 else "first"
        folds = f"the {first} of {total} {noun}s"
    remarks = {
        f" Bars are means, and dots are {noun}s.": n_folds > 1,
        f" Only the {MAX_FEATURES} features with the highest F statistic on the training rows "
        "were shuffled; the rest count as 0.": found.is_screened,
        " A feature that was not selected counts as 0.": result.selection is not None,
    }
    yield Plot(
        "importance",
        figure,
        f"Permutation importance for {name}.{_top(len(top), len(order), 'most important')} In "
        f"{folds}, the model was fitted again with the parameters chosen there, and each feature "
        f"was shuffled {count(found.n_shuffles, 'time')} among the test rows"
        + (f" (a stratified sample of about {found.n_sampled:,})" if found.n_sampled else "")
        + "."
        + "".join(remark for remark, applies in remarks.items() if applies)
        + " Correlated features cover for each other, and importance is not cause.",
    )
    decimals = _decimals(means)
    columns = {"Mean": means} | (
        {"Lowest": losses.min(axis=0), "Highest": losses.max(axis=0)} if n_folds > 1 else {}
    )
    yield PageTable(
        f"Permutation importance for {name}: how much worse the {metric} gets, over "
        f"{count(n_folds, noun)}.{_top(len(listed), len(order), 'most important')}",
        ["Feature", *columns],
        [
            [found.features[i], *(words.signed(c[i], decimals) for c in columns.values())]
            for i in listed
        ],
    )


def weights(section: Section) -> Iterator[Block]:
    job = next((job for job in section.jobs if job.result.weights), None)
    if job is None:
        return
    data, found = job.result.data, job.result.weights or {}
    names = sorted(found, key=lambda name: -max(map(abs, found[name])))[:MOST_LISTED]
    values = np.array([found[name] for name in names])
    contrasts = job.result.contrasts
    is_size = np.array([name in data.categorical and name not in contrasts for name in names])
    rows = [_weight_name(job.result, name) for name in names]
    classes = pages_of(job.result).towards(job.result)
    if len(classes) == 1:
        top = slice(MOST_PLOTTED)
        figure, (axes,) = canvas(0.55 + 0.18 * len(rows[top]))
        _draw_bars(axes, rows[top], values[top, 0], np.where(is_size[top], FAINT, BLUE))
        axes.set_xlabel(f"Weight towards “{labels([*data.classes, *classes], 44)[classes[0]]}”")
        caption = f"The weights of {job.name}.{_top(len(rows[top]), len(found), 'largest')}"
        if is_size[top].any():
            caption += " A grey bar is a size with no direction."
        yield Plot("weights", figure, caption)
    caption = (
        f"The weights of {job.name}, fitted on all rows, per standard deviation of each feature "
        "and before any calibration. A penalty shrinks them, so they are not effect sizes."
    )
    if any(name not in data.features for name in names):
        caption += " That of a gap is for having it."
    if is_size.any():
        caption += (
            " A feature marked (category) has a size with no sign: with over two levels, the range "
            "of their weights."
        )
    decimals = _decimals(values)
    yield PageTable(
        caption + _top(len(names), len(found), "largest"),
        ["Feature", *(f"Towards “{label}”" for label in classes)],
        [
            [name, *(f"{v:.{decimals}f}" if unsigned else words.signed(v, decimals) for v in row)]
            for name, row, unsigned in zip(rows, values, is_size, strict=True)
        ],
        kind="dense" if len(classes) > 6 else "numbers",
    )


def _weight_name(result: JobResult, feature: str) -> str:
    if feature in result.contrasts:
        reference, level = result.contrasts[feature]
        return f"{feature} ({level} vs {reference})"
    return f"{feature} (category)" if feature in result.data.categorical else feature


def _draw_bars(axes: Axes, names: list[str], values: np.ndarray, colours: Any = BLUE) -> None:
    axes.barh(range(len(names)), values, 0.7, color=colours)
    axes.axvline(0, color=GREY, linewidth=0.6)
    name_rows(axes, names)


def _decimals(values: np.ndarray) -> int:
    """Enough for three figures of the largest, and the same all down a column."""
    return int(np.clip(2 - np.floor(np.log10(np.abs(values).max() or 1)), 0, 8))


def _top(shown: int, total: int, quality: str) -> str:
    return f" The {shown} {quality} of {total:,} are shown." if shown < total else ""
