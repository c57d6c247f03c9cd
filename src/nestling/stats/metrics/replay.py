"""A classifier that only repeats predictions, so that a scikit-learn scorer can score them."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Replay(ClassifierMixin, BaseEstimator):
    def __init__(
        self, probabilities: np.ndarray, predicted: np.ndarray, classes: np.ndarray
    ) -> None:
        self.probabilities, self.predicted = probabilities, predicted
        self.classes_ = self.classes = classes

    def predict(self, X: Any) -> np.ndarray:
        return self.predicted

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.probabilities
