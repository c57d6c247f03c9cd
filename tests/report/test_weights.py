import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from nestling.report.parts.influential import weights
from nestling.report.section import sections


@pytest.fixture(scope="module")
def table(make_table):
    table = make_table()
    return table[["x2", "outcome"]].assign(treated=(table["x0"] < 0.3) * 1)


def fit(evaluate, table):
    worded = table.assign(treated=table["treated"].map({1: "yes", 0: "no"}))
    return evaluate(worded, model="logreg", space="none")


@pytest.mark.parametrize("first", [0, 1])
def test_a_yes_no_weight_is_that_of_one_and_zero_whichever_comes_first(evaluate, table, first):
    result = fit(evaluate, table.iloc[np.argsort(table["treated"].to_numpy() != first)])
    X, y = scale(table[["x2", "treated"]]), table["outcome"] == "ill"
    expected = LogisticRegression(class_weight="balanced").fit(X, y).coef_[0, 1]
    assert expected < 0 and result.weights["treated"] == pytest.approx([expected], abs=1e-3)
    shown = list(weights(*sections([result])))[-1]
    assert shown.rows[0] == ["treated (yes vs no)", f"{expected:.3f}"]
    assert "no sign" not in shown.caption


def test_a_weight_that_was_stored_without_its_sign_is_shown_without_one(evaluate, table):
    stored = {"weights": {"treated": [0.5], "x2": [0.1]}, "contrasts": {}}
    plot, shown = weights(*sections([fit(evaluate, table).model_copy(update=stored)]))
    assert shown.rows == [["treated (category)", "0.500"], ["x2", "+0.100"]]
    assert "no direction" in plot.caption and "no sign" in shown.caption
