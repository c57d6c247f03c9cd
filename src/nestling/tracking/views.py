"""Views of MLflow's run list, and links to them.

A link can carry a filter and an order, but no columns, and the list shows no metric unasked.
Columns come only from a view that is saved as a tag of the experiment.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from nestling.results import HEADLINE

if TYPE_CHECKING:
    from mlflow.entities import Experiment

PREFIX, JOB_LIST = "mlflow.sharedViewState.", "nestling"
MOST_SAVED = 1000
"""A server reads all of an experiment's tags for each run that it creates there."""
_NAME = "attributes.`Run Name`"


@dataclass(frozen=True)
class View:
    metrics: tuple[str, ...]
    params: tuple[str, ...] = ()
    tags: tuple[tuple[str, str], ...] = ()
    """What the runs must have. The values are ours, never a user's text."""
    order: str = "attributes.start_time"
    is_ascending: bool = False
    name_width: int = 240

    @property
    def columns(self) -> dict:
        shown = {f"metrics.`{name}`": 110 for name in self.metrics}
        shown |= {f"params.`{name}`": 120 for name in self.params}
        return {
            "selectedColumns": list(shown),
            "columnOrder": [_NAME, *shown],
            "columnWidths": {_NAME: self.name_width} | shown,
        }

    @property
    def search(self) -> dict:
        return {
            "searchFilter": " and ".join(f"tags.`{key}` = '{value}'" for key, value in self.tags),
            "orderByKey": self.order,
            "orderByAsc": self.is_ascending,
        }


def job_list(metric: str, task: str) -> dict[str, str]:
    """The tag that saves the view of an experiment's jobs, with the tuned metric first."""
    others = (each[0] for each in HEADLINE.values())  # An experiment may mix tasks.
    metrics = dict.fromkeys([metric, f"{metric}_low", f"{metric}_high", *HEADLINE[task], *others])
    return {PREFIX + JOB_LIST: json.dumps(View(tuple(metrics), name_width=360).columns)}


def job_list_link(experiment: Experiment) -> str:
    is_saved = PREFIX + JOB_LIST in experiment.tags
    return _link(experiment, {"viewStateShareKey": JOB_LIST} if is_saved else {})


def share(
    experiment: Experiment, job_id: str, views: dict[str, View]
) -> tuple[dict[str, str], dict[str, str]]:
    """A link for each view, and the tags that the experiment needs for them."""
    links: dict[str, str] = {}
    tags: dict[str, str] = {}
    for number, (name, view) in enumerate(views.items()):
        key = f"{job_id}-{number}"
        if PREFIX + key in experiment.tags or len(experiment.tags) + len(tags) < MOST_SAVED:
            state, search = json.dumps(view.columns | view.search), {}
        else:
            # MLflow ignores a saved view beside a filter. The page of `nestling ui` applies it.
            state = json.dumps(view.columns)
            key = hashlib.sha256(state.encode()).hexdigest()[:8]
            search = view.search | {"orderByAsc": json.dumps(view.is_ascending)}
        tags[PREFIX + key] = state
        links[name] = _link(experiment, {"viewStateShareKey": key} | search)
    return links, tags


def _link(experiment: Experiment, query: dict[str, str]) -> str:
    # Without workflowType, MLflow opens its GenAI view, which has no runs.
    place = {"workflowType": "machine_learning", "workspace": experiment.workspace}
    return f"#/experiments/{experiment.experiment_id}/runs?{urlencode(place | query)}"
