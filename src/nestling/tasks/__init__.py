"""Kinds of outcome."""

from nestling.tasks.classification import Classification
from nestling.tasks.continuous.values_task import Continuous
from nestling.tasks.survival.times_task import Survival
from nestling.tasks.task import Task

TASKS: dict[str, Task] = {task.name: task for task in (Classification(), Continuous(), Survival())}


def implied_task(has_times: bool) -> str:
    """For `task=auto`. A number may be a class's code, so regression is never implied."""
    return Survival.name if has_times else Classification.name
