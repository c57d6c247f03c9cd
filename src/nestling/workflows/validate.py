"""Score a registered model on an outside cohort, and record that on its version."""

from pathlib import Path
from typing import Any, NamedTuple

from nestling.config.compose import compose_method
from nestling.config.overrides import Overrides
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError, StoreError
from nestling.external import validation
from nestling.external.cohort import OutsideCohort, inherit, on_eligibility, read_cohort
from nestling.external.overlap import find_overlap, find_reuse
from nestling.registered import Registered
from nestling.results import JobResult
from nestling.stats.intervals import estimates
from nestling.stats.metrics import usual_metric
from nestling.tasks import TASKS
from nestling.tracking import versions
from nestling.tracking.store import Store


class Scoring(NamedTuple):
    cohort: OutsideCohort
    found: validation.Validation
    in_training: str | None
    """How the cohort overlaps the training table, in words."""
    overlap: str | None
    """`in_training`, or else an overlap with a cohort of recalibration. Either is optimistic."""

    def as_job(self, job: JobResult) -> JobResult:
        """The job with this cohort as its one test set, which is what figures and tables take."""
        found, parts = self.found, TASKS[job.method.task].breakdown
        per_class = parts(found.tested, self.cohort.dataset)
        return job.model_copy(
            update={
                "predictions": found.tested,
                "estimates": found.estimates,
                "per_class": {name: estimates(each, 1.0) for name, each in per_class.items()},
                "breakdowns": found.subgroups,
                "variance_factor": 1.0,
                "optimistic": self.overlap,
            }
        )


def cohort_settings(typed: Overrides) -> DatasetSpec:
    if not {"dataset", "dataset.path"} & set(typed):
        raise NestlingError("Name the cohort, as in dataset=hungarian or dataset.path=cohort.csv.")
    if other := [key for key in typed if key.partition(".")[0] not in ("dataset", "--config-dir")]:
        raise NestlingError(f"The model is fixed, so only dataset settings apply: not {other[0]}.")
    spec = compose_method(typed).dataset
    if spec.weight or "dataset.folds" in typed:
        raise NestlingError("An outside cohort takes neither dataset.weight nor dataset.folds.")
    for key in {f"dataset.{name}" for name in ("site", "date", "scores")} & set(typed):
        raise NestlingError(
            f"An outside cohort takes no {key}. Choose rows with dataset.filter, or report by "
            "dataset.subgroups."
        )
    return spec


def score_cohort(
    registered: Registered, spec: DatasetSpec, typed: set[str], extrapolate: bool
) -> Scoring:
    """The keys that were not `typed` follow the settings of the model's own table."""
    job = registered.job
    if spec.time and "dataset.time" not in TASKS[job.method.task].own_settings:
        raise NestlingError(f"The model has task={job.method.task}, and takes no dataset.time.")
    spec = inherit(spec, registered.layout[0], {key.partition(".")[2] for key in typed})
    usual = () if "dataset.subgroups" in typed else job.method.dataset.subgroups
    is_chosen = spec.filter or "dataset.filter" in typed
    try:
        outside = read_cohort(spec, job.model, job.method, extrapolate, usual)
    except NestlingError:
        # Rows that training's filter would have left out may be why the table looks so unlike.
        if job.method.dataset.filter and not is_chosen:
            on_eligibility(read_cohort(spec, job.model, job.method, True), job.method.dataset)
        raise
    if not is_chosen and (caution := on_eligibility(outside, job.method.dataset)):
        outside.cautions.append(caution)
    if job.data.weight:
        outside.cautions.append("Training had sample weights, and here each row counts once.")
    if job.method.unit == "patient":
        outside.cautions.append("The model decides for whole patients, so the metrics count those.")
    found = validation.validate(job.model, outside.coded, outside.dataset, job.method)
    in_training = find_overlap(outside, job)
    reuses = (find_reuse(outside, job, step) for step in registered.history)
    return Scoring(outside, found, in_training, in_training or next(filter(None, reuses), None))


def record(store: Store, registered: Registered, scoring: Scoring, extrapolate: bool) -> str:
    """Keep the figures on the version. Returns a line on where they are, or on why they are not."""
    cohort, n_withheld, overlap = scoring.cohort.dataset, scoring.cohort.n_withheld, scoring.overlap
    facts = {"dataset": cohort.name, "data_hash": cohort.digest, "n_rows": len(cohort.y)}
    facts |= {"n_withheld": n_withheld, "extrapolated": extrapolate}
    facts |= {"optimistic": overlap} | _figures(scoring.found)
    what = f"OPTIMISTIC, since {overlap}. Scored" if overlap else "Validated"
    size = f"{len(cohort.y):,} rows" + (f" ({n_withheld:,} more withheld)" if n_withheld else "")
    if extrapolate:
        size += ", extrapolating"
    metric = usual_metric(registered.job.method.task).name
    line = f"{what} on {cohort.name}, {size}: {metric} {scoring.found.estimates[metric]}."
    try:
        with store.errors():
            version = store.client.get_model_version(registered.name, str(registered.version))
            name = f"{cohort.name}-{cohort.digest[:8]}"
            tag = versions.record_validation(store, version, name, facts, line)
    except StoreError as error:  # The figures hold on a read-only store too.
        return f"Not recorded on the version. {error}"
    return f"Recorded on the version as the tag {tag}."


def write_validation(
    registered: Registered, scoring: Scoring, page: Path, figures: Path | None
) -> None:
    from nestling.report.model_pages.validation_page import Outside, write_validation_page

    cohort = scoring.cohort
    outside = Outside(
        name=cohort.dataset.name,
        result=scoring.as_job(registered.job),
        columns=[each.read(cohort.table[each.name]) for each in cohort.reader.inputs],
        facts=TASKS[registered.job.method.task].facts(cohort.dataset),
        lines=[*cohort.dataset.summary[:2], *cohort.cautions],
    )
    write_validation_page(registered, outside, page, figures)


def _figures(found: validation.Validation) -> dict[str, Any]:
    def plain(values: dict[str, Any]) -> dict[str, Any]:
        return {k: v._asdict() if hasattr(v, "_asdict") else v for k, v in values.items()}

    return {
        "metrics": plain(found.estimates),
        "calibration": {name: plain(each._asdict()) for name, each in found.calibration.items()},
    }
