"""A fitted SVC's scores for many rows, by matrix products. libsvm takes each pair in turn."""

from typing import Any

import numpy as np
import sklearn
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

CELLS = 200_000
"""Of the kernel at a time, so that they stay in the processor's cache."""


class _BulkSVC(SVC):
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        parts = np.array_split(X, 1 + min(len(X) * len(self.support_) // CELLS, len(X) // 64))
        kernels = (rbf_kernel(each, self.support_vectors_, self._gamma) for each in parts)
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            return np.concatenate([each @ self.dual_coef_[0] for each in kernels]) + self.intercept_


def in_bulk(model: Any) -> Any:
    """A stand-in for a two-class RBF SVC, alone or at the end of a pipeline. Others are unchanged.

    Its last digits may differ, even between equal rows, so it must not rank or classify.
    """
    if type(model) is Pipeline:
        return Pipeline([*model.steps[:-1], ("model", in_bulk(model[-1]))])
    if type(model) is not SVC or model.kernel != "rbf" or len(model.classes_) != 2:
        return model
    stand_in = _BulkSVC()
    stand_in.__dict__ = dict(vars(model))
    return stand_in
