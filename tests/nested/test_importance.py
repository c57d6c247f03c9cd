from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import nestling
from nestling.errors import NestlingError
from nestling.nested import importance, refitting
from nestling.nested.effects import effects
from nestling.nested.importance import permutation_importance, shuffle_losses
from nestling.nested.refitting import find_table, outer_models
from nestling.stats.metrics import METRICS
from nestling.tasks import TASKS

SMALL = {"n_trials": 3, "n_jobs": 1, "model": "logreg", "sampler": "random"}


@pytest.fixture
def run(tmp_path):
    def from_file(table, cv=None, **changes):
        table.to_csv(tmp_path / "cohort.csv", index=False)
        return nestling.evaluate(
            dataset="file",
            **{"dataset.path": tmp_path / "cohort.csv", "dataset.target": "outcome"},
            cv={"outer": 3, "repeats": 2, "inner": 2, "inner_repeats": 1} | (cv or {}),
            tracking={"enabled": False},
            **SMALL | changes,
        )

    return from_file


def refitted(result):
    dataset = find_table(result)
    return dataset, outer_models(result, dataset)


def importance_of(result, dataset, metric):
    return permutation_importance(result, dataset, metric, outer_models(result, dataset))


@pytest.mark.parametrize(
    "changes",
    [
        {"model": "svm", "resample": "smote", "select": "wrapper"},
        {"protocol": "tune_on_folds", "reduce": "pca"},
        {"protocol": "holdout", "model": "knn"},
    ],
)
def test_refitted_models_are_the_ones_that_were_scored(run, make_table, changes):
    result = run(make_table(), **changes)
    # As the store gives it back: parameters that have been through JSON.
    stored = [type(s).model_validate_json(s.model_dump_json()) for s in result.studies]
    dataset, folds = refitted(result.model_copy(update={"studies": stored}))
    assert len(folds) == (2 if changes.get("protocol") == "holdout" else 3)
    for number, (predictor, split) in enumerate(folds):
        scored = result.predictions.take(result.predictions.split == number)
        predicted, chances = predictor.predict_coded(dataset.X[split.test])
        np.testing.assert_allclose(chances, scored.probabilities, atol=1e-9)
        assert (predicted == scored.predicted).all()


@pytest.mark.parametrize(
    ("metric", "score", "sign"), [("roc_auc", roc_auc_score, 1), ("log_loss", log_loss, -1)]
)
def test_batched_losses_match_a_plain_loop(run, make_table, monkeypatch, metric, score, sign):
    dataset, ((predictor, split), *_) = refitted(run(make_table()))
    X, y = dataset.X[split.test], dataset.y[split.test]
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(y)), (3, 1)), axis=1)
    expected = np.zeros((5, 3))
    for column, turn in np.ndindex(5, 3):
        shuffled = X.copy()
        shuffled[:, column] = X[orders[turn], column]
        before, after = (score(y, predictor.predict_coded(t)[1][:, 1]) for t in (X, shuffled))
        expected[column, turn] = sign * (before - after)
    monkeypatch.setattr(importance, "MAX_PREDICTED_CELLS", 2 * 3 * X.size)
    beside_truth = partial(TASKS["classification"].predictions, dataset, split.test)
    losses = shuffle_losses(predictor, X, beside_truth, np.arange(5), orders, METRICS[metric])
    np.testing.assert_allclose(losses, expected.mean(axis=1), atol=1e-9)


def test_signal_ranks_first_and_unselected_features_get_zero(run, make_table):
    result = run(make_table(n=150, signal=2), select="kbest", **{"select.k": 2})
    found, again = (importance_of(result, find_table(result), "roc_auc") for _ in range(2))
    means = dict(zip(found.features, found.losses.mean(axis=0), strict=True))
    assert min(means.pop("x0"), means.pop("x1")) > 0.03
    assert set(means.values()) == {0}
    assert (found.losses == again.losses).all()
    assert not found.is_screened and found.n_sampled is None


def test_screening_a_wide_table_does_not_make_noise_important(run, make_table):
    table = make_table(n=120, signal=0, n_features=400, events=0.5)
    result = run(table, space="none")
    found = importance_of(result, find_table(result), "roc_auc")
    assert found.is_screened
    assert (found.losses != 0).sum(axis=1).max() <= importance.MAX_FEATURES
    # Screened on all rows, the same features lose about 0.3 of AUC between them.
    assert found.losses.mean(axis=0).sum() < 0.15


def test_a_long_table_gets_fewer_folds_and_a_sample(run, make_table, monkeypatch):
    result = run(make_table(n=300, events=0.05, signal=3))
    monkeypatch.setattr(refitting, "MAX_TRAINING_ROWS", 450)
    monkeypatch.setattr(importance, "MAX_PREDICTED_ROWS", 50)
    monkeypatch.setattr(importance, "MIN_SAMPLE", 15)
    found = importance_of(result, find_table(result), "roc_auc")
    assert (len(found.losses), found.n_shuffles, found.n_sampled) == (2, 1, 15)
    assert np.isfinite(found.losses).all()


def test_only_the_very_table_is_accepted(run, make_table, tmp_path):
    table = make_table()
    result = run(table)
    moved = (tmp_path / "cohort.csv").rename(tmp_path / "moved.csv")
    with pytest.raises(NestlingError, match="could not be read"):
        find_table(result)
    assert find_table(result, moved).digest == result.data.digest
    table.loc[0, "x0"] += 1
    table.to_csv(tmp_path / "cohort.csv", index=False)
    with pytest.raises(NestlingError, match="has changed"):
        find_table(result)


def test_other_splits_and_an_absent_classifier_are_refused(run, make_table):
    result = run(make_table())
    dataset = find_table(result)
    with pytest.raises(NestlingError, match="splits could not be made again"):
        importance_of(result.model_copy(update={"splits_digest": ""}), dataset, "f1")
    with pytest.raises(NestlingError, match="splits could not be made again"):
        importance_of(result, replace(dataset, X=dataset.X + 1), "f1")
    model = result.method.model.model_copy(update={"target": "absent_package.Classifier"})
    elsewhere = result.model_copy(
        update={"method": result.method.model_copy(update={"model": model})}
    )
    with pytest.raises(NestlingError, match="could not be fitted again"):
        importance_of(elsewhere, dataset, "f1")


def test_an_effect_is_the_partial_dependence_of_each_outer_model(run, make_table):
    dataset, models = refitted(run(make_table(n=150, signal=2)))
    number, category = effects(models, dataset, np.array([0, 4]))
    for (model, split), curve in zip(models, number.log_odds[:, :, 0], strict=True):
        slope = model.pipeline[-1].coef_[0, 0] / dataset.X[split.train, 0].std()
        slope *= model.inverse_spread[0] * model.rule.slope[0]
        np.testing.assert_allclose(curve, slope * (number.values - number.values.mean()), atol=1e-4)
    assert sorted(category.levels) == ["east", "north", "south"]
