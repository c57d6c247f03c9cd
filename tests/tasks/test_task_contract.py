"""The contract of every task."""

import numpy as np
import pytest

from nestling.data.load import from_frame
from nestling.results import YARDSTICKS
from nestling.tasks import TASKS

TABLES = {"classification": [{}, {"classes": ("a", "b", "c"), "events": 0.5}]}
"""The arguments of `make_table` that pose each task."""


@pytest.fixture(scope="module", params=[(name, each) for name in TASKS for each in TABLES[name]])
def job(request, make_table, evaluate):
    name, arguments = request.param
    table = make_table(150, **arguments)
    result = evaluate(table, task=name)
    return TASKS[name], table, result, from_frame(table, "outcome", None, result.method.dataset)


def test_every_fold_holds_every_stratum(job):
    task, _, result, dataset = job
    strata, tested = task.strata(dataset), result.predictions
    for fold in np.unique(tested.split):
        assert set(strata[tested.row[tested.split == fold]]) == set(strata)


def test_every_metric_is_measured_everywhere(job):
    task, _, result, _ = job
    tunable = task.metrics(result.method).keys()
    descriptive = {metric.name for metric in task.descriptive(result.final.threshold)}
    assert result.final.inner.keys() == tunable
    assert result.estimates.keys() == tunable | descriptive
    for found in result.yardstick_estimates.values():
        assert found.keys() >= tunable


def test_the_model_and_the_untuned_yardstick_beat_the_baseline(job):
    task, _, result, _ = job
    metric, yardsticks = (
        task.metrics(result.method)[result.method.metric],
        result.yardstick_estimates,
    )
    assert yardsticks.keys() == {task.baseline_name, task.untuned_name} <= YARDSTICKS.keys()
    baseline = yardsticks[task.baseline_name][metric.name]
    for estimate in (result.estimate, yardsticks[task.untuned_name][metric.name]):
        assert metric.sign * estimate.value > metric.sign * baseline.value


def test_the_model_answers_for_every_row(job):
    _, table, result, _ = job
    answer = result.predict(table)
    assert (answer.columns[0], answer.columns[-1]) == ("predicted", "note")
    assert answer.index.equals(table.index) and answer.notna().all(axis=None)
