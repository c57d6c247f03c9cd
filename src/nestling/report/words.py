"""Settings and numbers as a reader would say them."""

from collections.abc import Iterable

from nestling.data.wording import count
from nestling.results import Estimate, JobResult
from nestling.settings import Method, Range

MOST_NAMED = 40
METRICS = {
    "roc_auc": "AUC",
    "average_precision": "average precision",
    "log_loss": "log loss",
    "brier": "Brier score",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "g_mean": "G-mean",
    "precision": "precision",
    "npv": "negative predictive value",
    "f1": "F1 score",
    "fpr": "false positive rate",
    "fdr": "false discovery rate",
    "fnr": "false negative rate",
    "mcc": "Matthews correlation",
}
# By class rather than by config name, since a user's file may reuse a name for something else.
CLASSES = {
    "SVC": "a support vector machine",
    "LogisticRegression": "logistic regression",
    "KNeighborsClassifier": "a k-nearest-neighbours classifier",
    "RidgeClassifier": "a least-squares linear support vector machine",
    "RandomForestClassifier": "a random forest",
    "HistGradientBoostingClassifier": "gradient boosting",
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
}


def spoken(target: str | None) -> str:
    name = str(target).rpartition(".")[2]
    return CLASSES.get(name, name)


def is_known(target: str | None) -> bool:
    return str(target).rpartition(".")[2] in CLASSES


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


def signed(value: float, decimals: int = 3) -> str:
    return f"{value:+.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def percent(estimate: Estimate) -> str:
    return f"{estimate.value:.0%} ({estimate.low:.0%} to {estimate.high:.0%})"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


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
    return result.final.n_trials > 1


def is_holdout(method: Method) -> bool:
    return method.protocol.endswith("holdout")


def tunes_on_test(method: Method) -> bool:
    return method.protocol.startswith("tune_on")


def study_noun(method: Method) -> str:
    """What each search of a job, but the last, belongs to."""
    if is_holdout(method):
        return "split"
    return "outer fold" if method.protocol == "nested" else "repeat"


def size(result: JobResult) -> str:
    rows, patients = result.data.n_rows, result.data.n_patients
    if patients is None and result.data.account:
        patients = result.data.account.n_split_patients
    return count(rows, "row") + (f" from {count(patients, 'patient')}" if patients else "")


def design(method: Method) -> str:
    cv = method.cv
    if is_holdout(method):
        return f"{count(cv.repeats, 'holdout split')} with {100 * cv.test_size:.3g}% for testing"
    return k_fold(cv.outer, cv.repeats, "nested " if method.protocol == "nested" else "")


def k_fold(k: int, repeats: int, kind: str = "") -> str:
    once = f"{kind}{k}-fold cross-validation"
    return f"{repeats} repeats of {once}" if repeats > 1 else once
