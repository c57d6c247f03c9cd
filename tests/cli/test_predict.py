import csv
import io
from pathlib import Path

import pandas as pd
import pytest

from nestling.cli.main import run
from nestling.data.formats.safe_csv import as_csv
from nestling.data.incoming import read_patients
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError


@pytest.fixture(scope="module")
def uri(tmp_path_factory, make_table, evaluate):
    uri = f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db"
    table = make_table(classes=(0, 1), n_features=2)
    evaluate(table, model="logreg", space="none", **{"tracking.enabled": True, "tracking.uri": uri})
    run(["register", "risk", "--uri", uri])
    return uri


@pytest.fixture
def predict(uri, folder, call):
    def predict(text, *options, code=0):
        Path("new.csv").write_text(text)
        printed = call(
            "predict", "risk", "new.csv", "-o", "out.csv", "--uri", uri, *options, code=code
        )
        return printed, None if code else pd.read_csv("out.csv", dtype=str, keep_default_na=False)

    return predict


def test_the_output_ends_with_a_count(predict):
    printed, out = predict("id,x0,x1,ward\n01,1,0,north\n02,1,,north\n03,999,0,east\n04,,,\n")
    assert printed.splitlines()[-1].endswith("2 predicted (1 with a note), 2 withheld.")
    assert list(out) == ["id", "predicted", "probability_0", "probability_1", "note"]
    assert list(out["id"]) == ["01", "02", "03", "04"]
    assert set(out["predicted"][:2]) <= {"0", "1"} and (out.iloc[2:, 1:4] == "").all(axis=None)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Title\n\nx0,x1,ward\n1,0,north\n,,\n2,1,east\n", {"source_row": ["4", "5", "6"]}),
        (
            "Ref,x0,x1,ward\n71,1,0,east\n09,1,0,east\n",
            {"source_row": ["2", "3"], "Ref": ["71", "09"]},
        ),
        ("mrn,x0,x1,ward\n7,1,0,east\n7,2,0,east\n", {"source_row": ["2", "3"], "mrn": ["7", "7"]}),
        ("mrn,x0,x1,ward\n7,1,0,east\n,,,\n8,2,0,east\n", {"mrn": ["7", "8"]}),
        ("MRN;WARD;x1;x0\n;years;mg;kg\n7;east;0,5;1\n", {"MRN": ["7"]}),
    ],
)
def test_every_row_can_be_found_in_the_input(predict, text, names):
    assert predict(text)[1].iloc[:, :-4].to_dict("list") == names


def test_a_refused_file_leaves_the_last_output_unless_extrapolating(predict):
    predict("x0,x1,ward\n1,0,north\n")
    before, text = Path("out.csv").read_bytes(), "x0,x1,ward\n" + "500,,north\n" * 6
    printed, _ = predict(text, code=2)
    assert all(words in printed for words in ("'x0' runs from", "'x1' is empty", "--extrapolate"))
    assert Path("out.csv").read_bytes() == before
    printed, out = predict(text, "--extrapolate")
    assert "6 predicted (6 with a note), 0 withheld" in printed and all(out["predicted"])


def test_a_full_disk_leaves_the_last_output(predict, monkeypatch, folder):
    predict("x0,x1,ward\n1,0,north\n")
    before, write = Path("out.csv").read_bytes(), Path.write_bytes

    def write_half(path, content):
        write(path, content[:10])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert "No space left" in predict("x0,x1,ward\n2,0,east\n", code=2)[0]
    assert Path("out.csv").read_bytes() == before
    assert sorted(path.name for path in folder.iterdir()) == ["new.csv", "out.csv"]


def test_a_first_patient_with_no_numbers_is_not_taken_for_units(predict):
    for first in ("P1,pending,,a", ",unknown,,a"):
        assert (
            "'x0' must hold numbers" in predict(f"id,x0,x1,ward\n{first}\nP2,1,0,east\n", code=2)[0]
        )


def test_absent_columns_are_listed(predict):
    assert "lacks 2 columns that the model needs: x1, ward" in predict("x0,a\n1,2\n", code=2)[0]


@pytest.fixture
def cells(folder):
    def read(text, spec, features, width=0):
        Path("new.csv").write_text(text)
        table = read_patients(Path("new.csv"), spec, features, width)
        return [list(table[name].numbers) for name in features]

    return read


@pytest.mark.parametrize("text", ["50,1,0\n", "50,1\n", "cp,age\n1,50\n"])
def test_a_model_from_a_headerless_file_takes_either_layout(cells, text):
    spec = DatasetSpec(target="outcome", header=False, columns=("age", "cp", "outcome"))
    assert cells(text, spec, ("age", "cp")) == [[50], [1]]


def test_columns_keep_their_places_when_the_outcome_is_absent(cells):
    spec = DatasetSpec(target="c1", header=False)
    for text in ("1,20,30,40\n", "20,30,40\n"):
        assert cells(text, spec, ("c2", "c3"), 4) == [[20], [30]]
    with pytest.raises(NestlingError, match="2 columns and no header, but 4"):
        cells("30,40\n", spec, ("c2", "c3"), 4)


def test_a_declared_decimal_comma_does_not_misread_a_file_with_points(cells):
    assert cells("a,b\n1.234,0.5\n", DatasetSpec(decimal="comma"), ("a",)) == [[1.234]]


def test_a_last_patient_is_not_taken_for_totals(cells):
    text = "cp,ward,age\n1,North,50\n2,North,60\n2,North,65\ntotal,North,70\n"
    assert cells(text, DatasetSpec(), ("age",)) == [[50, 60, 65, 70]]


def test_written_text_is_no_formula():
    cells = ["=1+1", " @SUM(A1)", "-2+3", "+x", "\tx", "-1.5", "007", "a\r=b", None]
    written = as_csv(pd.DataFrame({"=name": cells, "p": -0.5})).decode()
    texts, numbers = zip(*csv.reader(io.StringIO(written, newline="")), strict=True)
    assert texts == ("'=name", *(f"'{cell}" for cell in cells[:5]), "-1.5", "007", "a\r=b", "")
    assert set(numbers[1:]) == {"-0.5"}
