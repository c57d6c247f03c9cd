"""`evaluate` and `run`."""

import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import partial
from typing import Any

from rich.console import Console

from nestling.api.displays import Results
from nestling.cli import sweep_output
from nestling.cli.progress import Display
from nestling.config.from_python import combinations, from_python
from nestling.data.load import from_frame, load
from nestling.errors import FailedJobsError, NestlingError
from nestling.garbage import rarely_collected
from nestling.results import JobResult
from nestling.sweep.job import Request
from nestling.sweep.prepare import prepare
from nestling.tracking.host import our_mlflow_settings
from nestling.workflows import run as workflow


def evaluate(
    X: Any = None,
    y: Any = None,
    groups: Any = None,
    *,
    sample_weight: Any = None,
    debug: bool = False,
    **settings: Any,
) -> JobResult:
    """Run one job, track it, and return the result that the command would print.

    Args:
        X: A DataFrame or an array. Leave it out to use `dataset="parkinsons"` and the like.
        y: The outcome of each row, or the name of its column. For a time to an event it is the
            status, and `dataset={"time": "days"}` names the column of `X` with the times.
        groups: The patient of each row, or the name of that column.
        sample_weight: A weight for each row, or the name of that column. Fits, calibration and
            metrics all follow it.
        debug: Print the tracebacks of failing trials.
        **settings: The command's keys. Write a dotted one as a dictionary, `cv={"repeats": 1}`,
            or as `**{"model.C": 1.0}`. `model` and each step take a scikit-learn object, `cv`
            takes a splitter, and `metric` a function or a scorer. An object is tuned only over
            the `space` that you give.

    Returns:
        The estimates with their intervals, the trials, and the model fitted on all rows.

    Raises:
        NestlingError: The input is bad, or the job failed. The message says what to do.

    Example:
        >>> from sklearn.datasets import load_breast_cancer
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
        >>> space = {"model": {"min_samples_leaf": {"low": 5, "high": 40}}}
        >>> result = nestling.evaluate(
        ...     X, y, model=DecisionTreeClassifier(), space=space, n_trials=3, cv={"repeats": 1}
        ... )
        >>> result.estimate.value > 0.9
        True
    """
    with our_mlflow_settings(), rarely_collected():
        requests = _requests(X, y, groups, sample_weight, [settings])
        if len(requests) > 1:
            raise NestlingError(f"evaluate runs one job, and this is {len(requests)}. Use run.")
        return _results(requests, debug)[0]


def run(
    X: Any = None,
    y: Any = None,
    groups: Any = None,
    *,
    sample_weight: Any = None,
    debug: bool = False,
    **settings: Any,
) -> Results:
    """Run a sweep: a job for each mix of the settings that are lists, as `nestling -m` does.

    Args:
        X, y, groups, sample_weight, debug: As for `evaluate`.
        **settings: As for `evaluate`, but a list or a `range` gives a job for each item. A tuple
            is one value, and so is a list in a space, or of a dataset's columns or labels.

    Returns:
        A list with a result for each distinct job, in the order of the mixes. It shows as a table.

    Raises:
        NestlingError: The input is bad, and nothing was run.
        FailedJobsError: Some jobs failed. Its `results` are those of the others.

    Example:
        >>> results = nestling.run(model=["logreg", "knn"], n_trials=5, cv={"repeats": 1})
        >>> [result.method.model.name for result in results]
        ['logreg', 'knn']
    """
    with our_mlflow_settings(), rarely_collected():
        if not (mixes := list(combinations(settings))):
            raise NestlingError("One of the lists is empty, so there is no job to run.")
        return _results(_requests(X, y, groups, sample_weight, mixes), debug)


def _requests(
    X: Any, y: Any, groups: Any, weights: Any, mixes: Iterable[Mapping[str, Any]]
) -> list[Request]:
    if X is None and not (y is None and groups is None and weights is None):
        raise NestlingError(
            "y, groups and sample_weight go with X. For a file, set dataset's target, group and "
            "weight."
        )
    pairs = []
    for mix in mixes:
        if X is not None and not isinstance(mix.get("dataset", {}), Mapping):
            raise NestlingError("Give either a table or a dataset's name, not both.")
        pairs.append(({} if X is None else {"dataset": "file"}) | from_python(mix))
    read = load if X is None else partial(from_frame, X, y, groups, weights=weights)
    requests = prepare(workflow.settings_of(pairs), read)
    for cells in filter(None, {request.dataset.named_cells for request in requests}):
        warnings.warn(f"Counted as a gap, being implausible: {' '.join(cells)}", stacklevel=3)
    return requests


def _results(requests: list[Request], debug: bool) -> Results:
    # Progress goes to standard error, since standard output belongs to the calling program.
    output = Console(stderr=True, markup=False, highlight=False, emoji=False)
    with closing(Display(len(requests), output)) as display:
        announce = display.announce if len(requests) > 1 else lambda outcome: None
        outcomes = workflow.run(requests, display.show, announce, whole=True)
    if debug:
        sweep_output.show_failures(outcomes, debug)
    results = Results(outcome.result for outcome in outcomes if outcome.result)
    if failed := [outcome for outcome in outcomes if outcome.error]:
        lines = [f"{each.request.name}: {each.error}" for each in failed]
        raise FailedJobsError(
            "\n".join(lines) if len(requests) > 1 else str(failed[0].error), results
        )
    return results
