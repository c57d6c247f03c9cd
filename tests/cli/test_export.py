"""The exported files, with the calculator in Chromium."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import nestling

TRACKED = {"tracking.enabled": True, "n_trials": 2}
MARKUP = "</script><img src=x onerror=alert(1)>$x$"
ENTER = """patients => patients.map(patient => {
  patient.forEach((text, index) => { document.getElementById(`input-${index}`).value = text; });
  document.querySelector("form").dispatchEvent(new Event("input"));
  const risks = [...document.querySelectorAll("[data-probability]")];
  return [document.getElementById("decision")?.textContent, risks.map(e => +e.dataset.probability)];
})"""


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def phone(browser):
    def open_page(file):
        page = browser.new_page(viewport={"width": 360, "height": 740})
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
        page.goto(Path(file).resolve().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        return page

    faults = []
    yield open_page
    assert faults == []


def text_of(file):
    return html.unescape(re.sub(r"<[^>]*>", " ", Path(file).read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        ("ab", {"model": "spline", "dataset.units": ["x2/88.4"], "dataset.missing": ["x0:99"]}),
        ("ab", {"model": "svm", "model.kernel": "linear", "threshold.rule": "model"}),
        ("abc", {"model": "logreg"}),
        ("abc", {"model": "logreg", "threshold.rule": "model"}),
    ],
    ids=str,
)
def test_the_calculator_equals_predict(
    folder, make_table, evaluate, call, phone, classes, settings
):
    def patients(n, seed):
        table = make_table(n, 0.5, seed=seed, classes=tuple(classes)).round(3)
        table[MARKUP] = np.resize([MARKUP, "no", "no"], n)
        return table.assign(x3=np.resize([1, 2, 2, 1, 1], n))

    nestling.register(evaluate(patients(150, 0), **TRACKED | settings), "risk")
    new = patients(200, 1).drop(columns="outcome").astype(str).fillna("")
    new.loc[:5, "x0"] = ["99", "", "1e3", "-40", "7.5", "NA"]
    new.loc[6:7, "ward"], new.loc[8] = ["any other", ""], ""
    new.assign(id=range(200)).to_csv("new.csv", index=False)
    call("predict", "risk", "new.csv")
    call("export", "risk", "-o", "out", "--unit", f"x0={MARKUP.replace('=', ' ')}")
    expected, page = pd.read_csv("predictions.csv"), phone("out/calculator.html")
    decisions, risks = zip(*page.evaluate(ENTER, new.to_numpy().tolist()), strict=True)
    assert [each or "" for each in decisions] == expected["predicted"].fillna("").tolist()
    assert 3 <= decisions.count(None) <= 5
    columns = [f"probability_{name}" for name in nestling.load_model("risk").result.data.classes]
    theirs = expected.dropna(subset="predicted")[columns[len(classes) == 2 :]]
    np.testing.assert_allclose(list(filter(None, risks)), theirs, atol=1e-6)

    page.get_by_label("x2").fill("0,5")
    assert page.locator("#decision").count() == 1
    for unreadable in ("12 mg", "1,234"):
        page.get_by_label("x2").fill(unreadable)
        assert "No risk can be given" in page.inner_text("#result")
    page.get_by_role("button", name="Clear").click()
    page.get_by_text("no value is entered").wait_for()
    card = phone("out/model_card.html")
    assert MARKUP in card.inner_text("body") and not card.locator("img[src=x]").count()
    assert all(each.bounding_box()["width"] > 600 for each in card.locator("img").all())
    assert Path("out/nomogram.png").exists() == (len(classes) == 2)


def test_any_other_model_gets_a_card_and_the_additive_alternative(
    folder, make_table, evaluate, call
):
    table = make_table()
    svm = evaluate(table, **TRACKED, **{"dataset.subgroups": ["ward"]})
    model = nestling.register(svm, "risk")
    assert "No additive job shares" in " ".join(model.export("first"))
    spline = evaluate(table, model="spline", **TRACKED)
    printed = call("export", "risk@champion", "-o", "out")
    assert f"is {spline.estimate.value - svm.estimate.value:+.3f}" in printed
    card = text_of("out/model_card.html")
    assert spline.run_id in card and str(svm.estimate) in card and "ward: north" in card
    assert "holds rows of its training table" in card
    assert {each.suffix for each in Path("out").glob("subgroups.*")} == {".svg", ".png"}
    assert not Path("out/calculator.html").exists()
    predictors = pd.read_csv("out/predictors.csv").set_index("Predictor")
    assert predictors.loc["x1", "Missing"] == f"{table['x1'].isna().mean():.0%}"

    for figure in Path("out").glob("subgroups.*"):
        figure.unlink()
    nestling.register(spline, "additive").export("out")
    assert "holds no patient's row" in text_of("out/model_card.html")
    assert "holds equation.csv, calculator.html" in call("export", "risk", "-o", "out", code=2)
    assert "additive version 1" in text_of("out/model_card.html")
    assert "Unknown predictor 'age'" in call("export", "risk", "--unit", "age=years", code=2)


def test_the_validation_page_and_the_report_hold_the_cohort(
    folder, make_table, evaluate, call, phone
):
    result = evaluate(make_table(), model="logreg", **TRACKED, **{"dataset.subgroups": ["ward"]})
    nestling.register(result, "risk")
    cohort = make_table(200, seed=1)
    cohort.loc[:11, "ward"], cohort.loc[20, "x0"] = MARKUP, 1e4
    cohort.to_csv("later.csv", index=False)
    typed = ["risk", "dataset.path=later.csv", "dataset.target=outcome"]
    assert "would overwrite" in call("validate", *typed, "-o", "later.csv", code=2)
    printed = call("validate", *typed, "-o", "page.html", "--figures", "figures")
    page = phone("page.html").inner_text("body")
    auc = re.search(r"roc_auc +(\S+ \(.*?\))", printed)[1]
    assert f"On 199 rows, the AUC was {auc}" in page and f"{MARKUP} (12)" in page
    assert "ward: north" in page and "ward: north" in printed
    assert len(list(Path("figures").iterdir())) == 6
    call("report")
    assert re.search(r"later +risk/1, of .* 199 \(\+1 withheld\)", text_of("report.html"))
    call("export", "risk")
    assert "199 (+1 withheld)" in text_of("export/model_card.html")
