"""Load each table and check each job's splits, so that bad input stops a sweep before any work."""

import math
from collections.abc import Callable

from nestling.data.dataset import Dataset
from nestling.data.load import load
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError
from nestling.naming import job_names
from nestling.nested.plan import make_plan
from nestling.nested.search_space import SearchSpace
from nestling.settings import Settings
from nestling.sweep.job import Request

MAX_WRAPPER_FEATURES = 2000
MAX_GRID = 100_000


def prepare(jobs: list[Settings], read: Callable[[DatasetSpec], Dataset] = load) -> list[Request]:
    datasets: dict[str, Dataset] = {}
    requests: dict[str, Request] = {}
    for name, settings in zip(job_names([job.method for job in jobs]), jobs, strict=True):
        method, spec = settings.method, repr(settings.method.dataset)
        if spec not in datasets:
            datasets[spec] = read(method.dataset)
        dataset = datasets[spec]
        n_classes, n_features = len(dataset.classes), len(dataset.features)
        if n_classes > 2 and method.threshold.value is not None:
            raise NestlingError(
                f"threshold.rule={method.threshold.rule} needs two classes, and {dataset.name} has "
                f"{n_classes}. Name the event with dataset.positive."
            )
        if method.select.method == "wrapper" and n_features > MAX_WRAPPER_FEATURES:
            raise NestlingError(
                f"select=wrapper takes up to {MAX_WRAPPER_FEATURES:,} features, and {dataset.name} "
                f"has {n_features:,}. Use select=kbest."
            )
        space = SearchSpace(method, n_features)
        is_grid = (method.sampler.target or "").endswith(".GridSampler")
        if is_grid and math.prod(map(len, space.grid(1).values())) > MAX_GRID:
            raise NestlingError(
                f"The choices make a grid of over {MAX_GRID:,} points. Use another sampler."
            )
        n_outer = len(make_plan(method, dataset).studies) - 1
        each = method.n_trials if space.distributions else 1
        request = Request(name, settings, dataset, each * (n_outer * (1 + method.permutations) + 1))
        requests.setdefault(request.key, request)
    return list(requests.values())
