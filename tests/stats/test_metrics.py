import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from nestling.stats.metrics import Scored, measure


def sample(seed, n_classes, levels):
    rng = np.random.default_rng(seed)
    fold = np.repeat(np.arange(3), 20)
    y = np.concatenate([rng.permutation(np.arange(20) % n_classes) for _ in range(3)])
    weights = rng.integers(1, levels + 1, (60, n_classes)).astype(float)
    return y, weights / weights.sum(axis=1, keepdims=True), rng.integers(0, n_classes, 60), fold


@given(st.integers(0, 10**6), st.integers(2, 5), st.sampled_from([1, 3, 1000]))
def test_every_metric_equals_scikit_learns(seed, n_classes, levels):
    y, p, predicted, fold = sample(seed, n_classes, levels)
    events = range(n_classes) if n_classes > 2 else [1]

    def over_folds(metric):
        return np.mean(
            [metric(y[fold == f] == k, p[fold == f, k]) for f in range(3) for k in events]
        )

    def macro(metric, of_event=True):
        return np.array(
            [metric(y == k, predicted == k, pos_label=of_event, zero_division=0) for k in events]
        )

    sensitivity, specificity = macro(reference.recall_score), macro(reference.recall_score, False)
    expected = {
        "roc_auc": over_folds(reference.roc_auc_score),
        "average_precision": over_folds(reference.average_precision_score),
        "log_loss": reference.log_loss(y, p),
        "brier": reference.brier_score_loss(y, p if n_classes > 2 else p[:, 1]),
        "accuracy": reference.accuracy_score(y, predicted),
        "balanced_accuracy": reference.balanced_accuracy_score(y, predicted),
        "sensitivity": sensitivity.mean(),
        "specificity": specificity.mean(),
        "g_mean": np.sqrt(sensitivity * specificity).mean(),
        "precision": macro(reference.precision_score).mean(),
        "npv": macro(reference.precision_score, False).mean(),
        "f1": macro(reference.f1_score).mean(),
        "fpr": 1 - specificity.mean(),
        "fdr": 1 - macro(reference.precision_score).mean(),
        "fnr": 1 - sensitivity.mean(),
        "mcc": reference.matthews_corrcoef(y, predicted),
    }
    metrics, matrix = measure(Scored(y, p, predicted, fold))
    assert metrics == pytest.approx(expected)
    assert (matrix == reference.confusion_matrix(y, predicted)).all()


def test_repeats_are_not_more_patients():
    y, p, predicted, fold = sample(0, 2, 1000)
    twice = [np.concatenate([each, each]) for each in (y, p, predicted)]
    metrics, matrix = measure(Scored(*twice, np.concatenate([fold, fold + 3]), repeats=2))
    assert matrix.sum() == len(y)
    assert metrics == pytest.approx(measure(Scored(y, p, predicted, fold))[0])


def test_auc_is_averaged_over_folds_not_pooled():
    event = np.array([0.1, 0.2, 0.8, 0.9])
    y, fold = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
    assert measure(Scored(y, np.column_stack([1 - event, event]), y, fold))[0]["roc_auc"] == 1
