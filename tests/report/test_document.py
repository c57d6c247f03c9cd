import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from nestling.nested.importance import Importance
from nestling.report import document
from nestling.report.job_pictures import save_job_pictures
from nestling.report.parts.influential import importance
from nestling.report.section import sections
from nestling.report.style import canvas, legend_under
from nestling.stats.comparison import compare

CLASSES = (">50K", r"$\x$", "<script>")


@pytest.fixture(scope="module")
def page(report, sweep, leaky):
    return report([leaky, *sweep])


def test_the_page_opens_with_the_corrected_answer(page, sweep):
    comparison = compare(sweep)
    opening = page.text.partition("Leaderboard")[0]
    value, low, high = comparison.corrected
    assert f"({comparison.leader.name}): its AUC was {value:.3f}" in opening
    assert f"(95% interval {low:.3f} to {high:.3f}), corrected" in opening
    assert opening.index("corrected") < opening.index("Optimistic")


def test_the_numbers_are_the_comparisons_own(page, sweep):
    comparison = compare(sweep)
    entries = [*comparison.entries, *comparison.yardsticks.values()]
    rows = page.table("Difference")
    assert [(name, row["AUC"]) for name, row in rows.items()] == [
        (entry.name, str(entry.estimate)) for entry in entries
    ]
    assert {str(entry.estimate) for entry in entries} <= set(page.figures[0])
    shown = [row[comparison.leader.name] for row in page.table("Metric").values()]
    assert sorted(shown) == sorted(map(str, comparison.leader.estimates.values()))


def test_every_part_is_there_and_nothing_is_fetched(page, sweep):
    drawn = {text for figure in page.figures for text in figure}
    assert drawn >= {
        "ROC", "Precision and recall", "Predicted", "Calibration", "Decision curve", "Best AUC",
        "Generation", "gamma", "Inner score of the best trial", "All rows", "Outer fold",
        "Weight towards “ill”",
    }  # fmt: skip
    stability = page.table("Stability")["logreg random wrapper"]["Stability"]
    assert stability == f"{sweep[2].selection.stability:.2f}"
    assert sweep[0].data.digest in page.text and "no claim of compliance" in page.text
    assert "Permutation importance is left out: the table was given from Python" in page.text
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert not re.search(r"\b(nan|inf|None)\b", " ".join([page.text, *drawn]))


def test_an_optimistic_job_stands_apart_and_is_marked_in_every_figure(page, sweep, leaky):
    assert leaky.splits_digest == sweep[0].splits_digest
    marked = [f"Optimistic: {leaky.optimistic}" in figure for figure in page.figures]
    assert marked == sorted(marked) and 0 < sum(marked) < len(marked)
    for figure, is_marked in zip(page.figures, marked, strict=True):
        assert is_marked or not any("knn" in text for text in figure)
    assert sum("Difference" in table[0] for table in page.tables) == 1


def test_only_optimistic_holdouts_show_their_spread(report, evaluate, make_table):
    changes = {"protocol": "tune_on_holdout", "cv.repeats": 7, "metric": "accuracy"}
    result = evaluate(make_table(), model="knn", sampler="random", **changes)
    page = report([result])
    scores = [study.outer["accuracy"] for study in result.studies]
    row = page.table("Median")["knn random"]
    expected = [f"{value:.3f}" for value in (min(scores), np.median(scores), max(scores))]
    assert [row["Lowest"], row["Median"], row["Highest"]] == expected
    assert "optimistic, because the protocol tunes on its test rows" in page.text
    assert "23a" not in page.table("Item") and "paired" not in page.text.lower()


def test_users_text_stays_text_and_ids_stay_out(report, evaluate, make_table, tmp_path):
    table = make_table(n=120, events=0.6, classes=CLASSES).rename(columns={"x0": "<b>$a_$"})
    patients = [f"MRN-{row // 2:04}" for row in range(120)]
    result = evaluate(table, patients, model="logreg", sampler="random", label="<i>$^$")
    page = report([result])
    assert not page.tags & {"script", "i"}
    assert set(page.table("Class")) == set(CLASSES)
    assert "<b>$a_$" in page.table("Feature")
    drawn = [text for figure in page.figures for text in figure]
    assert set(CLASSES) <= set(drawn)
    assert "Prediction models for data (<i>$^$)" in page.text
    assert not re.search("MRN-|north|south", " ".join([page.text, *drawn]))
    save_job_pictures(result, tmp_path)
    for name in ("roc", "confusion_matrix"):
        assert len(Image.open(tmp_path / f"{name}.png").getcolors(10**6)) > 50


def test_one_untuned_job_on_one_split_has_no_empty_part(report, evaluate, make_table):
    page = report([evaluate(make_table(), space="none", protocol="holdout", permutations=2)])
    assert "Tuning Nothing was tuned. Features" in page.text
    assert len(page.figures) == 4
    assert page.table("Shuffles")["svm untuned"]["Shuffles"] == "2"
    assert not re.search(r"\bnan\b", page.text)


def test_a_model_that_ignores_its_features_gets_a_sentence_for_a_plot(sweep):
    unmoved = Importance(("a", "b"), np.zeros((3, 2)), 10, is_screened=False, n_sampled=None)
    (block,) = importance(*sections(sweep), unmoved)
    assert "no feature changed the AUC" in block


def test_a_legend_keeps_a_name_that_starts_with_an_underscore():
    figure, (axes,) = canvas(2)
    axes.plot([0, 1], label="_mine")
    axes.plot([1, 0])
    legend_under(figure, axes)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_mine"]


def test_other_splits_get_a_section_of_their_own(sweep, evaluate, make_table):
    other = evaluate(make_table(n=120), space="none", seed=1)
    found = sections([other, *sweep], "brier")
    assert [(each.title, len(each.jobs)) for each in found] == [
        ("data, seed 1", 1),
        ("data, seed 0", 3),
    ]
    scores = [job.result.estimates["brier"].value for job in found[1].jobs]
    assert scores == sorted(scores)


def test_many_sections_open_with_a_list_of_them(report, sweep, leaky, monkeypatch):
    monkeypatch.setattr(document, "_parts", lambda *_: {})
    renamed = [
        sweep[0].model_copy(update={"data": sweep[0].data.model_copy(update={"name": name})})
        for name in "ba"
    ]
    page = report([*renamed, leaky, *sweep])
    honest = page.table("Section")
    assert list(honest) == ["b", "a", "data"]
    assert honest["data"]["Estimate"] == str(compare(sweep).corrected)
    assert page.table("Optimistic section")["data"]["Job"] == "knn random"


def test_the_report_needs_no_mlflow():
    code = "import sys, nestling.report.document; sys.exit('mlflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
