"""What a worker is asked to do: one study, or one permutation of a whole job."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nestling.data.dataset import Dataset
from nestling.nested.blending import study_for
from nestling.nested.permutation import null_score
from nestling.nested.plan import StudyPlan
from nestling.nested.study import StudyResult
from nestling.results import Trial
from nestling.scorers.cache import Cache
from nestling.settings import Method

Report = Callable[[Trial], None]


@dataclass(frozen=True, eq=False)
class StudyWork:
    method: Method
    blocks: np.ndarray
    plan: StudyPlan
    recorded: tuple[Trial, ...] = ()

    def run(self, dataset: Dataset, memory: int, report: Report) -> StudyResult:
        study = study_for(self.method, dataset, self.plan, self.blocks, Cache(memory))
        return study.run(self.recorded, report)


@dataclass(frozen=True, eq=False)
class PermutationWork:
    method: Method
    blocks: np.ndarray
    number: int
    recorded: tuple[Trial, ...] = ()
    """Only points that timed out. A score holds for one study, and a permutation runs many."""

    def run(self, dataset: Dataset, memory: int, report: Report) -> float:
        return null_score(
            self.method, dataset, self.blocks, self.number, memory, self.recorded, report
        )


Work = StudyWork | PermutationWork
