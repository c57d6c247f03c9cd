"""The answer, in three plain sentences."""

from nestling.data.wording import count
from nestling.nested.designs import design_of
from nestling.nested.designs.design import FollowsColumn
from nestling.report import words
from nestling.report.outcomes import pages_of
from nestling.report.section import Section
from nestling.report.vocabulary import VOCABULARY
from nestling.results import YARDSTICKS, Estimate
from nestling.stats.comparison import Comparison, Entry


def answer(section: Section) -> list[str]:
    """How good the best job is, what that means for patients, and how far to trust its lead."""
    return [_score(section) + _new_site(section), _decisions(section), _standing(section)]


def _score(section: Section) -> str:
    name, result = section.leader
    method, metric, n_jobs = result.method, section.definition.label, len(section.jobs)
    model = words.model(method)
    if words.is_sampled(result):
        model += f" tuned by {words.spoken(method.sampler.target)}"
    if len(result.data.classes) > 2 and section.metric in ("roc_auc", "average_precision"):
        metric = f"mean {metric} over classes"
    if result.data.weight:
        metric = f"weighted {metric}"
    own, opening = result.estimates[section.metric], f"On {words.size(result)}"
    tested = len(result.predictions.row)
    if tested < result.n_units and result.predictions.n_repeats == 1:
        opening = f"On {tested:,} test {method.unit}s out of {words.size(result)}"
    if method.unit == "patient":
        opening += ", with one decision for each patient"
    if isinstance(design := design_of(method), FollowsColumn):
        opening += (
            ", with each site left out in turn"
            if design.part == "site"
            else ", testing on later patients"
        )
    if n_jobs == 1:
        return f"{opening}, the {metric} of {model} was {_with_interval(own)}."
    best = f"{opening}, the best of {n_jobs} jobs was {model} ({name}): its {metric} was"
    if section.comparison is None:
        return f"{best} {_with_interval(own)}."
    corrected = _with_interval(section.comparison.corrected)
    return f"{best} {corrected}, corrected for the luck of being picked."


def _new_site(section: Section) -> str:
    names = {"c_index": "a C index", "roc_auc": "an AUC", "rmse": "a root mean squared error"}
    for each in section.leader.result.breakdowns:
        for metric, name in names.items():
            if (pooled := each.pooled.get(metric)) and (span := pooled.new_site):
                low, high = (
                    words.number(end) if metric == "rmse" else f"{end:.2f}" for end in span[1:]
                )
                return f" At a further site, expect {name} from {low} to {high}."
    return ""


def _with_interval(estimate: Estimate) -> str:
    return str(estimate).replace("(", "(95% interval ")


def _decisions(section: Section) -> str:
    result = section.leader.result
    subject = "Uncorrected, it" if section.comparison and len(section.jobs) > 1 else "It"
    return f"{subject} {pages_of(result).in_practice(result)}"


def _standing(section: Section) -> str:
    comparison = section.comparison
    if comparison is None:
        return (
            f"These figures are optimistic, because the protocol {_leak(section)}: they do not "
            "say how the model would do on new patients."
        )
    others, task = comparison.entries[1:], section.leader.result.method.task
    rivals: dict[str, list[str]] = {"tied": [], "worse": [], "better": []}
    for key in ("tied", "worse"):
        if number := sum(verdict(entry, comparison) == key for entry in others):
            rivals[key].append(_other_jobs(number, len(others)))
    _, baseline = YARDSTICKS[task]
    for key, entry in comparison.yardsticks.items():
        name = VOCABULARY[task].baseline if key == baseline else entry.name
        rivals[verdict(entry, comparison)].append(
            f"{name} ({entry.estimate.value:.{entry.estimate.decimals}f})"
        )
    verbs = {"better": "did worse than", "worse": "beat", "tied": "could not be told apart from"}
    clauses = [
        f"{verb} {words.series(rivals[key], 'or' if key == 'tied' else 'and')}"
        for key, verb in verbs.items()
        if rivals[key]
    ]
    return f"In paired tests of {section.definition.label} it {', and '.join(clauses)}."


def _leak(section: Section) -> str:
    result = section.leader.result
    leaks = {
        "tunes on its test rows": design_of(result.method).tunes_on_test,
        "puts one patient's rows on both sides of a split": result.splits_patients,
    }
    return " and ".join(leak for leak, applies in leaks.items() if applies)


def _other_jobs(number: int, total: int) -> str:
    if number < total:
        return f"{number} of the {total} other jobs"
    return "the other job" if total == 1 else f"the {count(total, 'other job')}"


def verdict(entry: Entry, comparison: Comparison) -> str:
    if entry.tied:
        return "tied"
    ahead = comparison.definition.sign * (entry.estimate.value - comparison.leader.estimate.value)
    return "better" if ahead > 0 else "worse"
