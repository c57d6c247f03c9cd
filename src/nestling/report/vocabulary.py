"""The words and columns that tables and sentences use for each task. It loads no plotting."""

from typing import NamedTuple


class Vocabulary(NamedTuple):
    model: str
    score: str
    """What a model's terms add up to."""
    calibrated: str
    """What the inner folds do for it, besides tuning."""
    baseline: str
    """The yardstick that uses no feature, as something that one does."""
    set_means: tuple[str, ...]
    """The metrics that are means over test sets."""
    relevance: str
    """What `select=kbest` ranks by."""
    level_tables: dict[str, dict[str, str]]
    """For sites, periods and subgroups: each table's title, and its metrics with their headings."""
    subgroup_plot: tuple[str, ...]
    ideals: str
    calibration: str
    """How calibration was measured on the held-out predictions."""


_DECISIONS = {"sensitivity": "sensitivity", "specificity": "specificity"}
_CALIBRATION = {"calibration_slope": "slope", "observed_expected": "O/E"}
_CLASSES = Vocabulary(
    model="classifier",
    score="log-odds",
    calibrated="calibrated",
    baseline="always predicting the commonest class",
    set_means=("AUC", "average precision"),
    relevance="F statistic",
    level_tables={"Risks": {"roc_auc": "AUC", **_CALIBRATION}, "Decisions": _DECISIONS},
    subgroup_plot=("roc_auc", *_DECISIONS, "observed_expected"),
    ideals="The calibration slope, and observed over expected (O/E), are ideally 1.",
    calibration="by the slope of a logistic regression on their log odds, by observed over "
    "expected events, and by a curve from a natural cubic spline",
)
VOCABULARY = {
    "classification": _CLASSES,
    "survival": _CLASSES._replace(
        model="model",
        score="log hazard",
        baseline="giving everyone the Kaplan-Meier risk",
        set_means=("Harrell's and Uno's C", "AUC", "average precision"),
        relevance="F statistic against the log-rank scores",
        level_tables={
            "Risks": {"c_index": "C index", **_CALIBRATION},
            "Decisions": {"roc_auc": "AUC", **_DECISIONS},
        },
        subgroup_plot=("c_index", *_DECISIONS, "observed_expected"),
        calibration="at the horizon: by the slope of a logistic regression on their log odds and a "
        "curve from a natural cubic spline, both weighted for censoring, and by the Kaplan-Meier "
        "risk over the mean predicted one",
    ),
    "regression": Vocabulary(
        model="model",
        score="prediction",
        calibrated="given its intervals",
        baseline="always predicting the mean",
        set_means=(),
        relevance="F statistic",
        level_tables={
            "Errors": {"rmse": "RMSE", "mean_error": "mean error", "calibration_slope": "slope"},
            "Fit": {"r2": "R²", "coverage": "coverage"},
        },
        subgroup_plot=("rmse", "mean_error", "coverage"),
        ideals="The mean error, observed minus predicted, is ideally 0, and the slope 1.",
        calibration="by the slope of the observed on the predicted values, and by their mean "
        "difference",
    ),
}
