"""The whole procedure, against nested cross-validation written directly in scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import nestling
from nestling.data.load import from_frame
from nestling.nested.plan import make_plan

MODELS = {
    "svm": (SVC(class_weight="balanced"), {"C": [0.3, 10.0], "gamma": [0.01, 1.0]}),
    "logreg": (LogisticRegression(class_weight="balanced"), {"C": [0.001, 10.0]}),
    "knn": (KNeighborsClassifier(), {"n_neighbors": [1, 5, 15]}),
}


@pytest.mark.parametrize("engine", ["sklearn", "fast"])
@pytest.mark.parametrize(
    ("model", "steps"),
    [(name, {}) for name in MODELS]
    + [
        ("svm", {"resample": "smote", "reduce": "pca"}),
        ("svm", {"select": "kbest", "select.k": 3}),
    ],
)
def test_matches_scikit_learn_on_the_same_splits(make_table, evaluate, model, steps, engine):
    table = make_table(150, signal=0.8, n_features=6).drop(columns="ward")
    estimator, grid = MODELS[model]
    space = {"model": {name: {"choices": values} for name, values in grid.items()}}
    result = evaluate(
        table, model=model, space=space, sampler="grid", engine=engine, impute="median", **steps
    )

    X, y = table.drop(columns="outcome"), (table["outcome"] == "ill").to_numpy(int)
    plan = make_plan(result.method, from_frame(X, table["outcome"], None, result.method.dataset))
    outer = []
    for study, ours in zip(plan.studies, [*result.studies, result.final], strict=True):
        pipeline = Pipeline(
            [
                ("impute", SimpleImputer(strategy="median")),
                ("scale", StandardScaler()),
                ("resample", SMOTE(random_state=study.seed) if "resample" in steps else None),
                ("select", SelectKBest(k=3) if "select" in steps else None),
                ("reduce", PCA(0.95) if "reduce" in steps else None),
                ("model", estimator),
            ]
        )
        points = {f"model__{name}": values for name, values in grid.items()}
        inner = [(split.train, split.test) for split in study.tuning]
        search = GridSearchCV(pipeline, points, scoring="roc_auc", cv=inner, refit=False).fit(X, y)
        assert ours.inner["roc_auc"] == pytest.approx(search.best_score_, abs=2e-3)
        best = {name.replace(".", "__"): value for name, value in ours.params.items()}
        position = search.cv_results_["params"].index(best)
        assert search.cv_results_["mean_test_score"][position] > search.best_score_ - 2e-3
        train, test = study.tests[0][:2]
        if len(test):
            fitted = pipeline.set_params(**best).fit(X.iloc[train], y[train])
            if model == "knn":
                scores = fitted.predict_proba(X.iloc[test])[:, 1]
            else:
                scores = fitted.decision_function(X.iloc[test])
            outer.append(roc_auc_score(y[test], scores))
    assert result.estimates["roc_auc"].value == pytest.approx(np.mean(outer))


@pytest.mark.parametrize("steps", [{"resample": "smote"}, {"select": "wrapper", "n_trials": 40}])
def test_noise_stays_at_chance_and_only_real_rows_are_scored(make_table, evaluate, steps):
    tables = [make_table(200, events=0.1, signal=0, n_features=10, seed=s) for s in range(10)]
    results = [evaluate(table, model="knn", sampler="pso", **steps) for table in tables]
    assert np.mean([result.estimate.value for result in results]) == pytest.approx(0.5, abs=0.05)
    assert np.sum(results[0].matrix, axis=1).tolist() == [180, 20]
    assert np.sum(results[0].final.matrix, axis=1).tolist() == [180, 20]


@pytest.fixture
def symptoms():
    """Yes/no columns, so that most neighbours are tied, in a table sorted by outcome."""
    rng = np.random.default_rng(4)
    y = (np.arange(600) >= 400).astype(int)
    columns = {f"sign{i}": (rng.random(600) < 0.3 + 0.25 * y) * 1 for i in range(5)}
    return pd.DataFrame(columns | {"outcome": y})


@pytest.mark.parametrize("model", ["knn", "svm", "logreg"])
def test_the_rule_is_learned_from_the_model_that_ships(symptoms, evaluate, model):
    fast, stock = (
        evaluate(symptoms, model=model, space="none", engine=each) for each in ("fast", "sklearn")
    )
    assert fast.estimates == stock.estimates
    assert fast.predict(symptoms).equals(stock.predict(symptoms))


def test_sorting_by_outcome_does_not_tilt_the_neighbours(symptoms, evaluate):
    X, votes = symptoms.drop(columns="outcome").to_numpy(float), []
    for table in (symptoms, symptoms[::-1], symptoms.sample(frac=1, random_state=0)):
        result = evaluate(table, model="knn", space="none", **{"model.n_neighbors": 9})
        votes.append(result.model.pipeline.predict_proba(X)[:, 1].mean())
    assert votes == pytest.approx([1 / 3] * 3, abs=0.05)


def test_copied_rows_do_not_lift_the_score(make_table, evaluate):
    table = make_table(150, signal=0)
    result = evaluate(pd.concat([table] * 3, ignore_index=True), model="knn")
    assert result.estimate.value < 0.62


@pytest.mark.parametrize("sampler", ["tpe", "cs_pso"])
def test_the_number_of_workers_changes_nothing(make_table, evaluate, sampler):
    one, two = (evaluate(make_table(), sampler=sampler, n_trials=15, n_jobs=n) for n in (1, 2))
    assert one.model_dump() == two.model_dump()
    assert (one.predictions.probabilities == two.predictions.probabilities).all()


@pytest.mark.parametrize(
    "spellings", [[("well", "ill"), ("a", "z"), (0, 1)], [("a", "b", "c"), ("z", ">50K", "m")]]
)
def test_the_spelling_of_labels_changes_nothing(make_table, evaluate, spellings):
    results = [evaluate(make_table(events=0.4, classes=classes)) for classes in spellings]
    assert all(result.estimates == results[0].estimates for result in results)


def test_jobs_on_one_table_and_seed_share_their_splits(make_table, evaluate):
    changes = [{}, {"model": "knn", "sampler": "random", "cv.inner": 2}, {"seed": 1}]
    same, other, reseeded = (evaluate(make_table(), **each) for each in changes)
    assert same.splits_digest == other.splits_digest != reseeded.splits_digest
    assert (same.predictions.row == other.predictions.row).all()


def test_a_model_with_no_spread_predicts_the_prevalence(make_table, evaluate):
    table = make_table()
    result = evaluate(
        table, model="logreg", space="logreg_elasticnet", **{"model.C": 1e-6, "model.l1_ratio": 1.0}
    )
    assert result.predict(table)["probability_ill"].to_numpy() == pytest.approx(0.3)


def test_each_class_is_scored_against_the_rest(make_table, evaluate):
    result = evaluate(make_table(120, events=0.5, classes=("a", "b", "c")))
    each = [estimates["roc_auc"].value for estimates in result.per_class.values()]
    assert len(each) == 3
    assert np.mean(each) == pytest.approx(result.estimates["roc_auc"].value)


@pytest.mark.parametrize(
    ("protocol", "n_tested", "optimistic"),
    [("holdout", 18, False), ("tune_on_holdout", 18, True), ("tune_on_folds", 90, True)],
)
def test_protocols_that_tune_on_their_test_rows_say_so(
    make_table, evaluate, protocol, n_tested, optimistic
):
    result = evaluate(make_table(), protocol=protocol)
    (study,) = result.studies
    assert len(result.predictions.row) == n_tested
    assert bool(result.optimistic) == optimistic
    assert (study.inner["roc_auc"] == pytest.approx(study.outer["roc_auc"], abs=2e-3)) == optimistic
    assert result.estimate.low < result.estimate.value <= result.estimate.high


def test_rule_model_keeps_the_classifiers_own_decision(make_table, evaluate):
    table = make_table().drop(columns=["ward", "x1"])
    result = evaluate(
        table, space="none", threshold={"rule": "model"}, **{"model.class_weight": None}
    )
    X = StandardScaler().fit_transform(table.drop(columns="outcome"))
    expected = SVC().fit(X, table["outcome"]).predict(X)
    assert list(result.predict(table)["predicted"]) == list(expected)


def test_permutations_tell_signal_from_noise(make_table, evaluate):
    signal, noise = (
        evaluate(make_table(signal=s), model="logreg", n_trials=2, permutations=19) for s in (2, 0)
    )
    assert signal.permutations.p_value == 1 / 20
    assert noise.permutations.p_value > 0.05
    assert np.mean(signal.permutations.null) == pytest.approx(0.5, abs=0.06)


def test_known_results_on_public_data(shared_data):
    def auc(name, **changes):
        settings = {"n_trials": 30, "cv.inner_repeats": 1, "tracking.enabled": False} | changes
        return nestling.evaluate(dataset=name, **settings).estimate.value

    assert auc("parkinsons", **{"dataset.group": "none"}) == pytest.approx(0.97, abs=0.03)
    assert auc("parkinsons") == pytest.approx(0.82, abs=0.08)
    assert auc("cleveland") == pytest.approx(0.90, abs=0.03)
