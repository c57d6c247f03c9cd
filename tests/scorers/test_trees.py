"""Trees are random, so a fast scorer can only follow its class as another seed would."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from nestling.scorers.cache import Cache

COUNTS = [(260, 60), (120, 80, 50)]


def gap(ours, theirs):
    return np.mean([np.abs(a.test - b.test).mean() for a, b in zip(ours, theirs, strict=True)])


@pytest.mark.parametrize("counts", COUNTS)
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"min_samples_leaf": 8, "max_features": 0.7, "class_weight": "balanced"},
        {"max_depth": 2, "max_features": None},
        {"min_samples_split": 40, "max_features": 1},
    ],
)
def test_the_forest_is_as_near_to_scikit_learns_as_another_seed(table, counts, params):
    # With few distinct values the bins lose nothing, and only the algorithms are compared.
    data, params = table(1, counts, quirk="ties"), params | {"n_estimators": 60}
    stock, reseeded = (
        data.scores(RandomForestClassifier, params | {"random_state": s}, False) for s in (0, 1)
    )
    assert gap(data.fast_scores(RandomForestClassifier, params), stock) < 1.3 * gap(reseeded, stock)


@pytest.mark.parametrize("counts", COUNTS)
@pytest.mark.parametrize("weight", [None, "balanced"])
def test_boosting_follows_scikit_learns_where_the_bins_are_the_same(table, counts, weight):
    data = table(2, counts, quirk="ties")
    params = {"max_iter": 15, "max_leaf_nodes": 4, "l2_regularization": 2.0, "class_weight": weight}
    ours, stock = (
        data.fast_scores(HistGradientBoostingClassifier, params),
        data.scores(HistGradientBoostingClassifier, params, False),
    )
    assert data.auc(ours) == pytest.approx(data.auc(stock), abs=0.01)
    for a, b in zip(ours, stock, strict=True):
        # LightGBM counts the rows of a leaf by their weight, so the trees are not the same.
        assert np.corrcoef(a.test[:, 0], b.test[:, 0])[0, 1] > 0.95


@pytest.mark.parametrize("counts", COUNTS)
def test_lightgbm_on_shared_bins_is_lightgbm(table, counts):
    params = {"n_estimators": 20, "num_leaves": 4, "subsample": 0.7, "subsample_freq": 1}
    for ours, theirs in table(3, counts).assert_agreement(
        LGBMClassifier, params | {"class_weight": "balanced"}
    ):
        np.testing.assert_allclose(ours.test, theirs.test, atol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        (RandomForestClassifier, {}),
        (
            LGBMClassifier,
            {"subsample": 0.3, "subsample_freq": 1, "min_child_samples": 19, "extra_trees": True},
        ),
    ],
)
def test_a_size_scores_the_same_whichever_sizes_came_before(table, estimator, params):
    data, cache = table(), Cache(2**28)
    for size in (30, 60, 10, 45):
        given = params | {"n_estimators": size}
        assert (
            gap(data.scores(estimator, given, True, cache), data.fast_scores(estimator, given)) == 0
        )
