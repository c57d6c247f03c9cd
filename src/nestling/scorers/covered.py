"""How a model family says which parameters and values its fast scorer covers.

Whatever is not listed goes to scikit-learn, which also words the error for an invalid value.
"""

from collections.abc import Callable
from functools import cache as once
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold, NotCovered, Scores

Accepts = Callable[[Any], bool | np.bool]


def number(low: float, high: float) -> Accepts:
    kinds = (float, int, np.floating, np.integer)
    return lambda value: isinstance(value, kinds) and low <= value <= high


def whole(low: int, high: int = 2**31 - 1) -> Accepts:
    return lambda value: isinstance(value, int | np.integer) and low <= value <= high


def one_of(*choices: Any) -> Accepts:
    return lambda value: any(type(value) is type(each) and value == each for each in choices)


def share(value: Any) -> bool:
    return isinstance(value, float) and 0 < value <= 1


def either(*tests: Accepts) -> Accepts:
    return lambda value: any(test(value) for test in tests)


POSITIVE = number(1e-12, 1e12)
CLASS_WEIGHT = one_of(None, "balanced")
SEED = either(one_of(None), whole(0, 2**32 - 1))
N_JOBS = either(one_of(None, -1), whole(1))
TOLERANCE = number(1e-5, 1)
"""Anything finer is lost in float32."""


class FastScorer(NamedTuple):
    module: str
    """In `scorers`. It is imported when first used."""
    takes: dict[str, Accepts]
    ignores: dict[str, Accepts]
    """Parameters that, with these values, leave the scores as they are."""
    function: str = "score"

    def without(self, *names: str, function: str, module: str = "") -> FastScorer:
        """For a like class that lacks some parameters."""
        takes, ignores = (
            {name: test for name, test in each.items() if name not in names}
            for each in (self.takes, self.ignores)
        )
        return FastScorer(module or self.module, takes, ignores, function)

    def score(self, params: dict[str, Any], fold: Fold, cache: Cache) -> Scores:
        """Raises NotCovered for a fit that is the reference's to do."""
        for name, value in params.items():
            accepts = self.takes.get(name) or self.ignores.get(name)
            if accepts is None or not accepts(value):
                raise NotCovered
        taken = {name: value for name, value in params.items() if name in self.takes}
        return _function(self.module, self.function)(fold, cache, **taken)


@once
def _function(module: str, name: str) -> Callable[..., Scores]:
    return getattr(import_module(f"nestling.scorers.{module}"), name)
