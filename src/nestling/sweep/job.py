"""One job in flight: what its studies have produced, and what the store still lacks."""

import hashlib
import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from nestling.data.dataset import Dataset
from nestling.errors import NestlingError
from nestling.nested.plan import Plan, make_plan
from nestling.nested.study import StudyResult
from nestling.nested.summary import further_versions, summarise, versions
from nestling.results import JobResult, Trial
from nestling.settings import Settings
from nestling.sweep.journal import Journal
from nestling.sweep.local import Listener
from nestling.sweep.work import PermutationWork, StudyWork, Work

MOST_TRACEBACKS = 3


@dataclass(frozen=True, eq=False)
class Request:
    """A job that has passed every check, and has not started."""

    name: str
    settings: Settings
    dataset: Dataset
    n_trials: int
    """The most that it will run, permutations included."""

    @cached_property
    def key(self) -> str:
        """The same for the same work, whatever its file, experiment and number of workers."""
        return self._hash(set(), self.dataset.report_digest)

    @cached_property
    def scores_key(self) -> str:
        """The same for jobs in which a point has the same score, such as a longer search."""
        return self._hash({"n_trials", "patience", "permutations", "label"})

    def _hash(self, without: set[str], reported: str = "") -> str:
        method, dataset = self.settings.method, self.dataset
        parts = (
            method.model_dump_json(exclude={"dataset", *without}),
            (dataset.name, dataset.target, dataset.model_digest, dataset.splits_patients),
            (method.dataset.decimal, reported),
            method.unit == "patient" and (dataset.group_column, method.dataset.group_pattern),
            [versions(method)[name] for name in ("nestling", "scikit-learn", "optuna", "rustuna")],
            further_versions(method),
            method.cv.splitter and make_plan(method, dataset).digest,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class Job:
    """Pool threads add to it, and the driver's thread takes from it."""

    def __init__(
        self,
        request: Request,
        plan: Plan,
        journal: Journal | None,
        changed: threading.Event,
        start: float,
    ) -> None:
        self.request, self.plan, self.journal = request, plan, journal
        self.start = start
        self.error: Exception | None = None
        self._changed, self._lock = changed, threading.Lock()
        self._trials, self._null = journal.read() if journal else (defaultdict(list), {})
        self.tracebacks: dict[str | None, str] = {}
        """One traceback for each of the first few distinct errors."""
        self._studies: dict[str, StudyResult] = {}
        self.unsent = deque((name, t) for name, each in self._trials.items() for t in each)
        self.unended: deque[StudyResult] = deque()
        method = request.settings.method
        per_permutation = method.n_trials * (len(plan.studies) - 1)
        self.n_resumed = self.n_done = len(self.unsent) + len(self._null) * per_permutation

    @property
    def n_pieces(self) -> int:
        return len(self.plan.studies) + self.request.settings.method.permutations

    @property
    def is_computed(self) -> bool:
        return self.error is not None or len(self._studies) + len(self._null) == self.n_pieces

    def work(self, scored: dict[str, list[Trial]]) -> list[tuple[Work, Listener]]:
        """`scored` holds each study's trials from earlier jobs, which need no scoring again."""
        method, blocks = self.request.settings.method, self.plan.blocks
        studies: dict[str | int, Work] = {
            plan.name: StudyWork(
                method, blocks, plan, (*scored.get(plan.name, ()), *self._trials[plan.name])
            )
            for plan in self.plan.studies
        }
        for number in range(method.permutations):
            if number not in self._null:
                studies[number] = PermutationWork(method, blocks, number)
        return [
            (work, Listener(partial(self._add, name), partial(self._end, name), self._is_wanted))
            for name, work in studies.items()
        ]

    def result(self) -> JobResult:
        settings = self.request.settings
        studies = [self._studies[plan.name] for plan in self.plan.studies]
        null = [score for _, score in sorted(self._null.items())]
        result = summarise(
            settings.method, settings.overrides, self.request.dataset, self.plan, studies, null
        )
        result.started = int(self.start * 1000)
        return result

    def _is_wanted(self) -> bool:
        return self.error is None

    def _add(self, name: str | int, trials: list[Trial]) -> None:
        with self._lock:
            for trial in trials:
                if trial.traceback and len(self.tracebacks) < MOST_TRACEBACKS:
                    self.tracebacks.setdefault(trial.error, trial.traceback)
            if isinstance(name, int):
                self.n_done += len(trials)
                return
            # A study that restarts reports its early trials again.
            known = self._trials[name]
            if trials and trials[0].number <= len(known):
                new = trials[len(known) - trials[0].number :]
                self._record(name, new)
                known += new
                self.unsent.extend((name, trial) for trial in new)
                self.n_done += len(new)

    def _end(self, name: str | int, outcome: Any) -> None:
        if isinstance(outcome, Exception):
            if notes := getattr(outcome, "__notes__", None):
                self.tracebacks = self.tracebacks or {str(outcome): notes[0]}
            is_known = isinstance(outcome, NestlingError | OSError)
            self.error = self.error or (outcome if is_known else NestlingError(repr(outcome)))
        elif isinstance(name, int):
            self._record(name, [outcome])
            self._null[name] = outcome
        else:
            self._add(name, outcome.trials)
            self.unended.append(outcome)
            self._studies[name] = outcome
        if self.is_computed:
            self._changed.set()

    def _record(self, name: str | int, records: list) -> None:
        try:
            if self.journal and records:
                self.journal.add(name, records)
        except OSError as error:
            self.error = error
            self._changed.set()
