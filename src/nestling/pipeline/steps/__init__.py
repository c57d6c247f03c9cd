"""The steps before the classifier. Each is fitted on one split's training rows."""

from nestling.pipeline.steps.encode import Encode
from nestling.pipeline.steps.impute import Impute
from nestling.pipeline.steps.prefilter import CorrelationFilter, Prefilter
from nestling.pipeline.steps.reduce import Reduce
from nestling.pipeline.steps.resample import Resample
from nestling.pipeline.steps.scale import Scale
from nestling.pipeline.steps.select import SelectFeatures
from nestling.pipeline.steps.step import Step
from nestling.pipeline.steps.transform import Transform
from nestling.settings import Method

__all__ = ["STEPS", "CorrelationFilter", "Step", "steps_of"]

STEPS: list[Step] = [
    Encode(),
    Impute(),
    Transform(),
    Scale(),
    Prefilter(),
    Resample(),
    SelectFeatures(),
    Reduce(),
]
"""In the order in which they run."""


def steps_of(method: Method) -> list[Step]:
    return [step for step in STEPS if step.is_on(method)]
