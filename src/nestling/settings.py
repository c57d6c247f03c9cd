"""The typed schema of one job. The defaults are in conf/nestling.yaml."""

import inspect
import pkgutil
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from nestling.data.spec import DatasetSpec

Metric = Literal[
    "roc_auc", "average_precision", "log_loss", "brier", "accuracy", "balanced_accuracy",
    "sensitivity", "specificity", "g_mean", "precision", "npv", "f1", "fpr", "fdr", "fnr", "mcc",
]  # fmt: skip
LOWER_IS_BETTER = frozenset({"log_loss", "brier", "fpr", "fdr", "fnr"})
STEPS = ("resample", "select", "reduce", "model")
MASK = "select.mask"
"""Wrapper selection's parameter: a 0 or a 1 for each feature, in the table's order."""

Count = Annotated[int, Field(ge=1)]
Params = dict[str, Any]
"""Sampled values by `step.parameter`, such as `model.C`."""


def direction(metric: str) -> int:
    """The sign that makes a larger value of `metric` the better one."""
    return -1 if metric in LOWER_IS_BETTER else 1


@cache
def accepted(target: str) -> dict[str, Any]:
    """The constructor arguments of a class, with their defaults."""
    parameters = inspect.signature(pkgutil.resolve_name(target)).parameters.values()
    return {each.name: each.default for each in parameters}


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Component(Frozen):
    """A class and its fixed arguments: a model, a sampler, a resampler or a reducer."""

    name: str
    target: str | None
    params: dict[str, Any]


class Range(Frozen):
    """One tuned parameter: `choices`, or `low` to `high`. Whole-number bounds make an integer."""

    choices: tuple[bool | int | float | str | None, ...] | None = Field(None, min_length=1)
    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    step: int | float | None = Field(None, gt=0)
    when: dict[str, Any] = {}

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.choices is not None:
            if self.low is not None or self.high is not None:
                raise ValueError("give choices, or low and high, but not both")
        elif self.low is None or self.high is None:
            raise ValueError("give choices, or both low and high")
        elif self.low > self.high:
            raise ValueError("low is above high")
        elif self.log and (self.low <= 0 or self.step):
            raise ValueError("a log range needs low above 0, and no step")
        return self


class Space(Frozen):
    name: str
    resample: dict[str, Range] = {}
    select: dict[str, Range] = {}
    reduce: dict[str, Range] = {}
    model: dict[str, Range] = {}


class Select(Frozen):
    method: Literal["none", "wrapper", "kbest"]
    k: Count | None = None
    penalty: float = Field(0.0, ge=0)


class CrossValidation(Frozen):
    outer: int = Field(ge=2)
    repeats: int = Field(ge=1, le=1000)
    inner: int = Field(ge=2)
    inner_repeats: Literal["auto"] | Annotated[int, Field(ge=1, le=100)]
    test_size: float = Field(ge=0.05, le=0.5)

    def inner_repeats_for(self, n_rows: int) -> int:
        if self.inner_repeats == "auto":
            return 3 if n_rows < 1000 else 1
        return self.inner_repeats


class Threshold(Frozen):
    rule: Literal["youden", "fixed", "sensitivity", "specificity", "cost", "model"]
    value: float | None = Field(gt=0)

    @model_validator(mode="after")
    def _value_suits_rule(self) -> Self:
        if self.rule in ("youden", "model"):
            if self.value is not None:
                raise ValueError("a value needs rule=fixed, sensitivity, specificity or cost")
        elif self.value is None:
            raise ValueError(f"rule={self.rule} needs threshold.value")
        elif self.rule != "cost" and self.value > 1:
            raise ValueError(f"rule={self.rule} needs a value between 0 and 1")
        return self


class Tracking(Frozen):
    enabled: bool
    uri: str | None = Field(repr=False)
    experiment: str = Field(min_length=1, max_length=200)
    artifacts: str | None = Field(repr=False)


class Compute(Frozen):
    backend: Literal["local", "dask"]
    address: str | None = Field(None, repr=False)

    @model_validator(mode="after")
    def _has_address(self) -> Self:
        if (self.backend == "dask") != (self.address is not None):
            raise ValueError("compute=dask and compute.address go together")
        return self


class Method(Frozen):
    """Everything that a result depends on. This part is stored, and sent to workers."""

    dataset: DatasetSpec
    model: Component
    space: Space
    sampler: Component
    resample: Component
    reduce: Component
    select: Select
    label: Annotated[str, Field(max_length=100)] | None
    n_trials: int = Field(ge=1, le=1_000_000)
    patience: Count | None
    trial_timeout: Annotated[float, Field(gt=0)] | None
    metric: Metric
    seed: int = Field(ge=0)
    engine: Literal["fast", "sklearn"]
    permutations: int = Field(ge=0, le=100_000)
    protocol: Literal["nested", "holdout", "tune_on_holdout", "tune_on_folds"]
    cv: CrossValidation
    threshold: Threshold

    def fixed(self, step: str) -> dict[str, Any]:
        """The arguments that a pipeline step has before any are sampled, defaults included."""
        if step == "select":
            return {"k": self.select.k} if self.select.method == "kbest" else {}
        component = getattr(self, step)
        return accepted(component.target) | component.params if component.target else {}


class Execution(Frozen):
    """Where and how a job runs. Addresses may hold credentials, so this part is never stored."""

    n_jobs: Annotated[int, Field(ge=1, le=1024)] | None
    force: bool
    tracking: Tracking
    compute: Compute


class Settings(Frozen):
    method: Method
    execution: Execution
    overrides: tuple[str, ...]
    """The command-line arguments that give this method."""
