import numpy as np
import pytest
from sklearn import metrics

from nestling.predictions import Predictions
from nestling.stats.intervals import patients_by_class
from nestling.stats.metrics import METRICS, Scored


def influences(outer):
    return {name: metric.influence(Scored.of(outer)) for name, metric in METRICS.items()}


def scored(n_classes, n=40):
    rng = np.random.default_rng(0)
    y = np.arange(n) % n_classes
    # Whole numbers make ties.
    odds = rng.integers(1, 4, (n, n_classes)) + rng.integers(0, 3, (n, 1)) * np.eye(n_classes)[y]
    rows, zeros = np.arange(n), np.zeros(n, int)
    return Predictions(
        rows, zeros, zeros, rows, y, odds.argmax(axis=1), odds / odds.sum(axis=1, keepdims=True)
    )


def weighted(outer, weights):
    y, called, chances = outer.label, outer.predicted, outer.probabilities
    events = range(chances.shape[1]) if chances.shape[1] > 2 else [1]
    given = {"sample_weight": weights}
    macro = {"labels": list(events), "average": "macro"} | given

    def ranking(score):
        return np.mean([score(y == event, chances[:, event], **given) for event in events])

    return {
        "roc_auc": ranking(metrics.roc_auc_score),
        "average_precision": ranking(metrics.average_precision_score),
        "log_loss": metrics.log_loss(y, chances, **given),
        "brier": metrics.brier_score_loss(y, chances, **given),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, called, **given),
        "precision": metrics.precision_score(y, called, **macro),
        "f1": metrics.f1_score(y, called, **macro),
        "mcc": metrics.matthews_corrcoef(y, called, **given),
    }


@pytest.mark.parametrize("n_classes", [2, 3])
def test_influence_is_the_slope_of_scikit_learns_weighted_metric(n_classes):
    outer = scored(n_classes)
    found, base = influences(outer), weighted(outer, np.ones(40))
    for row in range(0, 40, 5):
        moved = weighted(outer, 1 + 1e-6 * (np.arange(40) == row))
        for name in base:
            assert found[name][row] == pytest.approx((moved[name] - base[name]) / 1e-6, abs=1e-6)


def test_a_repeat_adds_no_patient():
    once = scored(2)
    again = Predictions(**vars(once) | {"repeat": once.repeat + 1})
    twice = Predictions.join([once, again])
    assert patients_by_class(twice) == pytest.approx([20, 20])
    for name, moves in influences(twice).items():
        assert np.bincount(twice.group, moves) == pytest.approx(influences(once)[name], abs=1e-6)
