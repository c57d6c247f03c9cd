"""Nestling from Python."""

import warnings
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any

from nestling.cli.progress import Display
from nestling.config.compose import compose_jobs
from nestling.config.overrides import from_python
from nestling.data.load import from_frame, load
from nestling.errors import NestlingError
from nestling.garbage import rarely_collected
from nestling.results import JobResult
from nestling.sweep.driver import Sweep
from nestling.sweep.prepare import prepare


@rarely_collected()
def evaluate(X: Any = None, y: Any = None, groups: Any = None, **settings: Any) -> JobResult:
    """Run one job, track it, and return the result that the command would print.

    `X` is a DataFrame or an array, `y` its labels, and `groups` the patient of each row. Leave them
    out to use `dataset="parkinsons"` and the like. Settings are the command's: write a dotted key
    as a dictionary, as in `cv={"repeats": 1}`, or as `**{"model.C": 1.0}`.
    """
    if X is not None and not isinstance(settings.get("dataset", {}), Mapping):
        raise NestlingError("Give either a table or a dataset's name, not both.")
    pairs = ({} if X is None else {"dataset": "file"}) | from_python(settings)
    jobs = compose_jobs(pairs)
    if len(jobs) > 1:
        raise NestlingError(f"evaluate runs one job, and this is {len(jobs)}. Use the command.")
    read = load if X is None else partial(from_frame, X, y, groups)
    (request,) = prepare(jobs, read)
    if cells := request.dataset.named_cells:
        warnings.warn(f"Counted as a gap, being implausible: {' '.join(cells)}", stacklevel=3)
    sweep = Sweep([request], whole=True)
    with closing(Display(1)) as display:
        (outcome,) = sweep.run(display.show)
    if outcome.result is None:
        raise NestlingError(outcome.error)
    return outcome.result
