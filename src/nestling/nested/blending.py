"""A study that tunes several members on the same inner folds, and blends them."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from nestling.data.dataset import Dataset
from nestling.nested.designs.splits import Split
from nestling.nested.members import FAMILY, shares_of_trials, starting_points
from nestling.nested.objective import Calibrated, tested_in
from nestling.nested.plan import StudyPlan
from nestling.nested.study import Refit, SingleStudy, Study
from nestling.predictor.fitted import Blend, Fitted
from nestling.predictor.rule import Rule
from nestling.results import Trial
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Scores
from nestling.settings import Method, Params, of_step
from nestling.stats.blend_weights import blend_weights
from nestling.stats.metrics import measure


def study_for(
    method: Method, dataset: Dataset, plan: StudyPlan, blocks: np.ndarray, cache: Cache
) -> Study:
    return (BlendStudy if method.members else SingleStudy)(method, dataset, plan, blocks, cache)


class BlendStudy(Study):
    """Its parameters are each member's, under that member's name, as in `svm.model.C`."""

    def __init__(
        self, method: Method, dataset: Dataset, plan: StudyPlan, blocks: np.ndarray, cache: Cache
    ) -> None:
        super().__init__(method, dataset, plan, blocks, cache)
        shares = shares_of_trials(method)
        self._members = {
            name: SingleStudy(
                own.model_copy(update={"n_trials": shares[name]}), dataset, plan, blocks, cache
            )
            for name, own in method.member_methods().items()
        }
        self._rules: dict[str, Rule] = {}
        self._weights: dict[str, float] = {}

    def tune(
        self, recorded: Iterable[Trial], report: Callable[[Trial], None]
    ) -> tuple[list[Trial], Params]:
        recorded = list(recorded)
        trials: list[Trial] = []
        best: Params = {}
        for member in self._method.members:
            name, first = member.name, len(trials)

            def in_blend(trial: Trial, name: str = name, first: int = first) -> Trial:
                params = {FAMILY: name} | _under(name, trial.params)
                # Generations of different members' populations have nothing in common.
                return replace(trial, number=first + trial.number, params=params, generation=None)

            own = [
                replace(t, params=of_step(t.params, name))
                for t in recorded
                if t.params[FAMILY] == name
            ]
            start = starting_points(member, len(self._dataset.features))
            found, params = self._members[name].tune(own, lambda t: report(in_blend(t)), start)
            trials += map(in_blend, found)
            best |= _under(name, params)
        return trials, best

    def calibrate(self, params: Params) -> Calibrated:
        """Members are calibrated, weighted, and calibrated again as one, all on the inner folds."""
        tested, odds = tested_in(self._plan.tuning, self._method, self._dataset), []
        for name, member in self._members.items():
            self._rules[name], scored = member.objective.out_of_fold(of_step(params, name))
            odds.append(self._rules[name].for_blending(scored.predicted, scored.probabilities))
        loss = self._task.blend_loss(np.array(odds), tested, self._method)
        weights = blend_weights(np.array(odds), loss, len(tested.y) / tested.n_repeats)
        self._weights = dict(zip(self._members, weights.tolist(), strict=True))
        blended = np.tensordot(weights, odds, 1)
        # Logits already mean the same in every fold, and these two rows standardise nothing.
        unit = np.outer([-1.0, 1.0], np.ones(blended.shape[1]))
        rule, scored = self._task.calibrate([Scores(blended, unit)], tested, self._method)
        return Calibrated(rule, *measure(scored, self._task.metrics(self._method).values()))

    def fit(self, params: Params, rule: Rule, split: Split) -> Refit:
        refits = {
            name: member.fit(of_step(params, name), self._rules[name], split)
            for name, member in self._members.items()
        }
        blend = Blend({name: each.fitted for name, each in refits.items()}, self._weights)
        used = {name for each in refits.values() for name in each.fitted.used}
        features = {name for each in refits.values() for name in each.features}
        in_order, width = self._dataset.features, len(rule.slope)
        fitted = Fitted(
            blend, np.zeros(width), np.ones(width), rule, tuple(f for f in in_order if f in used)
        )
        class_counts = next(iter(refits.values())).class_counts
        return Refit(fitted, tuple(f for f in in_order if f in features), class_counts, None)


def _under(name: str, params: Params) -> Params:
    return {f"{name}.{key}": value for key, value in params.items()}
