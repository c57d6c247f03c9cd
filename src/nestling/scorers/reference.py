"""The reference scorer: stock scikit-learn on a preprocessed fold."""

from collections.abc import Callable
from typing import Any

from nestling.predictor.rule import raw_scores
from nestling.scorers.fold import FitError, Fold, Scores


def score(fit: Callable[[], Any], fold: Fold) -> Scores:
    """The scores of the model that `fit` returns, unless it overflows or stops at its cap."""
    try:
        model = fit()
    except ValueError as error:
        # libsvm and SAGA report an overflow with the same type as an invalid parameter.
        if "are not finite" in str(error) or "overflow occurred" in str(error):
            raise FitError("The fit overflowed.") from error
        raise
    if getattr(model, "fit_status_", 0):
        raise FitError(f"The fit did not converge in {model.max_iter} iterations.")
    return scores_of(model, fold)


def scores_of(model: Any, fold: Fold) -> Scores:
    train = raw_scores(model, fold.X_real) if hasattr(model, "decision_function") else None
    return Scores(raw_scores(model, fold.X_test), train)
