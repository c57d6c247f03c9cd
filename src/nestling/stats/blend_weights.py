"""The weights of a blend's members."""

from collections.abc import Callable

import numpy as np
import scipy

SHRINKAGE = 15.0
"""The pull towards equal weights, against minus the log likelihood of all rows."""

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""From blended logits to minus the log likelihood of one repeat, and its gradient."""


def blend_weights(logits: np.ndarray, loss: Loss, n_rows: float) -> np.ndarray:
    """At least 0, and summing to 1. `logits` is members by rows by columns.

    Free weights fit the noise of a small table, so only many rows can move them far from equal.
    """
    equal = np.full(len(logits), 1 / len(logits))

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        (value, slopes), pull = loss(np.tensordot(weights, logits, 1)), weights - equal
        gradient = 2 * SHRINKAGE * pull + np.tensordot(logits, slopes, 2)
        return (SHRINKAGE * pull @ pull + value) / n_rows, gradient / n_rows

    found = scipy.optimize.minimize(
        loss_and_gradient,
        equal,
        jac=True,
        bounds=[(0, 1)] * len(equal),
        constraints=scipy.optimize.LinearConstraint(np.ones(len(equal)), 1, 1),
        method="SLSQP",
        tol=1e-9,
    ).x.clip(0)
    return found / found.sum()
