"""A blend's members, and how far the best additive model lies behind it."""

from collections.abc import Iterator

from nestling.pipeline.families import family_named
from nestling.report import words
from nestling.report.elements import Block, PageTable
from nestling.report.section import Section
from nestling.stats.metrics import metrics_of


def blend(section: Section) -> Iterator[Block]:
    job = next((job for job in section.jobs if job.result.members), None)
    if job is None:
        return
    members, method = job.result.members, job.result.method
    metric = metrics_of(method)[members[0].metric]
    # A user's transformer may multiply features.
    is_additive = {
        name: family_named(own.model.target).is_additive
        and not any(own.step(step).target for step in ("transform", "reduce"))
        for name, own in method.member_methods().items()
    }
    yield PageTable(
        f"The members of {job.name}, each on its own on the same test rows, with 95% intervals. "
        "The weights are those of the model fitted on all rows. Members that predict alike can "
        "trade weight freely, so a weight is no measure of merit.",
        ["Member", "Weight", words.capital(metric.label), "Minus the blend"],
        [
            [m.name, f"{m.weight:.2f}", str(m.estimate), words.difference(m.difference)]
            for m in members
        ],
    )
    if additive := [m for m in members if is_additive[m.name]]:
        best = max(additive, key=lambda member: metric.sign * member.estimate.value)
        is_tied = best.difference.low <= 0 <= best.difference.high
        verdict = (
            "These data cannot tell the two apart, and an additive model is easier to explain."
        )
        yield (
            f"The best additive member, {best.name}, differs from the blend by "
            f"{words.difference(best.difference)} in {metric.label}. {verdict if is_tied else ''}"
        ).strip()
