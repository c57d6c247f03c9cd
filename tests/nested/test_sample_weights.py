import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import nestling
from nestling.errors import NestlingError
from nestling.report import curves


@pytest.fixture(scope="module")
def case_control(make_table):
    """Half are events, of whom the population has one in eleven."""
    table = make_table(400, events=0.5).drop(columns=["ward", "x1"])
    return table, np.where(table["outcome"] == "ill", 1, 10) * np.resize([0.5, 1.5], 400)


def test_fits_metrics_and_probabilities_follow_the_weights(case_control, evaluate):
    table, weights = case_control
    result = evaluate(
        table, model=LogisticRegression(), sample_weight=weights, dataset={"positive": "ill"}
    )
    X, y = StandardScaler().fit_transform(table.drop(columns="outcome")), table["outcome"] == "ill"
    expected = LogisticRegression().fit(X, y, weights / weights.mean())
    assert result.model.pipeline[-1].coef_ == pytest.approx(expected.coef_)
    outer = result.predictions
    given = {"sample_weight": weights[outer.row]}
    precision = metrics.precision_score(outer.label, outer.predicted, **given)
    assert result.estimates["precision"].value == pytest.approx(precision)
    mean_risk = np.average(outer.probabilities[:, 1], weights=weights[outer.row])
    assert mean_risk == pytest.approx(1 / 11, abs=0.01)
    predicted, observed = curves.calibration(outer, 4)
    assert (predicted.mean(), observed.mean()) == pytest.approx((mean_risk, 1 / 11), abs=0.01)
    assert np.trapezoid(*curves.mean_roc(outer)[::-1]) == pytest.approx(
        result.estimate.value, abs=0.005
    )
    assert curves.net_benefit(outer, np.array([0.0])) == pytest.approx(curves.prevalence(outer))


def test_equal_weights_change_nothing(make_table, evaluate):
    table, settings = make_table(), {"engine": "sklearn", "model": "logreg"}
    plain, equal = (
        evaluate(table, **settings),
        evaluate(table, sample_weight=np.full(90, 7), **settings),
    )
    assert equal.to_frame().to_numpy() == pytest.approx(plain.to_frame().to_numpy())


def test_a_weighted_job_comes_back_from_the_store(folder, case_control, evaluate):
    table, weights = case_control
    settings = {"dataset": {"weight": "w"}, "tracking.enabled": True, "n_trials": 2}
    first, again = (evaluate(table.assign(w=weights), **settings) for _ in range(2))
    assert "w" not in first.data.features
    assert again.run_id == first.run_id
    assert repr(nestling.compare(again)) == repr(nestling.compare(first))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "knn"}, "takes no sample weights"),
        ({"resample": "smote"}, "resample=none"),
        ({"permutations": 9}, "permutations=0"),
        ({"sample_weight": np.arange(90)}, "must be above 0"),
        ({"sample_weight": [np.nan, *range(1, 90)]}, "is empty in row"),
    ],
)
def test_what_cannot_follow_weights_is_refused(make_table, evaluate, settings, message):
    with pytest.raises(NestlingError, match=message):
        evaluate(make_table(), **{"sample_weight": np.linspace(1, 2, 90)} | settings)
