"""What a job produces. `JobResult` is what the command prints and `nestling.evaluate` returns."""

import math
import warnings
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from nestling.data.account import Account
from nestling.data.checks.findings import Check
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
from nestling.notebook import as_html
from nestling.predictions import Predictions
from nestling.settings import MASK, Method, Params

if TYPE_CHECKING:
    import optuna

FORMAT = 2
"""The version of what is stored: runs, their files and the model."""
HEADLINE = {
    "classification": ("roc_auc", "balanced_accuracy", "sensitivity", "specificity"),
    "regression": ("r2", "rmse", "mae"),
    "survival": ("c_index", "roc_auc", "brier"),
}
"""The metrics that a short table shows, by task."""
MOST_READ = (
    *("c_index", "c_index_uno", "r2", "rmse", "mae", "roc_auc", "brier"),
    *("calibration_slope", "observed_expected", "mean_error", "coverage"),
    *("balanced_accuracy", "sensitivity", "specificity", "precision", "npv"),
)
"""The metrics that the terminal shows for one job, of those that it has."""
SCORE = "score:"
"""It starts the key of a yardstick from `dataset.scores`."""
YARDSTICKS = {
    "classification": {
        "logistic_regression": "untuned logistic regression",
        "commonest_class": "commonest class",
    },
    "regression": {"ridge_regression": "untuned ridge regression", "mean": "the mean"},
    "survival": {"cox_regression": "untuned Cox regression", "kaplan_meier": "Kaplan-Meier"},
}
"""Each task's untuned model and then its baseline, by their keys."""


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def decimals(self) -> int:
        """Three, unless it is in so small a unit that it would read as 0."""
        size = max(abs(self.low), abs(self.high))
        is_small = 1e-12 < size < (0.01 if self.low > 0 else 0.001)
        return 2 - math.floor(math.log10(size)) if is_small else 3

    def __str__(self) -> str:
        return "{} ({} to {})".format(*(f"{each:.{self.decimals}f}" for each in self))


def with_ends(estimates: dict[str, Estimate], prefix: str = "") -> dict[str, float]:
    """Each as three numbers: under its name, and with `_low` and `_high` added."""
    return {
        prefix + name + end: value
        for name, estimate in estimates.items()
        for end, value in zip(("", "_low", "_high"), estimate, strict=True)
    }


@dataclass(frozen=True)
class Trial:
    number: int
    params: Params
    start: float
    end: float = 0.0
    value: float | None = None
    """What the sampler optimises: the metric, less any size penalty. None unless it finished."""
    metrics: dict[str, float] = field(default_factory=dict)
    matrix: list[list[float]] = field(default_factory=list)
    class_counts: list[list[int]] | None = None
    """With resampling, the rows of each class that each inner model was fitted on."""
    error: str | None = None
    generation: int | None = None
    laps: list[float] = field(default_factory=list)
    """In a race, its value at each checkpoint that it reached."""
    stopped: str | None = None
    """Such as `after 2 of 15 folds`, if it lost the race. Its metrics are of those folds."""
    traceback: str | None = None
    """For `--debug`. It is never stored, since it holds this machine's paths."""


class Stored(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, ser_json_inf_nan="constants")


class DataSummary(Stored):
    name: str
    digest: str
    target: str
    width: int
    n_rows: int
    n_patients: int | None
    classes: tuple[str, ...]
    """With two classes, the event is last."""
    class_counts: list[int]
    features: tuple[str, ...]
    categorical: list[str]
    lines: tuple[str, ...]
    weight: str | None = None
    """The column of sample weights."""
    scores: tuple[str, ...] = ()
    """The columns that are yardsticks."""
    outcome_facts: dict[str, float] = {}
    """For a time to an event or a number, what its classes do not tell."""
    n_parameters: int | None = None
    patients_by_class: list[int] | None = None
    account: Account | None = None
    """None in a job that was stored without it, as is `n_blocks`."""
    n_blocks: int | None = None
    """The sets of rows that no split divides: patients, joined where they share a copied row."""

    @property
    def outcome(self) -> str:
        if not self.classes:
            return f"target '{self.target}', continuous"
        if len(self.classes) == 2:
            return f"target '{self.target}', event '{self.classes[1]}'"
        return f"target '{self.target}', {len(self.classes)} classes"


class StudySummary(Stored):
    name: str
    n_trials: int
    n_failed: int
    n_stopped: int = 0
    params: Params
    """The best trial's."""
    inner: dict[str, float]
    """The best point's metrics on the inner folds: optimistic, since it was picked for them."""
    outer: dict[str, float]
    """The refitted predictor's metrics on the test rows. Empty for the final study, and for a
    site that lacks a class."""
    matrix: list[list[float]]
    """On the test rows. For the final study, on the inner folds."""
    features: tuple[str, ...]
    class_counts: list[int]
    """The rows of each class that the predictor was fitted on, after any resampling."""
    threshold: float | None
    converged: bool
    member_weights: dict[str, float] = {}


class MemberSummary(Stored):
    """One member of a blend, on its own on the outer test rows."""

    name: str
    weight: float
    """In the model that was fitted on all rows."""
    metric: str
    estimate: Estimate
    difference: Estimate
    """The member minus the blend."""


class Selection(Stored):
    frequency: dict[str, float]
    """The share of outer folds in which each feature was chosen."""
    stability: float
    """Nogueira et al. (2018): 1 if every fold agrees, about 0 for choices at random."""
    cost: float | None = None
    """With `select.costs`, that of the features which the final model asks for."""


class Level(Stored):
    """One site, period, or level of a subgroup. A count that is too small to show is None."""

    name: str
    n_tested: int | None
    class_counts: list[int] | None
    estimates: dict[str, Estimate]
    """Only those that its patients allow."""


class Pooled(Stored):
    n_sites: int
    mean: Estimate
    new_site: Estimate | None
    """The range to expect at another site. It needs three."""


class Breakdown(Stored):
    kind: Literal["site", "period", "subgroup"]
    column: str
    levels: list[Level]
    pooled: dict[str, Pooled] = {}
    """Over sites, by metric."""


class Steadiness(Stored):
    """How far a patient's held-out risk moves between repeats."""

    median_range: float
    high_range: float
    """One in ten moves further."""
    changed: float
    """The share whose predicted class was not always the same."""


class Permutations(Stored):
    null: list[float]
    p_value: float


class JobResult(Stored):
    """One job's estimates, held-out predictions and trials, and the model fitted on all rows.

    Attributes:
        estimates: Each metric's value and 95% interval, by name. `estimate` is the tuned one's.
        studies: What each outer search chose, and how it did. `final` is the one on all rows.
        predictions: Every held-out prediction. `trials` has a row for each trial.
        breakdowns: The estimates for each site, period and subgroup.
        optimistic: Why the estimates are too good, or None.

    Example:
        >>> result = nestling.evaluate(model="logreg", n_trials=5)
        >>> result.to_frame().columns.tolist()
        ['value', 'low', 'high']
        >>> len(result.to_optuna().trials)
        5
    """

    format: int = FORMAT
    method: Method
    overrides: tuple[str, ...]
    data: DataSummary
    splits_digest: str
    tested_digest: str
    optimistic: str | None
    """Why the estimates are too good, if the protocol leaks."""
    estimates: dict[str, Estimate]
    per_class: dict[str, dict[str, Estimate]]
    """With more than two classes, each against the rest."""
    yardstick_estimates: dict[str, dict[str, Estimate]]
    n_predictions: int
    variance_factor: float
    """How much more an estimate varies than one of a fixed model would."""
    replicates: dict[str, list[float]] = {}
    """The user's own metric in each bootstrap sample: for `job`, and for each yardstick."""
    matrix: list[list[float]]
    """True class by predicted class, in an average repeat."""
    studies: list[StudySummary]
    final: StudySummary
    """The search on all rows, which gives the model to register."""
    weights: dict[str, list[float]] | None
    """A linear final model's weights per standard deviation. Unless it is among the
    `contrasts`, a category has a size with no sign: the range of its levels' weights."""
    contrasts: dict[str, tuple[str, ...]] = {}
    """For the signed weight of a two-category feature, the level that it is from, and to."""
    members: list[MemberSummary] = []
    breakdowns: list[Breakdown] = []
    leads: dict[str, Estimate] = {}
    """For each of `data.scores`, the job minus that score alone, in the tuned metric."""
    steadiness: Steadiness | None = None
    tuning: str | None = None
    """The inner folds, in words."""
    selection: Selection | None
    permutations: Permutations | None
    checks: list[Check]
    versions: dict[str, str]

    # These are stored as files of their own.
    predictions: Predictions = Field(exclude=True)
    yardsticks: dict[str, Predictions] = Field(exclude=True)
    """The task's two `YARDSTICKS`, and any scores, on the same splits."""
    trials: pd.DataFrame | None = Field(None, exclude=True)
    """A row a trial: study, number, generation, value, error, then parameters."""
    model: Any = Field(None, exclude=True)
    run_id: str | None = Field(None, exclude=True)
    store: str | None = Field(None, exclude=True, repr=False)
    """The URI of the store that holds its run."""
    started: int = Field(0, exclude=True)
    """When its run began, in milliseconds since 1970."""

    @property
    def estimate(self) -> Estimate:
        """The estimate of the metric that was tuned."""
        return self.estimates[self.method.metric]

    @property
    def yardstick_names(self) -> dict[str, str]:
        scores = {SCORE + name: f"{name} alone" for name in self.data.scores}
        return YARDSTICKS[self.method.task] | scores

    @property
    def untuned(self) -> tuple[str, str]:
        """The key and the name of the yardstick that is a model."""
        return next(iter(self.yardstick_names.items()))

    @property
    def n_units(self) -> int:
        """The table's size, in what the metrics count."""
        return (self.method.unit == "patient" and self.data.n_patients) or self.data.n_rows

    @property
    def work(self) -> tuple:
        """A key that is equal for runs of one job, whichever machine or release ran it.

        A permutation test changes neither the model nor its estimate, so it makes no further job.
        """
        data, method = self.data, self.method.model_dump_json(exclude={"dataset", "permutations"})
        return data.name, data.target, data.digest, self.splits_digest, self.optimistic, method

    @property
    def splits_patients(self) -> bool:
        """Whether patients have several rows, and `dataset.group=none` let them cross splits."""
        return any(check.name == "split-patients" for check in self.checks)

    @property
    def final_choice(self) -> str:
        """What the search on all rows chose, in a line."""
        if self.members:
            return "a blend of " + ", ".join(f"{m.name} {m.weight:.2f}" for m in self.members)
        values = [
            f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self.final.params.items()
            if name != MASK
        ]
        if self.selection:
            values.append(f"{len(self.final.features)} of {len(self.data.features)} features")
        return ", ".join(values) or "as configured"

    def predict(self, table: Any, extrapolate: bool = False) -> pd.DataFrame:
        """`predicted`, a probability for each class and `note`, from the model fitted on all rows.

        For a time to an event, `risk` takes the probabilities' place. For a number, the ends of its
        95% prediction interval do: `predicted_low` and `predicted_high`.

        A row that is unlike the training rows gets only its note, and a column in other units,
        recoded or empty is refused. `extrapolate` predicts all the same.
        """
        from nestling.data.formats.arrays import as_frame

        answer = self.model.predict(as_frame(table), extrapolate)
        if n_withheld := answer["predicted"].isna().sum():
            message = f"{n_withheld:,} of {len(answer):,} rows have no prediction. Notes say why."
            warnings.warn(message, stacklevel=2)
        return answer

    @property
    def classes_(self) -> np.ndarray:
        """The classes, sorted as scikit-learn sorts them: the columns of `predict_proba`."""
        return np.sort(self.model.class_values)

    def predict_proba(self, table: Any, extrapolate: bool = False) -> np.ndarray:
        """The probabilities of `predict` as an array, with a column for each of `classes_`.

        A row that gets no prediction is NaN.
        """
        if self.model.outputs:
            raise NestlingError(f"task={self.method.task} has no classes. Use predict.")
        numbers = self.predict(table, extrapolate)[list(self.model.number_columns)]
        return numbers.to_numpy(float)[:, np.argsort(self.model.class_values)]

    def to_frame(self) -> pd.DataFrame:
        """Each metric's `value`, and the `low` and `high` ends of its 95% interval."""
        return pd.DataFrame(list(self.estimates.values()), pd.Index(self.estimates, name="metric"))

    def breakdown_frame(self) -> pd.DataFrame:
        """A row for each site, period and level of a subgroup. What is withheld is NaN."""
        return pd.DataFrame(
            {"kind": each.kind, "column": each.column, "level": level.name, "n": level.n_tested}
            | dict(
                zip((f"n_{c}" for c in self.data.classes), level.class_counts or (), strict=False)
            )
            | with_ends(level.estimates)
            for each in self.breakdowns
            for level in each.levels
        )

    def to_optuna(self, study: str = "final") -> optuna.Study:
        """One search as an `optuna.Study` in memory, for Optuna's plots and importances.

        `study` is `final`, the search on all rows, or the name of one of `studies`. Its values
        are from the inner folds, and so are no estimates.
        """
        from nestling.nested.to_optuna import to_optuna

        return to_optuna(self, study)

    def with_model(self, model: Any) -> Self:
        """With a recalibrated model and its threshold, and the estimates as they were."""
        final = self.final.model_copy(update={"threshold": model.rule.threshold})
        return self.model_copy(update={"model": model, "final": final})

    def as_read(self, spec: DatasetSpec) -> DatasetSpec:
        """Settings that read the job's table as it did. Format 1 had fewer guards on features."""
        return replace(spec, keep=self.data.features) if self.format == 1 else spec

    def __repr__(self) -> str:
        rows = [f"  {name:<18} {estimate}" for name, estimate in self.estimates.items()]
        checks = [f"  {check.name}: {check.message}" for check in self.checks]
        return "\n".join([*self.data.lines, self._heading(), *rows, *checks])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        columns = {"this job": self.estimates}
        columns |= {name: self.yardstick_estimates[k] for k, name in self.yardstick_names.items()}
        cells = {name: {k: str(v) for k, v in each.items()} for name, each in columns.items()}
        checks = [f"Check {check.name}: {check.message}" for check in self.checks]
        return as_html(
            self._heading(),
            pd.DataFrame(cells).fillna("").rename_axis("metric"),
            [*self.data.lines, *checks],
        )

    def _heading(self) -> str:
        leak = f" (optimistic: {self.optimistic})" if self.optimistic else ""
        job = f"{self.method.model.name} {self.method.sampler.name}"
        return f"{self.data.name}: {job}{leak}, with 95% intervals"
