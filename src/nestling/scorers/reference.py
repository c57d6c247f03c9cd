"""The reference scorer: stock scikit-learn on a preprocessed fold."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nestling.predictor.rule import raw_scores, scoring_method
from nestling.scorers.bulk_svc import in_bulk
from nestling.scorers.fold import FitError, Fold, Scores


def score(fit: Callable[[], Any], fold: Fold, is_relative: bool = True) -> Scores:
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
    return scores_of(model, fold, is_relative)


def scores_of(model: Any, fold: Fold, is_relative: bool = True) -> Scores:
    train = training_scores(model, fold) if is_relative else None
    return Scores(raw_scores(model, fold.X_test), train)


def training_scores(model: Any, fold: Fold) -> np.ndarray | None:
    """What gives a relative score its scale. A probability needs none."""
    if scoring_method(model) == "predict_proba":
        return None
    return raw_scores(in_bulk(model), fold.X_real)
