"""The weights of a blend's members."""

import numpy as np
from scipy import optimize, special

SHRINKAGE = 15.0
"""The pull towards equal weights, against the log loss summed over the rows."""


def blend_weights(
    odds: np.ndarray, y: np.ndarray, repeats: int, sample_weight: np.ndarray | None
) -> np.ndarray:
    """At least 0, and summing to 1. `odds` is members by rows by classes, or only the event's.

    Free weights fit the noise of a small table, so only many rows can move them far from equal.
    """
    if odds.shape[2] == 1:
        odds = np.concatenate([np.zeros_like(odds), odds], axis=2)
    equal, truth = np.full(len(odds), 1 / len(odds)), np.eye(odds.shape[2])[y]
    mass = (np.ones(len(y)) if sample_weight is None else sample_weight)[:, None] / repeats

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs, pull = special.log_softmax(np.tensordot(weights, odds, 1), axis=1), weights - equal
        loss = SHRINKAGE * pull @ pull - (mass * truth * logs).sum()
        gradient = 2 * SHRINKAGE * pull + np.tensordot(odds, mass * (np.exp(logs) - truth), 2)
        return loss / mass.sum(), gradient / mass.sum()

    found = optimize.minimize(
        loss_and_gradient,
        equal,
        jac=True,
        bounds=[(0, 1)] * len(equal),
        constraints=optimize.LinearConstraint(np.ones(len(equal)), 1, 1),
        method="SLSQP",
        tol=1e-9,
    ).x.clip(0)
    return found / found.sum()
