"""The methods' sentences on the model: its steps, its search and its decision rule."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from nestling.data.wording import count
from nestling.nested.designs import design_of
from nestling.nested.designs.design import k_fold_in_words
from nestling.nested.search_space import searched_ranges, varied_ranges
from nestling.pipeline.families import family_named
from nestling.pipeline.steps import steps_of
from nestling.report import words
from nestling.report.disclosure import redact
from nestling.report.methods.on_blend import blending, members
from nestling.report.methods.on_data import plainly_coded
from nestling.report.outcomes import pages_of
from nestling.report.section import Section
from nestling.report.vocabulary import VOCABULARY
from nestling.results import JobResult, StudySummary
from nestling.settings import MASK, PLAIN_CODING, Range
from nestling.stats.metrics import tuned_metric
from nestling.tasks import TASKS

CLASS_WEIGHT = "model.class_weight"
WEIGHTINGS = {
    "None": "not weighted",
    "balanced": "weighted inversely to their frequency",
    "balanced_subsample": "weighted inversely to their frequency in each bootstrap sample",
}


def model(section: Section) -> Iterator[str]:
    result = section.leader.result
    yield from _candidates(section)
    if result.members:
        yield from chain(
            members(result), _selection(result), blending(result, _inner_folds(result))
        )
        yield from chain(_failures(result), _decision(result), _final_model(result))
        return
    yield from _steps(result)
    for part in (_weighting, _lowered, _search, _decision):
        yield from part(result)
    yield from _final_model(result)


def _candidates(section: Section) -> Iterator[str]:
    results = [job.result for job in section.jobs]
    is_blend = bool(results[0].members)
    best = (
        words.model(results[0].method) if is_blend else _step(results[0], "model", "class_weight")
    )
    if len(results) == 1:
        yield f"The {VOCABULARY[results[0].method.task].model} was {best}."
        return
    models = sorted({words.model(result.method) for result in results})
    samplers = [words.spoken(r.method.sampler.target) for r in results if words.is_sampled(r)]
    text = f"We compared {len(results)} configurations of {words.series(models)}"
    if samplers:
        share = "" if len(samplers) == len(results) else f"{len(samplers)} of them "
        text += f", {share}tuned by {words.series(sorted(set(samplers)), 'or')}"
    yield f"{text}."
    tie = " (the newest of those that tied)" if section.is_tied else ""
    yield f"The best by {section.definition.label}{tie}, described here, was {best}."


def _fixed(result: JobResult, step: str) -> dict[str, Any]:
    """A step's arguments that every trial shared. A range wins over a configured value."""
    fixed = dict(result.method.step(step).params)
    for key, each in searched_ranges(result).items():
        owner, _, name = key.partition(".")
        if owner == step:
            fixed.pop(name, None)
            if key not in varied_ranges(result):
                fixed[name] = each.choices[0] if each.choices else each.low
    return fixed


def _step(result: JobResult, step: str, said_elsewhere: str = "") -> str:
    given = {name: value for name, value in _fixed(result, step).items() if name != said_elsewhere}
    return words.with_arguments(result.method.step(step).target, given)


def _steps(result: JobResult) -> Iterator[str]:
    method, special = result.method, {"select": _selection, "reduce": _reduction}
    for step in steps_of(method):
        if step.name in special:
            yield from special[step.name](result)
        elif step.sentence and not (step.name in PLAIN_CODING and plainly_coded(method)):
            yield step.sentence.format(_step(result, step.name))
        # Format 1 interpolated the columns of categories too.
        if str(method.step(step.name).target).endswith(".SMOTE") and result.format > 1:
            yield (
                "For any category or two-valued feature, a synthetic row took the commonest value "
                "among its neighbours (SMOTE-NC)."
            )
    if not method.step("impute").target:
        yield f"Gaps in numeric features were left to the {VOCABULARY[method.task].model}."


def _selection(result: JobResult) -> Iterator[str]:
    select, is_searched = result.method.select, "select.k" in searched_ranges(result)
    if select.method == "wrapper":
        yield "The search chose a subset of the features."
    if select.method == "kbest":
        k = "k" if is_searched else len(result.final.features)
        k = min(select.k or 0, len(result.data.features)) if result.members else k
        kept = "feature" if k == 1 else f"{k} features"
        who = "Each member" if result.members else "We"
        statistic = VOCABULARY[result.method.task].relevance
        yield f"{who} kept the {kept} with the highest {statistic} on the training rows."
    # A fixed number of features costs every trial the same.
    if select.penalty and (select.method == "wrapper" or is_searched or select.costs):
        what = "the features' total cost" if select.costs else "features"
        yield f"Tuning charged {select.penalty:g} times the share of {what} kept."
        if select.costs:
            costs = words.some(f"“{name}” {cost:g}" for name, cost in select.costs.items())
            yield f"The costs were {costs}, and 1 for any other feature."


def _reduction(result: JobResult) -> Iterator[str]:
    size = _fixed(result, "reduce").get("n_components")
    reducer, amount = _step(result, "reduce", "n_components"), ""
    if "reduce.n_components" in varied_ranges(result):
        amount = ", keeping as many components as the search chose"
    elif size == "mle":
        amount = ", keeping as many components as Minka's maximum-likelihood estimate gave"
    elif isinstance(size, int):
        amount = f", keeping {count(size, 'component')}"
    elif isinstance(size, float):
        amount = f", keeping {100 * size:g}% of the variance"
    else:
        reducer = _step(result, "reduce")
    yield f"Features were transformed by {reducer}, fitted on training rows{amount}."


def _weighting(result: JobResult) -> Iterator[str]:
    method = result.method
    configured = method.model.params.get("class_weight")
    has_classes = TASKS[method.task].has_classes

    def weighting(study: StudySummary) -> str:
        weight = study.params.get(CLASS_WEIGHT, configured)
        text = WEIGHTINGS.get(str(weight), f"weighted as {weight}")
        return f"{text} after resampling" if weight and method.step("resample").target else text

    if CLASS_WEIGHT in searched_ranges(result):
        uses, noun = Counter(map(weighting, result.studies)), design_of(method).study_noun
        chosen = words.series(f"{text} in {count(n, noun)}" for text, n in uses.most_common())
        yield f"Classes were {chosen}. In the final model they were {weighting(result.final)}."
    # A class that we do not know may weight by default, or by another argument.
    elif configured or (has_classes and family_named(method.model.target).weights_only_if_told):
        yield f"Classes were {weighting(result.final)}."


def _lowered(result: JobResult) -> Iterator[str]:
    """A study lists a fixed count among its parameters only if it had to lower it."""
    studies, searched = [*result.studies, result.final], searched_ranges(result)
    for key in dict.fromkeys(key for study in studies for key in study.params):
        if key in (MASK, "select.k"):
            continue
        least = [study.params[key] for study in studies if key in study.params]
        if key not in searched:
            yield (
                f"Where the training rows allowed no more, {words.parameter(key)} was lowered, "
                f"to {min(least)} at the least."
            )
        if key == "resample.k_neighbors" and 0 in least:
            yield "Where a class had a lone training row, random over-sampling was used instead."


def _search(result: JobResult) -> Iterator[str]:
    method, searched = result.method, varied_ranges(result)
    spans = [_span(key, each, searched) for key, each in searched.items()]
    if method.select.method == "wrapper":
        spans.append("the feature subset")
    if not spans:
        yield "No hyperparameter was tuned."
        return
    given = {name: value for name, value in method.sampler.params.items() if value is not None}
    sampler, noun = words.with_arguments(method.sampler.target, given), design_of(method).study_noun
    if not words.is_tuned(result):
        yield (
            f"Nothing was tuned: each {noun} took the one point that {sampler} proposed for "
            f"{words.series(spans)}."
        )
        return
    trials = {study.n_trials for study in result.studies}
    budget = count(max(trials), "trial")
    if len(trials) > 1:
        budget = f"{min(trials):,} to {budget}"
    if method.patience:
        budget += f" (stopping after {method.patience} with no gain)"
    rows = f"in {_inner_folds(result)} of the training rows"
    if design_of(method).tunes_on_test:
        rows = "on the test rows themselves, which makes the estimates optimistic"
    yield (
        f"In each {noun}, {sampler} tuned {words.series(spans)} over {budget}, for the best "
        f"{tuned_metric(method).label} {rows}."
    )
    yield from _failures(result)


def _failures(result: JobResult) -> Iterator[str]:
    method = result.method
    if method.trial_timeout:
        yield f"A trial counted as failed after {method.trial_timeout:g} s."
    studies = [*result.studies, result.final]
    if failed := sum(study.n_failed for study in studies):
        yield f"Of {sum(study.n_trials for study in studies):,} trials in all, {failed:,} failed."
    if stopped := sum(study.n_stopped for study in studies):
        yield (
            f"Trials were raced, and {stopped:,} that fell behind the best on their first folds "
            "were stopped there."
        )


def _span(key: str, each: Range, searched: dict[str, Range]) -> str:
    conditions = [
        f", when {name} was {words.series(map(str, v if isinstance(v, list) else [v]), 'or')}"
        for name, v in each.when.items()
        if f"{key.partition('.')[0]}.{name}" in searched
    ]
    return f"{words.parameter(key)} ({words.span(each)}{''.join(conditions)})"


def _inner_folds(result: JobResult) -> str:
    cv = result.method.cv
    return result.tuning or k_fold_in_words(cv.inner, cv.inner_repeats_for(result.data.n_rows))


def _decision(result: JobResult) -> Iterator[str]:
    method = result.method
    source = f"out-of-fold predictions from {_inner_folds(result)} of the training rows"
    if design_of(method).tunes_on_test:
        source = "predictions for the test rows, which flatters the estimates"
    yield from pages_of(result).from_scores(result, source)


def _final_model(result: JobResult) -> Iterator[str]:
    final = result.final
    verb = VOCABULARY[result.method.task].calibrated
    verb = f"tuned and {verb}" if words.is_tuned(result) else verb
    yield f"The final model was {verb} in {_inner_folds(result)} of all rows, and fitted on them."
    chosen = [
        redact(f"{words.parameter(key)}={words.number(final.params[key])}")
        for key in varied_ranges(result)
        if key in final.params
    ]
    if result.members:
        yield f"It was {result.final_choice}."
    if chosen:
        yield f"It had {words.series(chosen)}."
    if result.selection:
        yield f"It used {count(len(final.features), 'feature')}: {words.names(final.features)}."
    if final.threshold is not None and result.method.threshold.rule != "fixed":
        yield f"Its threshold was a probability of {final.threshold:.3g}."
