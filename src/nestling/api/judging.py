"""`compare` and `write_report`."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from nestling.api.displays import Leaderboard, newest_first
from nestling.errors import NestlingError
from nestling.output import refuse_overwrite
from nestling.registered import ValidationRecord
from nestling.results import JobResult
from nestling.tracking.host import our_mlflow_settings
from nestling.workflows import compare as workflow


def compare(results: JobResult | Iterable[JobResult], metric: str | None = None) -> Leaderboard:
    """Rank jobs, test each against the leader, and correct the leader for having been picked.

    Args:
        results: From `run` or `evaluate`. Pass every job that you tried, or the correction is too
            small. Jobs on other rows or splits get a table of their own.
        metric: What to rank by. The default is the tuned metric if all share it, else the task's.

    Returns:
        The tables of `nestling compare`. `to_frame()` has their numbers.

    Example:
        >>> results = nestling.run(model=["logreg", "knn"], n_trials=5, cv={"repeats": 1})
        >>> nestling.compare(results).to_frame()["kind"].tolist()
        ['job', 'job', 'yardstick', 'yardstick']
    """
    return Leaderboard(workflow.compare(newest_first(results), metric))


def write_report(
    results: JobResult | Iterable[JobResult],
    path: str | Path,
    metric: str | None = None,
    figures: str | Path | None = None,
    data: str | Path | None = None,
    learning_curve: bool = False,
) -> None:
    """Write the self-contained HTML page of `nestling report`. What it must leave out is a warning.

    Args:
        results: From `run` or `evaluate`.
        path: The file to write.
        metric: What to rank by, as for `compare`.
        figures: A folder that also gets each figure, as SVG and as PNG.
        data: The table's file, if it has moved. Permutation importance reads it again.
        learning_curve: Also refit the best job on fewer patients. This reads the table too.

    Example:
        >>> result = nestling.evaluate(model="logreg", n_trials=5, cv={"repeats": 1})
        >>> nestling.write_report(result, "report.html")
    """
    from nestling.report import document

    jobs, output = newest_first(results), Path(path).expanduser()
    for source in {data, *(each.method.dataset.path for each in jobs)}:
        refuse_overwrite(source, output)
    folder, table = (each and Path(each).expanduser() for each in (figures, data))
    lacking = document.write_report(
        jobs,
        output,
        metric,
        folder or None,
        table or None,
        with_learning_curve=learning_curve,
        validated=_validated(jobs),
    )
    for line in lacking:
        warnings.warn(line, stacklevel=2)


def _validated(jobs: list[JobResult]) -> dict[str, list[ValidationRecord]]:
    found: dict[str, list[ValidationRecord]] = {}
    for uri in {job.store for job in jobs if job.store}:
        with our_mlflow_settings():
            from nestling.tracking.store import open_store
            from nestling.tracking.versions import validations_by_job

            try:
                with open_store(uri) as store:
                    found |= validations_by_job(store)
            except NestlingError as error:
                warnings.warn(f"No outside validations: {error}", stacklevel=3)
    return found
