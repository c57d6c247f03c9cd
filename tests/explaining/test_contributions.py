import math
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import special

from nestling.data.cells.frames import frame_table
from nestling.errors import NestlingError
from nestling.explaining import contributions


def explained(result, table):
    reading = result.model.read(frame_table(table, None))
    return contributions.explain(result.model, reading)


def shapley_by_its_definition(result, patient, typical):
    names = list(typical)
    sets = [set(each) for size in range(len(names) + 1) for each in combinations(names, size)]
    mixed = pd.DataFrame([typical | {name: patient[name] for name in each} for each in sets])
    odds = special.logit(result.predict(mixed, extrapolate=True)["probability_ill"])
    worth = dict(zip(map(frozenset, sets), odds, strict=True))
    return [
        sum(
            (worth[each | {name}] - value) / (len(names) * math.comb(len(names) - 1, len(each)))
            for each, value in worth.items()
            if name not in each
        )
        for name in names
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "spline", "scale": "rank"},
        {"model": "logreg", "impute": "knn"},
        {"model": "svm"},
        {"model": "auto", "n_trials": 5},
    ],
    ids=str,
)
def test_they_are_shapley_values_and_sum_to_the_prediction(make_table, evaluate, settings):
    table, new = make_table(), make_table(12, seed=1).drop(columns="outcome")
    new.loc[0, "x1"], new.loc[1, "x0"] = np.nan, 1e6
    result = evaluate(table, **{"n_trials": 2} | settings)
    found = explained(result, new)
    with pytest.warns(UserWarning, match="1 of 12"):
        risks = result.predict(new)["probability_ill"]
    largest = found.largest(with_classes=False)
    total = largest.filter(regex="baseline|contribution").sum(axis=1, skipna=False)
    np.testing.assert_allclose(special.expit(total), risks, atol=1e-9)
    typical = table.filter(like="x").median().to_dict() | {"ward": table["ward"].mode()[0]}
    expected = shapley_by_its_definition(result, new.loc[0], typical)
    np.testing.assert_allclose(found.contributions.loc[0], expected, atol=1e-6)
    assert largest.loc[0, "feature_1"] == list(typical)[np.abs(expected).argmax()]


def test_a_patients_explanation_owes_nothing_to_the_others(make_table, evaluate, monkeypatch):
    result, new = evaluate(make_table(n_features=14)), make_table(9, n_features=14, seed=1)
    state = np.random.get_state()[1].copy()
    together = explained(result, new).contributions
    monkeypatch.setattr(contributions, "BATCH", 2)
    np.testing.assert_allclose(
        explained(result, new[::-1]).contributions[::-1], together, atol=1e-9
    )
    assert (np.random.get_state()[1] == state).all()


def test_of_three_classes_the_predicted_is_set_against_the_next(make_table, evaluate):
    table = make_table(classes=("a", "b", "c"), events=0.6)
    result = evaluate(table, model="logreg")
    found, answer = explained(result, table), result.predict(table)
    assert found.odds_of.tolist() == answer["predicted"].tolist()
    first, second = (
        [answer.loc[row, f"probability_{name}"] for row, name in enumerate(names)]
        for names in (found.odds_of, found.against)
    )
    total = found.baseline + found.contributions.sum(axis=1)
    np.testing.assert_allclose(total, np.log(first) - np.log(second), atol=1e-9)


def test_a_patients_rows_share_one_explanation(make_table, evaluate):
    table = make_table().sort_values("outcome", ignore_index=True)[:87]
    table["patient"] = np.arange(87) // 3
    result = evaluate(table, "patient", unit="patient")
    found = explained(result, table)
    total = found.baseline + found.contributions.sum(axis=1)
    np.testing.assert_allclose(special.expit(total), result.predict(table)["probability_ill"])
    assert (found.contributions.groupby(table["patient"]).nunique() == 1).all(axis=None)


def test_only_a_model_that_is_not_additive_needs_shap(make_table, evaluate, monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    table = make_table()
    assert explained(evaluate(table, model="spline"), table).contributions.notna().all(axis=None)
    with pytest.raises(NestlingError, match="'explain' extra"):
        explained(evaluate(table), table)
