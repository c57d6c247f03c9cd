from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.models import infer_signature

from nestling.tracking.model_folder import save_model

USUAL = {"cloudpickle", "mlflow", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy"}


def requirements(folder):
    return set(Path(folder, "requirements.txt").read_text().split())


@pytest.mark.parametrize(
    ("config", "extra"),
    [
        ("_target_: sklearn.svm.SVC", []),
        ("_target_: imblearn.ensemble.RUSBoostClassifier\nn_estimators: 2", ["imbalanced-learn"]),
        ("_target_: lightgbm.LGBMClassifier\nn_estimators: 2\nverbose: -1", ["lightgbm"]),
    ],
)
def test_requirements_name_what_the_pipeline_needs_and_no_project_file_is_copied(
    folder, make_table, call, config, extra
):
    make_table().to_csv("cohort.csv", index=False)
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/mine.yaml").write_text(config)
    Path("pyproject.toml").write_text('[project]\nname = "study"\nversion = "1"')
    Path("uv.lock").write_text("version = 1")
    table = ["dataset.path=cohort.csv", "dataset.target=outcome"]
    small = ["cv.outer=2", "cv.repeats=1", "cv.inner=2", "cv.inner_repeats=1", "n_jobs=1"]
    call(*table, "model=mine", "resample=over", *small)
    (model,) = Path("mlruns/artifacts").glob("*/*/artifacts/model")
    assert requirements(model) == {f"{name}=={version(name)}" for name in USUAL.union(extra)}
    assert not [*Path("mlruns").rglob("uv.lock"), *Path("mlruns").rglob("pyproject.toml")]


@pytest.mark.filterwarnings("ignore:.*(Add type hints|An input example)")
def test_the_signature_names_the_columns_and_leaves_their_cells_to_the_guard(
    folder, make_table, evaluate
):
    table = make_table().assign(x2=np.arange(90) % 9, x3=np.arange(90) % 4 == 0)
    table["x0"] = table["x0"].round(2)
    result = evaluate(table)
    save_model(result, folder / "model")
    model = mlflow.pyfunc.load_model(folder / "model")
    assert model.metadata.get_input_schema().input_names() == ["x0", "x1", "x2", "x3", "ward"]
    table = table.set_axis(table.index + 100)
    expected = result.predict(table)
    assert model.metadata.get_output_schema().input_names() == list(expected)
    for same in (
        table,
        table.astype({"x0": "float32", "x2": float, "x3": int, "ward": "category"}),
        table.astype(str),
        table.convert_dtypes(),
        table.rename(columns={"x0": " X0 "}),
    ):
        pd.testing.assert_frame_equal(model.predict(same), expected, check_exact=True)
    gaps = table.assign(x2=table["x2"].astype("Int64").mask(table.index == 100))
    assert model.predict(gaps).equals(result.predict(gaps))
    with pytest.raises(MlflowException, match="lacks 2 columns that the model needs: x1"):
        model.predict(table.drop(columns=["x1", "ward"]))

    signature = infer_signature(table[["x2"]].astype(float))
    mlflow.pyfunc.save_model(
        "other", python_model=lambda model_input: 0, signature=signature, pip_requirements=[]
    )
    with pytest.raises(MlflowException, match="Failed to enforce schema"):
        mlflow.pyfunc.load_model("other").predict(table[["x0"]])
