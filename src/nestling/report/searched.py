"""The ranges that a job really searched. This needs no import of the model's class."""

from nestling.results import JobResult
from nestling.settings import STEPS, Range


def ranges(result: JobResult) -> dict[str, Range]:
    """Those that some trial drew from, whether or not it won."""
    tried = {key for study in [result.final, *result.studies] for key in study.params}
    if result.trials is not None:
        tried |= set(result.trials.columns)
    method = result.method
    declared = {
        f"{step}.{name}": each
        for step in STEPS
        for name, each in getattr(method.space, step).items()
    }
    if method.select.k is None:
        declared.setdefault("select.k", Range(low=1, high=len(result.data.features)))
    return {key: each for key, each in declared.items() if key in tried}


def varied(result: JobResult) -> dict[str, Range]:
    """A range of one value is only a way to fix an argument."""
    return {
        key: each
        for key, each in ranges(result).items()
        if (len(each.choices) > 1 if each.choices else each.low != each.high)
    }
