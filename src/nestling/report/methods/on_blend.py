"""The methods' sentences on a blend."""

from collections.abc import Iterator

from nestling.nested.designs import design_of
from nestling.nested.members import sampled_ranges, shares_of_trials
from nestling.pipeline.steps import steps_of
from nestling.report import words
from nestling.report.outcomes import pages_of
from nestling.report.vocabulary import VOCABULARY
from nestling.results import JobResult
from nestling.stats.metrics import tuned_metric


def members(result: JobResult) -> Iterator[str]:
    method, shares = result.method, shares_of_trials(result.method)
    for member, own in zip(method.members, method.single_methods(), strict=True):
        tried = member.start[: shares[member.name]]
        n_sampled = shares[member.name] - len(tried)
        ranges = sampled_ranges(result, member) if n_sampled else {}
        varied = {name for point in tried for name in point} | set(map(words.parameter, ranges))
        fixed = {k: v for k, v in member.model.params.items() if k not in varied}
        text = f"The member “{member.name}” was {words.with_arguments(member.model.target, fixed)}"
        parts = [own.step(step.name) for step in steps_of(own) if step.ability]
        steps = [words.with_arguments(part.target, part.params) for part in parts]
        yield f"{text}, after {words.series(steps)}." if steps else f"{text}."
        if tried:
            points = (", ".join(f"{k}={v}" for k, v in point.items()) for point in tried)
            yield f"It tried {'; '.join(points)}."
        if ranges:
            spans = (f"{words.parameter(key)} ({words.span(each)})" for key, each in ranges.items())
            sampler = words.spoken(method.sampler.target)
            yield f"In up to {n_sampled:,} trials, {sampler} tuned its {words.series(spans)}."
    if method.patience and words.is_sampled(result):
        yield f"A member's search stopped after {method.patience} trials with no gain."
    if any("/p" in str(member.start) for member in method.members):
        yield "There, p is the number of features."


def blending(result: JobResult, inner_folds: str) -> Iterator[str]:
    design, score = design_of(result.method), VOCABULARY[result.method.task].score
    score = f"log {score}" if result.method.log_target else score
    rows = f"in {inner_folds} of the training rows"
    if design.tunes_on_test:
        rows = "on the test rows themselves"
    yield (
        f"In each {design.study_noun}, each member took its setting with the best "
        f"{tuned_metric(result.method).label} {rows}, and was "
        f"{VOCABULARY[result.method.task].calibrated} there. Each one's {score} went into an "
        f"average, with weights that minimised {pages_of(result).blending()} there, shrunk towards "
        "equal."
    )
