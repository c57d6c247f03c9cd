import html
import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

from nestling.cli.main import run
from nestling.errors import NestlingError
from nestling.report import document


@pytest.fixture
def store(folder, make_table):
    make_table(n=120, signal=2).to_csv("cohort.csv", index=False)
    table = ["dataset=file", "dataset.path=cohort.csv", "dataset.target=outcome"]
    small = ["n_trials=4", "cv.outer=3", "cv.repeats=1", "cv.inner=2", "n_jobs=1"]
    assert run([*table, *small, "model=knn", "sampler=random"]) == 0


def test_a_report_from_the_store_with_its_figures(store, read_page):
    # The report must not load the stored model. This one is whole, but names no known class.
    for file in Path("mlruns").rglob("predictor.pkl"):
        file.write_bytes(b"cabsent_module\nModel\n.")
    Path("cohort.csv").rename("moved.csv")
    assert run(["report", "--data", "moved.csv", "--figures", "out/figures", "--metric", "f1"]) == 0
    page = read_page(Path("report.html"))
    assert set(list(page.table("Feature", "Mean"))[:2]) == {"x0", "x1"}
    assert "how much worse the F1 score gets" in page.text
    assert "nestling dataset=file" in page.text and "mlflow.db" not in page.html
    pictures = list(Path("out/figures").glob("*.png"))
    assert len(pictures) == len(page.figures)
    for path in pictures:
        assert Image.open(path).info["dpi"] == pytest.approx((300, 300), abs=0.1)
        assert path.with_suffix(".svg").exists()


def test_the_steps_on_the_page_name_the_same_winner(folder, make_table, read_page, monkeypatch):
    monkeypatch.setattr(document, "_parts", lambda *_: {})
    make_table(n=120).to_csv("cohort.csv", index=False)
    job = ["dataset.path=cohort.csv", "dataset.target=outcome", "model=logreg", "space=none"]
    job += ["cv.outer=2", "cv.repeats=1", "cv.inner=2", "n_jobs=1", "threshold.rule=sensitivity"]
    # They tie on the Brier score, and the newest is not the last in the alphabet.
    for value in (0.9, 0.8):
        assert run([*job, f"threshold.value={value}", "tracking.experiment='a, b'"]) == 0
    assert run(["report", "--metric", "brier", "--dataset", "cohort", "--experiment", "a, b"]) == 0
    first = read_page(Path("report.html"))
    assert "threshold.value=0.8): its Brier score" in first.text
    assert "the newest of those that tied" in first.text

    steps = first.html.partition('id="reproduce"')[2]
    (last,), (lines,) = (re.findall(f"(?s)<{tag}.*?>(.*?)</", steps) for tag in ("code", "pre"))
    last = html.unescape(last)
    assert last == "nestling report --metric brier --dataset cohort --experiment 'a, b'"
    again = folder.parent / "again"
    again.mkdir()
    shutil.copy("cohort.csv", again)
    monkeypatch.chdir(again)
    for line in [*html.unescape(lines).splitlines(), last]:
        if words := shlex.split(line, comments=True):
            assert run(words[1:]) == 0
    second = read_page(Path("report.html"))
    assert (
        second.text.partition("Reproducing this report Run")[0]
        == (first.text.partition("Reproducing this report Run")[0])
    )


def test_a_store_of_format_1_says_only_what_it_knows(folder, read_page):
    archive = Path(__file__).parents[1] / "tracking" / "format-1.tar.xz"
    shutil.unpack_archive(archive, folder, filter="data")
    assert run(["report"]) == 0
    page = read_page(Path("report.html"))
    assert "We analysed 40 rows." in page.text and "kept no account of dropped rows" in page.text
    assert "was missing" not in page.text and "left out" not in page.text
    weights = page.table("Towards “ill”")
    assert weights["ward (category)"]["Towards “ill”"] == "0.085"
    assert weights["age"]["Towards “ill”"] == "+0.450"


def test_bad_input_is_refused_and_a_lost_table_costs_one_line(store, read_page, capsys):
    for arguments, message in (
        (["--metric", "accurcy"], "Did you mean 'accuracy'"),
        (["--dataset", "cohrt"], "Did you mean 'cohort'"),
        (["--data", "absent.csv"], "no table at absent.csv"),
        (["-o", "cohort.csv"], "would overwrite"),
        (["-o", "mlruns/mlflow.db"], "would overwrite"),
        (["-o", "mlruns"], "is a folder"),
        (["--figures", "cohort.csv"], "is a file"),
        (["--uri", "elsewhere"], "no store"),
    ):
        with pytest.raises(NestlingError, match=message):
            run(["report", *arguments])
    assert not Path("report.html").exists()
    Path("cohort.csv").unlink()
    assert run(["report"]) == 0
    assert "No permutation importance for cohort" in capsys.readouterr().out
    assert "left out: the table could not be read" in read_page(Path("report.html")).text
