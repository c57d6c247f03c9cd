"""What Nestling must know of a kind of model. These defaults suit any of scikit-learn's."""

from typing import Any, ClassVar, Literal

import numpy as np

from nestling.scorers.covered import FastScorer


class Family:
    classes: ClassVar[tuple[str, ...]] = ()
    """Each as `package.Class`, so that knowing a family imports nothing."""
    words: ClassVar[str | None] = None
    """How the report names it within a sentence."""
    fast: ClassVar[FastScorer | None] = None
    breaks_ties_by_order: ClassVar[bool] = False
    """If so, it is fitted on rows in an order that owes nothing to the file's."""
    is_additive: ClassVar[bool] = False
    """Its score is a sum of one term for each column."""
    keeps: ClassVar[Literal["coefficients", "splits", "rows", "unknown"]] = "unknown"
    """What a fitted one holds of the training table."""
    weights_only_if_told: ClassVar[bool] = False
    """Whether the classes are surely unweighted when `class_weight` is not set."""

    def parameters(self, model: Any) -> dict[str, Any]:
        """The names that may be set or tuned, with their values now."""
        return model.get_params(deep=False)

    def settle(self, model: Any, seed: int) -> None:
        """Make the model quiet, repeatable and single-threaded, since each worker has one core."""

    def refusal(self, model: Any, tuned: set[str], n_classes: int) -> str | None:
        """Which of its set or `tuned` parameters the library would silently ignore."""
        return None

    def limits(self, n_rows: int) -> dict[str, int]:
        """The most that a count may be, with this many training rows."""
        return {}

    def for_refit(self, model: Any) -> None:
        """Change what should differ between a trial and the model that ships."""

    def shipped(self, model: Any) -> Any:
        """The fitted model in a form that loads where Nestling is not installed."""
        return model.stock_ if type(model).__module__.startswith("nestling.") else model

    def coefficients(self, model: Any) -> np.ndarray | None:
        """A fitted linear model's: a row for each class, or only the event's."""
        return np.atleast_2d(model.coef_) if hasattr(model, "coef_") else None
