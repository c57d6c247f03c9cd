"""Score a registered model on an outside cohort, and record that on its version."""

from typing import Any, NamedTuple

from nestling.config.compose import compose_dataset
from nestling.config.overrides import Overrides
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError, StoreError
from nestling.external import validation
from nestling.external.cohort import OutsideCohort, inherit, read_cohort
from nestling.external.overlap import find_overlap
from nestling.tracking import versions
from nestling.tracking.store import Store
from nestling.workflows.reading import Registered, read_model


class Validated(NamedTuple):
    model: Registered
    cohort: OutsideCohort
    found: validation.Validation
    overlap: str | None
    """How the cohort meets the training table, which makes the figures optimistic."""
    tag: str | None
    """The version's tag that holds the figures."""
    why_unrecorded: str | None


def cohort_settings(typed: Overrides) -> DatasetSpec:
    if not {"dataset", "dataset.path"} & set(typed):
        raise NestlingError("Name the cohort, as in dataset=hungarian or dataset.path=cohort.csv.")
    if other := [key for key in typed if key.partition(".")[0] not in ("dataset", "--config-dir")]:
        raise NestlingError(f"The model is fixed, so only dataset settings apply: not {other[0]}.")
    spec = compose_dataset(typed)
    if spec.weight or "dataset.folds" in typed:
        raise NestlingError("validate takes neither dataset.weight nor dataset.folds.")
    for key in {f"dataset.{name}" for name in ("site", "date", "subgroups", "scores")} & set(typed):
        raise NestlingError(f"validate does not take {key}. Choose rows with dataset.filter.")
    return spec


def validate(
    store: Store, reference: str, spec: DatasetSpec, typed: set[str], extrapolate: bool
) -> Validated:
    """The keys that were not `typed` follow the training table's settings."""
    registered = read_model(store, reference)
    job = registered.job
    spec = inherit(spec, job.method.dataset, {key.partition(".")[2] for key in typed})
    outside = read_cohort(spec, job.model, extrapolate)
    if job.data.weight:
        outside.cautions.append("Training had sample weights, and here each row counts once.")
    if job.method.unit == "patient":
        outside.cautions.append("The model decides for whole patients, so the metrics count those.")
    cohort, coded, n_withheld, _ = outside
    found = validation.validate(job.model, coded, cohort, job.method)
    overlap = find_overlap(spec, cohort, coded, job)

    record = {"dataset": cohort.name, "data_hash": cohort.digest, "n_rows": len(cohort.y)}
    record |= {"n_withheld": n_withheld, "extrapolated": extrapolate}
    record |= {"optimistic": overlap} | _figures(found)
    what = f"OPTIMISTIC, since {overlap}. Scored" if overlap else "Validated"
    size = f"{len(cohort.y):,} rows" + (f" ({n_withheld:,} more withheld)" if n_withheld else "")
    if extrapolate:
        size += ", extrapolating"
    line = f"{what} on {cohort.name}, {size}: roc_auc {found.estimates['roc_auc']}."
    try:
        with store.errors():
            version = store.client.get_model_version(registered.name, str(registered.version))
            name = f"{cohort.name}-{cohort.digest[:8]}"
            tag = versions.record_validation(store, version, name, record, line)
    except StoreError as error:  # The figures hold on a read-only store too.
        return Validated(registered, outside, found, overlap, None, str(error))
    return Validated(registered, outside, found, overlap, tag, None)


def _figures(found: validation.Validation) -> dict[str, Any]:
    def plain(values: dict[str, Any]) -> dict[str, Any]:
        return {k: v._asdict() if hasattr(v, "_asdict") else v for k, v in values.items()}

    return {
        "metrics": plain(found.estimates),
        "calibration": {name: plain(each._asdict()) for name, each in found.calibration.items()},
    }
