"""Racing: stop scoring a trial's folds once it cannot lead."""

import bisect

import optuna
from optuna.trial import FrozenTrial, TrialState

N_LEADERS = 3
N_UNRACED = 5
"""This many trials run to the end first, so that the leaders are worth the name."""
FORGIVENESS = 0.25


def checkpoints(n_folds: int) -> list[int]:
    """After how many folds a trial is judged. They double, since judging takes time too."""
    return [n for n in (2**power for power in range(n_folds.bit_length())) if n <= 0.6 * n_folds]


class RacePruner(optuna.pruners.BasePruner):
    """Stops a trial that is behind all of the best finished trials, on the same folds.

    How far those leaders lay apart there shows how little a few folds can tell, and a trial may
    be a part of that gap further behind. So the rule needs no scale, and suits any metric.
    """

    def __init__(self) -> None:
        self._finished: list[tuple[float, int, dict[int, float]]] = []
        self._n_read = 0

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        """The study maximises, and runs one trial at a time."""
        if self._n_read < trial.number:
            for each in study.get_trials(deepcopy=False)[self._n_read : trial.number]:
                if each.state == TrialState.COMPLETE and each.intermediate_values:
                    entry = (-each.values[0], each.number, each.intermediate_values)
                    bisect.insort(self._finished, entry)
            self._n_read = trial.number
        if len(self._finished) < N_UNRACED or (step := trial.last_step) is None:
            return False
        theirs = [values[step] for _, _, values in self._finished[:N_LEADERS]]
        worst, best = min(theirs), max(theirs)
        return trial.intermediate_values[step] < worst - FORGIVENESS * (best - worst)
