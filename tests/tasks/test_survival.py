import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from sklearn.metrics import brier_score_loss, roc_auc_score

import nestling
from nestling.data.sample_size import needed_for_times
from nestling.errors import NestlingError
from nestling.predictions import PredictedRisks
from nestling.predictions.censoring import EVENT, status_at
from nestling.scorers.cox import CoxRegression
from nestling.stats.metrics import BY_TASK, Scored
from nestling.tasks.survival.horizon import default_horizon
from nestling.tasks.survival.status import RECORD

HORIZON = 6


@pytest.fixture(scope="module")
def table(make_cohort):
    return make_cohort("survival", 240)


@pytest.fixture(scope="module")
def run(evaluate):
    return lambda table, **more: evaluate(table, **{"dataset.time": "days", "n_trials": 2} | more)


def followed(seed, n=60, width=3):
    """Times on a coarse scale, so that they tie in every way."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, width))
    event, end = np.ceil(rng.exponential(8 * np.exp(-X[:, 0]))), rng.integers(1, 16, n)
    y = np.rec.fromarrays([event <= end, np.minimum(event, end)], dtype=RECORD)
    return X, np.array(y), rng.uniform(0.5, 2, n)


def risks_of(seed, n_folds=1, weighted=False):
    X, y, weights = followed(seed, 60 * n_folds)
    risk, rows = (1 / (1 + np.exp(-X[:, 0] - X[:, 1]))).round(1).clip(0.05, 0.95), np.arange(len(y))
    return PredictedRisks(
        *(rows, 0 * rows, rows % n_folds, rows),
        label=1 * (status_at(HORIZON, y["time"], y["event"]) == EVENT),
        predicted=1 * (risk > 0.5),
        probabilities=np.column_stack([1 - risk, risk]),
        weight=weights if weighted else None,
        **{name: y[name] for name in RECORD.names},
        horizon=np.full(len(y), HORIZON),
        cohort=0 * rows,
    )


def value(name, tested):
    return BY_TASK["survival"][name].value(Scored.of(tested))


def lifelines_fit(X, y, weights=None, **penalty):
    table = pd.DataFrame(X).assign(
        time=y["time"], event=y["event"], w=1 if weights is None else weights
    )
    fitter = CoxPHFitter(**penalty)
    return fitter.fit(table, "time", "event", weights_col="w", robust=True).params_.to_numpy()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("alpha", "l1_ratio"), [(0, 0), (0.1, 0), (0.05, 0.5), (0.05, 1)])
def test_cox_coefficients_are_lifelines(seed, alpha, l1_ratio):
    X, y, _ = followed(seed)
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)  # lifelines penalises on this scale.
    expected = lifelines_fit(X, y, penalizer=alpha, l1_ratio=l1_ratio)
    np.testing.assert_allclose(CoxRegression(alpha, l1_ratio).fit(X, y).coef_, expected, atol=1e-4)


def test_weighted_coefficients_are_lifelines():
    X, y, weights = followed(0)
    found = CoxRegression(0).fit(X, y, weights).coef_
    np.testing.assert_allclose(found, lifelines_fit(X, y, weights), atol=1e-4)


@pytest.mark.parametrize("l1_ratio", [0, 0.7])
def test_a_wide_fit_is_at_its_optimum(l1_ratio):
    X, y, _ = followed(0, 40, 300)
    found = CoxRegression(0.05, l1_ratio).fit(X, y).coef_

    def objective(b):
        total, risk = 0.0, np.exp(X @ b)
        for time in np.unique(y["time"][y["event"]]):
            tied = y["event"] & (y["time"] == time)
            left = risk[y["time"] >= time].sum() - np.arange(tied.sum()) * risk[tied].mean()
            total += np.log(left).sum() - np.log(risk[tied]).sum()
        return total / len(y) + 0.05 * (l1_ratio * np.abs(b).sum() + (1 - l1_ratio) * b @ b / 2)

    moves = 1e-3 * np.concatenate([np.eye(300), -np.eye(300)])
    assert min(objective(found + move) for move in moves) >= objective(found) - 1e-9


def test_a_jobs_weights_are_lifelines_coefficients(table, run):
    table = table.drop(columns=["crp", "ward"])
    result = run(table, **{"model.alpha": 0})
    expected = CoxPHFitter().fit(table, "days", "outcome").params_ * table.std(ddof=0)
    for name, (weight,) in result.weights.items():
        assert weight == pytest.approx(expected[name], abs=1e-4)


@given(st.integers(0, 1000))
def test_harrells_c_is_lifelines_in_each_fold(seed):
    tested = risks_of(seed, n_folds=3)
    folds = (tested.take(tested.fold == fold) for fold in range(3))
    expected = [concordance_index(f.time, -f.probabilities[:, 1], f.event) for f in folds]
    assert value("c_index", tested) == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("seed", range(5))
def test_metrics_at_the_horizon_follow_their_definitions(seed):
    tested = risks_of(seed)
    time, event, risk, y = tested.time, tested.event, tested.probabilities[:, 1], tested.label
    # Censoring comes just after an event of the same day.
    staying = KaplanMeierFitter().fit(time + 0.1 * ~event, ~event)
    inverse = 1 / staying.predict(np.minimum(time, HORIZON)).to_numpy()
    weights = inverse * ((y == 1) | (time >= HORIZON))
    observed = 1 - KaplanMeierFitter().fit(time, event).predict(HORIZON)
    assert np.average(y, weights=tested.weights) == pytest.approx(observed)
    assert value("brier", tested) == pytest.approx(brier_score_loss(y, risk, sample_weight=weights))
    assert value("roc_auc", tested) == pytest.approx(roc_auc_score(y, risk, sample_weight=weights))
    is_later = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = (y * inverse**2)[:, None] * is_later
    right = (np.sign(risk[:, None] - risk) + 1) / 2
    assert value("c_index_uno", tested) == pytest.approx((pairs * right).sum() / pairs.sum())


def test_an_influence_on_c_is_its_slope_by_a_weight():
    tested = risks_of(0, weighted=True)
    found = BY_TASK["survival"]["c_index"].influence(Scored.of(tested))
    for row in range(0, 60, 5):
        heavier = tested.take(np.arange(60))
        heavier.weight[row] *= 1 + 1e-6
        slope = (value("c_index", heavier) - value("c_index", tested)) / 1e-6
        assert found[row] == pytest.approx(slope, abs=1e-6)


def test_risks_are_right_where_a_label_without_the_censored_is_not(make_cohort, run):
    table = make_cohort("survival", 1500)
    lost = np.random.default_rng(1).exponential(700, 1500).round()
    table = table.assign(
        outcome=table.outcome * (table.days <= lost), days=table.days.clip(upper=lost)
    )
    result = run(table, horizon=500)
    observed = 1 - KaplanMeierFitter().fit(table["days"], table["outcome"]).predict(500)
    risks, known = result.predictions.probabilities[:, 1], result.predictions.strata
    assert result.estimates["observed_expected"].value == pytest.approx(observed / risks.mean())
    assert result.predict(table)["risk"].mean() == pytest.approx(observed, abs=0.02)
    assert known[known >= 0].mean() > observed + 0.07
    assert np.sum(result.matrix) == pytest.approx(1500)


def test_one_far_value_does_not_flatten_the_risks(make_cohort, run):
    table = make_cohort("survival", 600)[["bmi", "noise", "days", "outcome"]]
    table = table.assign(
        creatinine=np.exp(table["bmi"] / 2), age=table.pop("bmi") + table.pop("noise")
    )
    table.loc[table["days"].idxmax(), "creatinine"] = 14
    result = run(table, **{"dataset.keep": "creatinine", "model.alpha": 0})
    folded_in = result.model.rule.slope * result.model.inverse_spread
    assert folded_in[0] > 0.9


def test_a_site_that_never_reaches_the_horizon_biases_nothing(make_cohort, evaluate):
    table = make_cohort("survival", 600).assign(centre=np.arange(600) % 4)
    is_cut = (table["centre"] == 0) & (table["days"] > 200)
    table = table.assign(outcome=table["outcome"] * ~is_cut, days=table["days"].mask(is_cut, 200))
    columns = {"dataset.time": "days", "dataset.site": "centre", "horizon": 500}
    result = evaluate(table, protocol="by_site", n_trials=1, **columns)
    short, *others = result.breakdowns[0].levels
    assert short.estimates.keys() == {"c_index"} and all("roc_auc" in s.estimates for s in others)
    assert result.estimates["observed_expected"].value == pytest.approx(1, abs=0.05)
    assert short.estimates["c_index"].high - short.estimates["c_index"].low < 0.25


@pytest.mark.parametrize(
    ("column", "longest", "expected"),
    [("days", 4000, 1825), ("time", 600, 365), ("fu_months", 130, 60), ("years", 9, 5)],
)
def test_the_default_horizon_is_round_in_the_times_unit(column, longest, expected):
    outcome = np.rec.fromarrays([np.arange(200) % 2, np.linspace(0, longest, 200)], dtype=RECORD)
    assert default_horizon(outcome, np.arange(200), column) == expected


def test_the_output_names_the_default_horizon(table, run):
    result = run(table)
    assert result.method.horizon == 365 and "Horizon 365: " in repr(result)
    assert result.data.classes == ("event-free at 365", "outcome 1 by 365")


def test_every_coding_of_the_status_gives_one_result(table, run):
    expected = run(table).estimate
    for codes, positive in [("alive Dead", None), ("no yes", None), ("1 2", 2), ("1 0", 0)]:
        recoded = table.assign(outcome=np.array(codes.split())[table["outcome"]])
        assert run(recoded, **{"dataset.positive": positive}).estimate == expected


def test_further_codes_are_censored_once_the_event_is_named(table, run):
    coded = table.assign(outcome=np.where(table["outcome"], 2, np.arange(240) % 2))
    result = run(coded, **{"dataset.positive": 2})
    assert result.estimate == run(table).estimate
    assert "competing-risks" in [check.name for check in result.checks]


def test_it_needs_no_censoring_or_may_end_at_the_horizon(table, run):
    assert run(table.assign(outcome=1)).estimate.value > 0.6
    capped = table.assign(
        outcome=table["outcome"] * (table["days"] < 364), days=table["days"].clip(upper=364)
    )
    assert run(capped, horizon=364).estimates["roc_auc"].value > 0.75


def with_spans(table):
    first = table.assign(patient=table.index, start=0, outcome=0, days=table["days"] - 3)
    return pd.concat(
        [first, table.assign(patient=table.index, start=first["days"])], ignore_index=True
    )


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (
            lambda t: t.assign(outcome=np.arange(240) % 3),
            {},
            "has 3 codes: 0, 1, 2. Name the event",
        ),
        (lambda t: t.assign(outcome=t.outcome + 1), {}, "unclear which of the codes"),
        (lambda t: t.assign(days=t.days.mask(t.index == 4, -3)), {}, "is negative in row"),
        (lambda t: t.assign(days=t.days.mask(t.index == 4)), {}, "is empty in row"),
        (lambda t: t.assign(days=t.days.mask(t.index < 4, 99999)), {}, "code for a gap"),
        (lambda t: t.assign(x=(t.days / 365.25).round(2)), {}, "'x': this is 'days' in another"),
        (lambda t: t.assign(x=t.days.mask(t.index % 3 == 0, 900)), {}, "ends with the same"),
        (lambda t: t.assign(x=1 - t.outcome), {}, "under another coding"),
        (with_spans, {"dataset.group": "patient"}, "takes no such spans"),
        (None, {"horizon": 5000}, "reached without the event by 0 patients"),
        (None, {"horizon": 5}, "No event comes by the horizon of 5"),
        (None, {"resample": "smote"}, "task=survival has none"),
        (None, {"model": "logreg"}, "not a survival model. It suits task=classification"),
        (None, {"model": "svm"}, "not a survival model"),
        (None, {"model": "ridge"}, "It suits task=regression"),
        (None, {"log_target": True}, "log_target is for task=regression"),
        (None, {"threshold.rule": "model"}, "no decision of its own"),
        (None, {"metric": "r2"}, "Unknown metric"),
        (None, {"task": "classification"}, "dataset.time is for task=survival"),
        (None, {"dataset.time": None, "task": "survival"}, "needs dataset.time"),
        (None, {"dataset.time": None, "horizon": 9}, "horizon is for task=survival"),
        (None, {"dataset.scores": ["days"]}, "which is the target"),
    ],
)
def test_what_makes_no_sense_is_refused(table, run, change, settings, message):
    with pytest.raises(NestlingError, match=message):
        run(change(table) if change else table, **settings)


def test_a_column_named_for_censoring_is_not_taken_for_the_event(table):
    with pytest.raises(NestlingError, match="unclear which"):
        nestling.evaluate(
            table.rename(columns={"outcome": "censored"}), "censored", dataset={"time": "days"}
        )


def test_records_as_y_are_told_the_way(table):
    with pytest.raises(NestlingError, match="y is the status"):
        nestling.evaluate(table[["bmi"]], table[["outcome", "days"]].to_records(index=False))


def test_rileys_example():
    """Ensor et al.'s recurrent thrombosis: 30 parameters, and a Cox-Snell R² of 0.051."""
    share = 0.065 * 2.07
    most = 1 - np.exp(2 * share * (np.log(share) - 1))
    assert needed_for_times(share, 30, 0.051 / most).by_criterion[0] == 5143
