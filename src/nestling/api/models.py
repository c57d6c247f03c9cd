"""`register` and `load_model`."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nestling.api.displays import newest_first
from nestling.errors import NestlingError
from nestling.registered import Registered
from nestling.results import JobResult
from nestling.tracking.host import our_mlflow_settings


class RegisteredModel:
    """One version of a registered model.

    Attributes:
        name: Its name in the registry.
        version: Its number.
        result: The job that built it. Its estimates are from before any recalibration.
        description: Which job it is, how it was picked, and the estimate to report.
    """

    def __init__(self, registered: Registered, uri: str | None) -> None:
        self.name, self.version, self.result, self.description = registered[:4]
        self._registered, self._uri = registered, uri

    @property
    def classes_(self) -> np.ndarray:
        """The classes, sorted: the columns of `predict_proba`."""
        return self.result.classes_

    def predict(self, table: Any, extrapolate: bool = False) -> pd.DataFrame:
        """`predicted`, a probability for each class and `note`: see `JobResult.predict`."""
        return self.result.predict(table, extrapolate)

    def predict_proba(self, table: Any, extrapolate: bool = False) -> np.ndarray:
        """The probabilities as an array. A row that gets no prediction is NaN."""
        return self.result.predict_proba(table, extrapolate)

    def explain(self, table: Any, extrapolate: bool = False) -> pd.DataFrame:
        """Each predictor's contribution to each row. With `baseline`, they sum to the log-odds.

        Those are the odds of the class `odds_of` against the class `against`. For other tasks they
        sum to the log cumulative hazard, or to the prediction (its logarithm, with `log_target`).
        A model that is not additive needs the `explain` extra.
        """
        from nestling.data.cells.frames import frame_table
        from nestling.data.formats.arrays import as_frame
        from nestling.explaining.contributions import explain

        model, frame = self.result.model, as_frame(table)
        reading = model.read(frame_table(frame, model.decimal), extrapolate)
        return explain(model, reading).in_full(with_classes=not model.outputs).set_axis(frame.index)

    def export(self, folder: str | Path, units: Mapping[str, str] | None = None) -> list[str]:
        """Write the files of `nestling export`, and return what that prints.

        `units` are shown beside the predictors, as in `{"chol": "mg/dL"}`.
        """
        with our_mlflow_settings():
            from nestling.tracking.store import open_store
            from nestling.workflows.export import export

            with open_store(self._uri) as store:
                return export(store, self._registered, Path(folder), units or {}, None)

    def __repr__(self) -> str:
        return f"{self.name} version {self.version}\n{self.description}"


def register(
    results: JobResult | Iterable[JobResult],
    name: str,
    alias: str = "champion",
    metric: str | None = None,
) -> RegisteredModel:
    """Add a job's model to the registry of its store as a new version, and point an alias at it.

    Args:
        results: Tracked results. Of a list, the best honest one is taken, and its estimate is
            corrected for that. A result on its own is taken as it is, as with `--run`.
        name: The model's name in the registry.
        alias: The alias to move to the new version.
        metric: What to pick by, as for `compare`.

    Returns:
        The new version, ready to predict. Printed, it gives the estimate to report.

    Raises:
        NestlingError: The jobs cannot be ranked together, or the alias would change its outcome
            or its decision rule. Pass the one result that you mean.

    Example:
        >>> results = nestling.run(model=["logreg", "knn"], n_trials=5, cv={"repeats": 1})
        >>> nestling.register(results, "tumour").version
        1
    """
    jobs = newest_first(results)
    stores = {job.store for job in jobs}
    if None in stores or len(stores) > 1:
        raise NestlingError("Only jobs that were tracked, and in one store, can be registered.")
    with our_mlflow_settings():
        from nestling.tracking.store import open_store
        from nestling.workflows import register as workflow
        from nestling.workflows.reading import JobFilter, read_jobs

        with open_store(jobs[0].store) as store:
            named = results if isinstance(results, JobResult) else None
            rivals = read_jobs(store, JobFilter(dataset=named.data.name)) if named else jobs
            done = workflow.register(store, name, alias, rivals, metric, named)
    if done.former_rule:
        warnings.warn(f"Until now, @{alias} had the rule {done.former_rule}.", stacklevel=2)
    return load_model(f"{name}/{done.version}", jobs[0].store)


def load_model(reference: str, uri: str | Path | None = None) -> RegisteredModel:
    """Load a registered model. It is a pickle, so load only from a store that you trust.

    Args:
        reference: `NAME@alias`, `NAME/VERSION`, or `NAME` for its champion.
        uri: The store. The default is the one that `evaluate` would use.

    Returns:
        The model, with the guard that withholds a prediction for a row unlike its training rows.

    Example:
        >>> from sklearn.datasets import load_breast_cancer
        >>> result = nestling.evaluate(model="logreg", n_trials=5, cv={"repeats": 1})
        >>> _ = nestling.register(result, "biopsy")
        >>> table = load_breast_cancer(as_frame=True).data
        >>> nestling.load_model("biopsy@champion").predict(table[:2])["predicted"].tolist()
        ['malignant', 'malignant']
    """
    with our_mlflow_settings():
        from nestling.tracking.store import open_store
        from nestling.workflows.reading import read_model

        with open_store(None if uri is None else str(uri)) as store:
            found = read_model(store, reference)
    for caution in found.cautions:
        warnings.warn(caution, stacklevel=2)
    return RegisteredModel(found, found.job.store)
