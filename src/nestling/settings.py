"""The typed schema of one job. The defaults are in conf/nestling.yaml."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from nestling.data.spec import DatasetSpec
from nestling.predictor.own_code import Sources

MASK = "select.mask"
"""Wrapper selection's parameter: a 0 or a 1 for each feature, in the table's order."""

Count = Annotated[int, Field(ge=1)]
Params = dict[str, Any]
"""Sampled values by `step.parameter`, such as `model.C`."""


def of_step(params: Params, step: str) -> dict[str, Any]:
    """One step's share of the sampled values, under their plain names."""
    prefix = f"{step}."
    return {key[len(prefix) :]: value for key, value in params.items() if key.startswith(prefix)}


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        ser_json_inf_nan="constants",
    )


class Component(Frozen):
    """A class and its fixed arguments: a model, a sampler, a step, a splitter or a metric."""

    name: str
    target: str | None
    params: dict[str, Any]
    """A value may itself be a dictionary with a `_target_`."""
    code: str | None = None
    """A hash of the user's own code behind it. The code itself is stored only in the model."""
    sources: Sources = Field({}, exclude=True, repr=False)
    packed: Any = Field(None, exclude=True, repr=False)
    """An object from Python that `target` and `params` describe, but could not rebuild."""

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


OFF = Component(name="none", target=None, params={})
PLAIN_CODING = {
    "impute": Component(
        name="median", target="sklearn.impute.SimpleImputer", params={"strategy": "median"}
    ),
    "scale": Component(name="standard", target="sklearn.preprocessing.StandardScaler", params={}),
}
"""The steps of the yardstick, and of every job in format 1."""
FLAGGED_MEDIAN = Component(
    name="median_flags",
    target="sklearn.impute.SimpleImputer",
    params={"strategy": "median", "add_indicator": True},
)


class OwnMetric(Frozen):
    function: Component
    takes: Literal["probabilities", "classes", "estimator"]
    """What it gets beside the true classes. A scikit-learn scorer takes an estimator."""
    lower_is_better: bool = False
    labels: tuple[Any, ...] = ()
    """With more than two classes, the one behind each of our codes. The function gets these."""


class Range(Frozen):
    """One tuned parameter: `choices`, or `low` to `high`. Whole-number bounds make an integer."""

    choices: tuple[bool | int | float | str | None, ...] | None = Field(None, min_length=1)
    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    step: int | float | None = Field(None, gt=0)
    when: dict[str, Any] = {}

    @property
    def is_integer(self) -> bool:
        return all(isinstance(each, int) for each in (self.low, self.high, self.step or 1))

    def holds(self, value: Any) -> bool:
        if self.choices is not None:
            return value in self.choices
        assert self.low is not None and self.high is not None
        is_number = isinstance(value, int if self.is_integer else int | float)
        return is_number and self.low <= value <= self.high and not self.step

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
    steps: dict[str, dict[str, Range]] = {}
    """The ranges of each step, and of `model`, by parameter."""

    def ranges(self) -> dict[str, Range]:
        """By `step.parameter`."""
        return {f"{step}.{k}": v for step, own in self.steps.items() for k, v in own.items()}


class Member(Frozen):
    """One model of a blend, with its own steps."""

    name: str
    model: Component
    space: Space
    steps: dict[str, Component]
    start: tuple[dict[str, bool | int | float | str | None], ...] = ()
    """Arguments of the model that are known to be good, and are tried first."""


class Select(Frozen):
    method: Literal["none", "wrapper", "kbest"]
    k: Count | None = None
    penalty: float = Field(0.0, ge=0)
    costs: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = {}
    """By feature. One that is not named costs 1."""

    @field_validator("costs", mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        """A list can quote a name, as the key of a typed dictionary cannot."""
        is_list = isinstance(given, list | tuple)
        return dict(str(each).rpartition(":")[::2] for each in given) if is_list else given

    @model_validator(mode="after")
    def _costs_count(self) -> Self:
        if self.costs and not self.penalty:
            raise ValueError("costs need select.penalty, which is what all of them together cost")
        return self


class CrossValidation(Frozen):
    outer: int = Field(ge=2)
    repeats: int = Field(ge=1, le=1000)
    inner: int = Field(ge=2)
    inner_repeats: Literal["auto"] | Annotated[int, Field(ge=1, le=100)]
    test_size: float = Field(ge=0.05, le=0.5)
    splitter: Component | None = None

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

    @property
    def in_words(self) -> str:
        return self.rule if self.value is None else f"{self.rule} {self.value:g}"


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
    members: tuple[Member, ...] = ()
    """With these, `model` has only a name, and the job blends them."""
    space: Space
    sampler: Component
    steps: dict[str, Component]
    """By name. One that is switched off has no target."""
    select: Select
    label: Annotated[str, Field(max_length=100)] | None
    n_trials: int = Field(ge=1, le=1_000_000)
    patience: Count | None
    pruner: Literal["none", "race"] = "none"
    trial_timeout: Annotated[float, Field(gt=0)] | None
    task: str = "classification"
    horizon: Annotated[int | float, Field(gt=0, allow_inf_nan=False)] | None = None
    log_target: bool = False
    unit: Literal["row", "patient"] = "row"
    metric: str
    own_metric: OwnMetric | None = None
    """The user's function, if `metric` is its name."""
    seed: int = Field(ge=0)
    engine: Literal["fast", "sklearn"]
    permutations: int = Field(ge=0, le=100_000)
    protocol: str
    cv: CrossValidation
    threshold: Threshold

    def step(self, name: str) -> Component:
        return self.model if name == "model" else self.steps.get(name, OFF)

    def member_methods(self) -> dict[str, Method]:
        """Each member as the job of its own that it would be."""
        return {
            m.name: self.model_copy(
                update={"model": m.model, "space": m.space, "steps": m.steps, "members": ()}
            )
            for m in self.members
        }

    def single_methods(self) -> list[Method]:
        """A blend's members, or else itself."""
        return list(self.member_methods().values()) or [self]

    def components(self) -> Iterator[Component]:
        """Everything that names a class or a function."""
        own = [self.cv.splitter, self.own_metric and self.own_metric.function]
        fitted = [c for m in self.single_methods() for c in (m.model, *m.steps.values())]
        for each in (*fitted, self.sampler, *own):
            if each and each.target:
                yield each


class Launcher(Frozen):
    """A Hydra launcher, which runs each job as a task of its own."""

    name: str
    settings: str
    """All of Hydra's settings for it, as YAML."""
    arguments: dict[str, str]
    """The overrides that compose those settings."""


class Execution(Frozen):
    """Where and how a job runs. Addresses may hold credentials, so this part is never stored."""

    n_jobs: Annotated[int, Field(ge=1, le=1024)] | None
    force: bool
    tracking: Tracking
    compute: Compute
    launcher: Launcher | None = None


class Settings(Frozen):
    method: Method
    execution: Execution
    overrides: tuple[str, ...]
    """The command-line arguments that give this method."""
