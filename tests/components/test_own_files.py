"""A class in a file of the working folder: found, keyed by its source, and saved with the model."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import nestling
from nestling.errors import NestlingError

MODEL = """
from sklearn.linear_model import LogisticRegression


class Shifted(LogisticRegression):
    def decision_function(self, X):
        import lab.tools

        return super().decision_function(X) + lab.tools.WEIGHT * X[:, 2]
"""
SMALL = {"cv": {"outer": 2, "repeats": 1, "inner": 2, "inner_repeats": 1}, "n_jobs": 1}


@pytest.fixture
def table(folder, make_table):
    Path("mine.py").write_text(MODEL)
    Path("lab").mkdir()
    Path("lab/tools.py").write_text("WEIGHT = 0")
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/shifted.yaml").write_text("_target_: mine.Shifted")
    make_table().to_csv("cohort.csv", index=False)
    return pd.read_csv("cohort.csv")


def run(**settings):
    dataset = {"path": "cohort.csv", "target": "outcome"}
    return nestling.evaluate(dataset=dataset, **{"model": "shifted"} | SMALL | settings)


def test_an_edit_runs_anew_and_leaves_a_registered_version_as_it_was(table, call):
    first = run()
    assert (
        first.estimate
        == run(
            model={"_target_": "sklearn.linear_model.LogisticRegression"},
            tracking={"enabled": False},
        ).estimate
    )
    assert run().run_id == first.run_id
    before = nestling.register(first, "risk").predict(table)

    Path("lab/tools.py").write_text("WEIGHT = 9")
    second = run()
    assert second.run_id != first.run_id
    assert second.estimate.value < first.estimate.value - 0.1
    assert not second.predict(table).equals(before)
    assert nestling.load_model("risk").predict(table).equals(before)
    assert "model._code_=" in call("compare", "--csv")
    assert "is not here as it was" in call("report")


def test_the_saved_model_runs_with_neither_the_files_nor_nestling(table, tmp_path):
    Path("lab/tools.py").write_text("WEIGHT = 2")
    expected = run().predict(table)["probability_ill"]
    (saved,) = Path("mlruns/artifacts").glob("*/*/artifacts/model")
    assert (saved / "own_code/mine.py").read_text() == MODEL
    away = tmp_path / "away"
    shutil.copytree(saved, away / "model")
    shutil.copy("cohort.csv", away)
    script = (
        "import sys; sys.modules['nestling'] = None; import mlflow.pyfunc, pandas;"
        "mlflow.pyfunc.load_model('model').predict(pandas.read_csv('cohort.csv')).to_csv('out.csv')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=away, check=True)
    assert pd.read_csv(away / "out.csv")["probability_ill"].tolist() == pytest.approx(
        list(expected)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class Shifted(:", r"SyntaxError.*mine\.py, line 1"),
        ("import absent_package", "No module named 'absent_package'"),
        ("class Shifted:\n    def predict_proba(self, X): ...", "BaseEstimator"),
        ("x = 1", "has no attribute 'Shifted'"),
    ],
)
def test_a_faulty_file_is_refused_before_any_work(table, text, message):
    Path("mine.py").write_text(text)
    with pytest.raises(NestlingError, match=message):
        run()
    assert not Path("mlruns").exists()


def test_debug_shows_the_line_that_failed(table, call):
    Path("lab/tools.py").write_text("")
    arguments = ["dataset.path=cohort.csv", "dataset.target=outcome", "model=shifted", "n_jobs=1"]
    plain = call(*arguments, code=1)
    assert "Add --debug" in plain and "Traceback" not in plain
    assert "lab.tools.WEIGHT * X[:, 2]" in call(*arguments, "--debug", code=1)
