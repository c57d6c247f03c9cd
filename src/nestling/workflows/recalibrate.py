"""Fit a registered model's risks to another cohort, as a new version."""

from typing import NamedTuple

import numpy as np

from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
from nestling.external import recalibration
from nestling.registered import Recalibration, Registered
from nestling.report.model_pages.history import recalibration_in_words
from nestling.tasks import TASKS
from nestling.tracking import recalibrated, registry, versions
from nestling.tracking.store import Store
from nestling.workflows.reading import read_model
from nestling.workflows.validate import Scoring, score_cohort


class NewVersion(NamedTuple):
    model: Registered
    scoring: Scoring
    """The parent version on the cohort, before recalibration."""


def recalibrate(
    store: Store,
    reference: str,
    spec: DatasetSpec,
    typed: set[str],
    extrapolate: bool,
    alias: str | None,
) -> NewVersion:
    parent = read_model(store, reference)
    job = parent.job
    if not TASKS[job.method.task].has_classes:
        raise NestlingError(
            f"recalibrate takes models of classes, and this one has task={job.method.task}. "
            "validate measures its calibration on the cohort."
        )
    if alias:
        _check_alias(store, parent, alias)
    if "dataset.subgroups" in typed:
        raise NestlingError("recalibrate fits one update for everyone, and takes no subgroups.")
    scoring = score_cohort(parent, spec, typed, extrapolate)
    outside, found = scoring.cohort, scoring.found
    if scoring.in_training:
        raise NestlingError(
            f"Recalibration needs rows that the model never saw, and {scoring.in_training}."
        )
    done = recalibration.recalibrate(job.model, outside, found.tested, job.method)
    step = Recalibration(
        parent=f"{parent.name}/{parent.version}",
        cohort=outside.dataset.name,
        spec=outside.placed,
        units={each.name: each.unit for each in done.model.inputs},
        empty_columns=outside.empty_columns,
        width=len(outside.table.columns),
        digest=outside.dataset.digest,
        extrapolated=extrapolate,
        class_counts=np.bincount(found.tested.label).tolist(),
        n_withheld=outside.n_withheld,
        intercepts=done.update.intercepts.tolist(),
        slope=done.update.slope if done.has_slope else None,
        before=found.estimates,
        after=done.estimates,
    )
    new, history = job.with_model(done.model), [*parent.history, step]
    lines = [*parent._replace(history=history).cautions, *recalibration_in_words(step, new)]
    lines += [f"{name} {step.after[name]}." for name in ("roc_auc", "observed_expected")]
    description = "\n".join(lines)
    version = recalibrated.add_version(store, parent.name, new, history, description)
    if alias:
        store.client.set_registered_model_alias(parent.name, alias, str(version))
    return NewVersion(Registered(parent.name, version, new, description, history), scoring)


def _check_alias(store: Store, parent: Registered, alias: str) -> None:
    registry.check_names(parent.name, alias)
    in_use = versions.in_use(store, parent.name, alias)
    has_other_rule = in_use.rule not in (None, parent.job.method.threshold)
    if in_use.predicts_otherwise(parent.job) or has_other_rule:
        raise NestlingError(
            f"@{alias} names a model with another target, event or decision rule. Choose another "
            "alias."
        )
