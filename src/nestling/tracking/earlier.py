"""What a store already holds of a job that is about to run."""

from typing import NamedTuple

from nestling.results import JobResult
from nestling.settings import Execution
from nestling.tracking import runs
from nestling.tracking.jobs import load_result
from nestling.tracking.store import Store


class Earlier(NamedTuple):
    result: JobResult | None = None
    unfinished: str | None = None
    """The id of a run to resume."""


def find_earlier(store: Store, key: str, execution: Execution, whole: bool) -> Earlier:
    tracking = execution.tracking
    found = store.search(
        [store.experiment(tracking.experiment, tracking.artifacts)], {runs.KEY: key}
    )
    run = next((run for run in found if run.info.status != "FAILED"), None)
    if run and run.info.status != "FINISHED":
        return Earlier(unfinished=run.info.run_id)
    if run and not execution.force:
        return Earlier(load_result(store, run, trials=whole, model=whole))
    return Earlier()
