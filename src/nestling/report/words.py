"""Settings and numbers as a reader would say them."""

from collections.abc import Iterable
from typing import Any

from nestling.data.wording import count
from nestling.pipeline.families import family_named
from nestling.report.disclosure import redact
from nestling.results import Estimate, JobResult
from nestling.settings import Method, Range

MOST_NAMED = 40
# By class rather than by config name, since a user's file may reuse a name for something else.
CLASSES = {
    "TPESampler": "the tree-structured Parzen estimator",
    "RandomSampler": "random search",
    "GridSampler": "grid search",
    "CmaEsSampler": "CMA-ES",
    "PSOSampler": "particle swarm optimisation",
    "CuckooSampler": "cuckoo search",
    "CuckooPSOSampler": "hybrid cuckoo-swarm search",
    "GeneticSampler": "a genetic algorithm",
    "SMOTE": "SMOTE",
    "RandomOverSampler": "random over-sampling",
    "RandomUnderSampler": "random under-sampling",
    "PCA": "principal component analysis",
    "SimpleImputer": "simple imputation",
    "KNNImputer": "nearest-neighbour imputation",
    "IterativeImputer": "iterative imputation",
    "StandardScaler": "standardisation",
    "RobustScaler": "their median and interquartile range",
    "QuantileTransformer": "a rank transform",
    "PowerTransformer": "a power transform",
    "CorrelationFilter": "their Spearman correlation with earlier columns",
}


def spoken(target: str | None) -> str:
    name = str(target).rpartition(".")[2]
    return family_named(target).words or CLASSES.get(name, name)


def model(method: Method) -> str:
    return (
        f"a blend of {len(method.members)} models"
        if method.members
        else spoken(method.model.target)
    )


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def series(items: Iterable[str], word: str = "and") -> str:
    *most, last = items
    return f"{', '.join(most)} {word} {last}" if most else last


def some(items: Iterable[str], most: int = MOST_NAMED) -> str:
    texts = list(items)
    return series(texts if len(texts) <= most else [*texts[:most], f"{len(texts) - most:,} more"])


def names(items: Iterable[str], most: int = MOST_NAMED) -> str:
    return some((f"“{item}”" for item in items), most)


def number(value: object, digits: int = 3) -> str:
    """To significant figures, with no exponent on a number as small as 1,020."""
    return f"{float(f'{value:.{digits}g}'):g}" if isinstance(value, float) else str(value)


def argument(value: object) -> str:
    """A nested class reads as Python would write it."""
    if isinstance(value, list):
        return f"[{', '.join(map(argument, value))}]"
    if not isinstance(value, dict) or "_target_" not in value:
        return str(value)
    inner = ", ".join(f"{k}={argument(v)}" for k, v in value.items() if not str(k).startswith("_"))
    return f"{value['_target_'].rpartition('.')[2]}({inner})"


def with_arguments(target: str | None, arguments: dict[str, Any]) -> str:
    given = ", ".join(redact(f"{name}={argument(value)}") for name, value in arguments.items())
    return f"{spoken(target)} ({given})" if given else spoken(target)


def signed(value: float, decimals: int = 3) -> str:
    return f"{value:+.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def difference(estimate: Estimate) -> str:
    return "{} ({} to {})".format(*(signed(each, estimate.decimals) for each in estimate))


def percent(estimate: Estimate) -> str:
    return f"{estimate.value:.0%} ({estimate.low:.0%} to {estimate.high:.0%})"


def parameter(name: str) -> str:
    return name.removeprefix("model.")


def span(each: Range, if_log: str = " on a log scale") -> str:
    if each.choices is not None:
        return series(map(str, each.choices), "or")
    text = f"{number(each.low, 4)} to {number(each.high, 4)}"
    if each.step:
        return f"{text} in steps of {each.step:g}"
    return text + if_log if each.log else text


def is_tuned(result: JobResult) -> bool:
    return result.final.n_trials > max(len(result.members), 1)


def is_sampled(result: JobResult) -> bool:
    """Whether a sampler chose points. A blend may have tried only those that it starts from."""
    n_given = sum(max(len(member.start), 1) for member in result.method.members)
    return result.final.n_trials > max(n_given, 1)


def size(result: JobResult) -> str:
    rows, patients = result.data.n_rows, result.data.n_patients
    if patients is None and result.data.account:
        patients = result.data.account.n_split_patients
    return count(rows, "row") + (f" from {count(patients, 'patient')}" if patients else "")
