"""Load each table and check each job's splits, so that bad input stops a sweep before any work."""

import math
from collections.abc import Callable

import numpy as np

from nestling.data.dataset import Dataset
from nestling.data.load import load
from nestling.errors import NestlingError
from nestling.naming import job_names
from nestling.nested import units
from nestling.nested.members import shares_of_trials
from nestling.nested.plan import make_plan
from nestling.nested.search import is_grid
from nestling.nested.search_space import SearchSpace
from nestling.pipeline.mixes import refusals
from nestling.settings import Method, Settings
from nestling.stats.metrics import Scored, tuned_metric
from nestling.stats.metrics.own import try_out
from nestling.sweep.job import Request
from nestling.tasks import TASKS

MAX_GRID = 100_000


def prepare(jobs: list[Settings], read: Callable[..., Dataset] = load) -> list[Request]:
    """A request for each distinct job. `read` loads a table, given `spec` and `read_target`."""
    tables: dict[str, Dataset] = {}
    posed: dict[tuple, Dataset] = {}
    requests: dict[str, Request] = {}
    for name, settings in zip(job_names([job.method for job in jobs]), jobs, strict=True):
        method, task = settings.method, TASKS[settings.method.task]
        if (key := f"{task.name} {method.dataset!r}") not in tables:
            tables[key] = read(spec=method.dataset, read_target=task.read_target)
        method, dataset = task.pose(method, tables[key])
        # One object, since its splits and its hashes are cached on it.
        dataset = posed.setdefault((key, method.horizon, dataset.checks), dataset)
        method = suited(method, dataset)
        settings = settings.model_copy(update={"method": method})
        space = _checked_space(method, dataset)
        n_outer = len(make_plan(method, dataset).studies) - 1
        each = method.n_trials if space.distributions else 1
        each = sum(shares_of_trials(method).values()) if method.members else each
        request = Request(name, settings, dataset, each * (n_outer * (1 + method.permutations) + 1))
        requests.setdefault(request.key, request)
    return list(requests.values())


def _checked_space(method: Method, dataset: Dataset) -> SearchSpace:
    if method.permutations and dataset.weights is not None:
        raise NestlingError(
            "Sample weights may depend on the outcome, so shuffling it is no fair test. Set "
            "permutations=0."
        )
    space = SearchSpace(method, len(dataset.features))
    if is_grid(method) and math.prod(map(len, space.grid(1).values())) > MAX_GRID:
        raise NestlingError(
            f"The choices make a grid of over {MAX_GRID:,} points. Use another sampler."
        )
    return space


def suited(method: Method, dataset: Dataset) -> Method:
    """The method for this table, once its parts have been found to suit it and each other."""
    reasons = [units.refusal(method, dataset)]
    reasons += [line for each in method.single_methods() for line in refusals(each, dataset)]
    if refusal := next(filter(None, reasons), None):
        raise NestlingError(refusal)
    if own := method.own_metric:
        labels = (dataset.class_values or dataset.classes) if len(dataset.classes) > 2 else ()
        method = method.model_copy(update={"own_metric": own.model_copy(update={"labels": labels})})
        task, rows = TASKS[method.task], np.arange(len(dataset.y))
        constant = task.predictions(dataset, rows, task.baseline(dataset, rows, len(rows)))
        try_out(tuned_metric(method), Scored.of(constant))
    return method
