"""The reference scorer: stock scikit-learn on a preprocessed fold."""

import warnings
from typing import Any

from nestling.predictor.rule import raw_scores
from nestling.scorers.fold import FitError, Fold, Scores


def score(estimator: type, params: dict[str, Any], fold: Fold) -> Scores:
    with warnings.catch_warnings(action="ignore"):
        try:
            model = fit(estimator(**params), fold)
        except ValueError as error:
            # libsvm and SAGA report an overflow with the same type as an invalid parameter.
            if "are not finite" in str(error) or "overflow occurred" in str(error):
                raise FitError("The fit overflowed.") from error
            raise
        if getattr(model, "fit_status_", 0):
            raise FitError(f"The fit did not converge in {model.max_iter} iterations.")
        return scores_of(model, fold)


def fit(model: Any, fold: Fold) -> Any:
    # Nested names count too, as in a bagged kNN.
    if any(name.endswith("n_neighbors") for name in getattr(model, "get_params", dict)()):
        order = fold.neutral_order
        return model.fit(fold.X_fit[order], fold.y_fit[order])
    return model.fit(fold.X_fit, fold.y_fit)


def scores_of(model: Any, fold: Fold) -> Scores:
    train = raw_scores(model, fold.X_real) if hasattr(model, "decision_function") else None
    return Scores(raw_scores(model, fold.X_test), train)
