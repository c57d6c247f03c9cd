"""The equation is applied as a reader would apply it: from its text alone."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures

from nestling.data.formats.safe_csv import as_csv
from nestling.explaining.equation import NoEquationError, equation_of
from nestling.explaining.points_score import points_score
from nestling.report.model_pages import nomogram, points_tables
from nestling.report.model_pages.equation_tables import equation_frame

THREE = {"classes": ("a", "b", "c"), "events": 0.6}


@pytest.fixture(scope="module")
def clinic(make_table):
    def make(n=150, **options):
        table = make_table(n, **options)
        rng = np.random.default_rng(n)
        return table.assign(
            x0=(60 + 9 * table.x0).round(),
            x2=np.exp(table.x2).round(2),
            x3=rng.integers(1, 3, n),
            smoker=rng.choice(["yes", "no", None], n, p=[0.6, 0.3, 0.1]),
        )

    return make


def by_hand(terms, patient):
    total = 0.0
    for term, coefficient, if_missing in terms[["term", "coefficient", "if_missing"]].to_numpy():
        name = re.match(r"(?:max\()?(\w+)", term)[1]
        known = patient.get(name)
        value = if_missing if pd.isna(known) else known
        if term == "intercept":
            amount = 1
        elif term.endswith(" is missing"):
            amount = pd.isna(known)
        elif term.endswith(" is any other"):
            amount = value == "new"
        elif " = " in term:
            amount = value == term.partition(" = ")[2]
        else:
            amount = eval(term.replace("^", "**"), {name: float(value)})
        total += coefficient * amount
    return total


def written(result):
    text = as_csv(equation_frame(equation_of(result.model), result, {}))
    return pd.read_csv(io.BytesIO(text), dtype={"if_missing": str})


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "logreg"},
        {"model": "spline", "model.C": 3.0, "model.curvature": 3.0, "resample": "under"},
        {"model": "spline", "scale": "robust", "dataset.units": ["x0*-1.8+32", "x2/88.4"]},
        {"model": "svm", "model.kernel": "linear", "select": "kbest", "select.k": 4},
        {"model": "ls_svm", "reduce": "pca", "scale": "none"},
        {"model": "logreg", "impute": "median", "impute.strategy": "mean"},
    ],
    ids=str,
)
def test_by_hand_it_gives_the_models_risk(clinic, evaluate, settings):
    result, new = evaluate(clinic(), n_trials=2, **settings), clinic(60, seed=1)
    new.loc[:4, "x0"], new.loc[5:9, "ward"], new.loc[10:12, "ward"] = np.nan, "new", None
    new.loc[13:15, "x0"] = [20, 110, 125]
    terms = written(result)
    risks = special.expit([by_hand(terms, patient) for patient in new.to_dict("records")])
    np.testing.assert_allclose(risks, result.predict(new)["probability_ill"], atol=1e-6)


def test_with_three_classes_each_has_its_terms(clinic, evaluate):
    result, new = evaluate(clinic(**THREE), model="spline", n_trials=2), clinic(30, seed=1)
    terms = written(result)
    sums = [
        [by_hand(own, patient) for _, own in terms.groupby("class")]
        for patient in new.to_dict("records")
    ]
    np.testing.assert_allclose(special.softmax(sums, 1), result.predict_proba(new), atol=1e-6)
    assert "odds_ratio" not in terms


def test_odds_ratios_are_given_only_where_they_are_true(clinic, evaluate):
    table = clinic()
    result = evaluate(table, model="logreg", n_trials=2)
    terms = written(result).set_index("term")
    pair = table[:1].loc[[0, 0]].assign(smoker=["no", "yes"])
    no, yes = special.logit(result.predict(pair)["probability_ill"])
    assert terms.loc["smoker = yes", "odds_ratio"] == pytest.approx(np.exp(yes - no))
    assert terms.loc["smoker = yes", "reference"] == "no"
    curved = written(evaluate(table, model="spline", n_trials=2)).set_index("term")["odds_ratio"]
    assert np.isnan(curved["x0"]) and curved["x3"] > 0
    assert "odds_ratio" not in written(evaluate(table, model="ls_svm", n_trials=2))


def test_a_gap_that_depends_on_other_values_must_be_known(clinic, evaluate):
    result = evaluate(clinic(), model="logreg", impute="knn", n_trials=2)
    terms, new = written(result), clinic(30, seed=1).dropna()
    assert set(terms["if_missing"].dropna()) == {"must be known"}
    risks = special.expit([by_hand(terms, patient) for patient in new.to_dict("records")])
    np.testing.assert_allclose(risks, result.predict(new)["probability_ill"], atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "svm"},
        {"model": "knn"},
        {"model": "logreg", "scale": "rank"},
        {"model": "spline", "scale": "power"},
        {"model": "spline", "reduce": "pca", "model.curvature": 3.0},
        {"model": "logreg", "transform": PolynomialFeatures(interaction_only=True)},
        {"model": "logreg", "transform": FunctionTransformer(np.sign)},
    ],
    ids=str,
)
def test_what_no_equation_follows_gets_none(clinic, evaluate, settings):
    with pytest.raises(NoEquationError):
        equation_of(evaluate(clinic(), n_trials=2, **settings).model)


@pytest.fixture(scope="module")
def curved(clinic, evaluate):
    table = clinic(300)
    table.loc[(table.x0 < 50), "outcome"] = "ill"
    settings = {"model.C": 3.0, "model.curvature": 3.0, "dataset.units": ["x2/88.4"]}
    return table, evaluate(table, model="spline", n_trials=1, **settings)


def test_points_read_from_their_table_stay_within_their_rounding(curved):
    table, result = curved
    score = points_score(equation_of(result.model))
    totals = np.zeros(len(table))
    for name, value, points in points_tables.long_table(score).rows:
        column = table[name]
        low = re.match(r"(\S+) (to|and)", value)
        high = re.search(r"under (\S+)", value)
        if low or high:
            applies = (column >= float(low[1] if low else "-inf")) & (
                column < float(high[1] if high else "inf")
            )
        else:
            applies = column.isna() if value == "missing" else column.astype(str) == value
        totals += int(points) * applies
    risks = dict(points_tables.risk_table(score, 0, in_full=True).rows)
    read = np.array([float(risks[f"{total:.0f}"]) for total in totals])
    exact = result.predict(table)["probability_ill"].to_numpy()
    np.testing.assert_allclose(read, score.risk(totals), atol=1e-5)
    errors = score.base + score.step * totals - special.logit(exact)
    assert np.abs(errors).max() < len(score.items) * score.step * 0.6
    assert abs(errors.mean()) < score.step and np.abs(read - exact).mean() < 0.05


def test_the_nomogram_read_with_a_pencil_gives_the_risk(curved, monkeypatch):
    table, result = curved
    rulers = []
    monkeypatch.setattr(nomogram, "_draw", lambda axes, row, ruler, colour: rulers.append(ruler))
    nomogram.nomogram(equation_of(result.model), {})
    _, *features, totals, risks = rulers
    assert sum(each.name.startswith("x0") for each in features) > 1
    patient, points = table.dropna().iloc[:1].copy(), {}
    for ruler in features:
        name, (place, text) = ruler.name.partition(",")[0], ruler.ticks[-1]
        patient[name], points[name] = text, place
    (length, total), *_ = (tick for tick in totals.ticks if tick[0])
    places, labels = zip(*sorted(risks.ticks), strict=True)
    read = np.polyfit(places, special.logit(np.array(labels, float)), 1)
    exact = special.logit(result.predict(patient)["probability_ill"].item())
    assert np.polyval(read, sum(points.values()) * length / float(total)) == pytest.approx(
        exact, abs=0.05
    )
