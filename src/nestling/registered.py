"""A registered version, and what it records of other cohorts: validations and recalibrations."""

from typing import NamedTuple

from nestling.data.spec import DatasetSpec
from nestling.data.wording import listing
from nestling.results import Estimate, JobResult, Stored

FORMAT_1_CAUTION = (
    "This model is from Nestling 0.1 and kept no ranges, so only gross errors in numbers are "
    "caught. Run its sweep and register again for the full checks."
)


class CalibrationRecord(Stored):
    ratio: Estimate
    slope: Estimate | None


class ValidationRecord(Stored):
    """The parts of a version's tag that pages show."""

    model: str
    """The version, in words."""
    dataset: str
    n_rows: int
    n_withheld: int = 0
    extrapolated: bool = False
    optimistic: str | None = None
    metrics: dict[str, Estimate]
    calibration: dict[str, CalibrationRecord]


class Recalibration(Stored):
    parent: str
    """As `NAME/VERSION`."""
    cohort: str
    spec: DatasetSpec
    width: int
    """How the cohort's file was read, and its number of columns."""
    units: dict[str, tuple[float, float]]
    empty_columns: list[str]
    digest: str
    extrapolated: bool
    class_counts: list[int]
    n_withheld: int
    intercepts: list[float]
    slope: float | None
    """The new log-odds are the intercept, plus the parent's times any slope."""
    before: dict[str, Estimate]
    after: dict[str, Estimate]
    """The parent on the cohort, and the recalibration in cross-validation on it."""


class Registered(NamedTuple):
    name: str
    version: int
    job: JobResult
    """With the version's model. Its estimates are from before any recalibration."""
    description: str
    history: list[Recalibration]
    """The oldest first."""
    corrected: tuple[str, int, Estimate] | None = None
    """If its job was picked: by which metric, among how many, and the estimate to report."""

    @property
    def cautions(self) -> list[str]:
        """What anyone who uses the model must be told."""
        lines = [FORMAT_1_CAUTION] if self.job.format == 1 else []
        if self.history and (empty := self.history[-1].empty_columns):
            lines.append(
                f"This version was recalibrated on patients with no {listing(empty)}. Its risks "
                "and estimates are for patients who lack that too."
            )
        return [*lines, self.job.model.caution] if self.job.model.caution else lines

    @property
    def estimates(self) -> tuple[str, dict[str, Estimate]]:
        """Those that speak for this version, after a few words on their source."""
        if self.history:
            return f"cross-validated on {self.history[-1].cohort}", self.history[-1].after
        source = "in training (optimistic)" if self.job.optimistic else "held out in training"
        return source, self.job.estimates

    @property
    def layout(self) -> tuple[DatasetSpec, int]:
        """The settings and the width of the file that new ones are taken to be like."""
        if self.history:
            return self.history[-1].spec, self.history[-1].width
        return self.job.method.dataset, self.job.data.width
