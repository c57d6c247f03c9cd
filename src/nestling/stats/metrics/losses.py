"""Log loss and the Brier score: means of a loss for each entry."""

import math

import numpy as np

from nestling.scorers.compiled import compiled
from nestling.stats.metrics.metric import Metric
from nestling.stats.metrics.scored import Scored

LOG_LOSS, BRIER = range(2)


@compiled(allocates=True)
def _entry_losses(
    probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both losses of each entry, and their means."""
    losses, means, total = np.zeros((2, len(y))), np.zeros(2), 0.0
    # With two classes, the two squared errors are equal, and only one is counted.
    share = 1.0 if probabilities.shape[1] > 2 else 0.5
    for row in range(len(y)):
        losses[LOG_LOSS, row] = -math.log(max(probabilities[row, y[row]], 2.0**-52))
        means[LOG_LOSS] += weights[row] * losses[LOG_LOSS, row]
        for column in range(probabilities.shape[1]):
            error = probabilities[row, column] - (column == y[row])
            losses[BRIER, row] += share * error**2
            means[BRIER] += share * weights[row] * error * error
        total += weights[row]
    means[LOG_LOSS], means[BRIER] = means[LOG_LOSS] / total, means[BRIER] / total
    return losses, means


def _losses(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    return _entry_losses(scored.probabilities, scored.y, scored.weights)


def _influence(scored: Scored, which: int) -> np.ndarray:
    losses, means = scored.shared(_losses)
    return scored.weights * (losses[which] - means[which]) / scored.weights.sum()


METRICS = (
    Metric(
        name="log_loss",
        label="log loss",
        lower_is_better=True,
        bounds=lambda n_classes: (0.0, math.inf),
        value=lambda scored: float(scored.shared(_losses)[1][LOG_LOSS]),
        influence=lambda scored: _influence(scored, LOG_LOSS),
    ),
    Metric(
        name="brier",
        label="Brier score",
        brief="Brier",
        lower_is_better=True,
        bounds=lambda n_classes: (0.0, 2.0 if n_classes > 2 else 1.0),
        value=lambda scored: float(scored.shared(_losses)[1][BRIER]),
        influence=lambda scored: _influence(scored, BRIER),
    ),
)
