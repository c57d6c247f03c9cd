"""Kinds of outcome."""

from nestling.tasks.classification import Classification
from nestling.tasks.task import Task

TASKS: dict[str, Task] = {task.name: task for task in (Classification(),)}
