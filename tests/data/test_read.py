import csv
import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nestling.data import limits
from nestling.data.load import load
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def saved(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", content)
    return stream.getvalue()


VARIANTS = {
    "semicolons and decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "thousands commas": lambda f: text(f, float_format="{:,.2f}".format),
    "thousands points": lambda f: text(
        f, sep=";", float_format=lambda v: f"{v:,.2f}".translate({44: 46, 46: 44})
    ),
    "a stray decimal comma": lambda f: re.sub(r"(\d)\.(\d)", r"\1,\2", text(f, sep=";"), count=2),
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "spaces": lambda f: text(f, sep=" ", na_rep="NA"),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "byte-order mark": lambda f: text(f).encode("utf-8-sig"),
    "Windows": lambda f: text(f).replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": lambda f: text(f, sep="\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda f: text(f).encode("utf-16-le"),
    "old Mac": lambda f: text(f).replace("\n", "\r"),
    "title": lambda f: "Outcome\nExported by, the ward\n\n" + text(f),
    "title, semicolons": lambda f: "Study, 2020\n" + text(f, sep=";", decimal=","),
    "group names above": lambda f: "History,,,,Outcome\n" + text(f),
    "empty rows": lambda f: text(f).replace("\n", "\n,,,,\n  \n\n", 3),
    "empty columns": lambda f: "".join(f",{line},,\n" for line in text(f).splitlines()),
    "trailing commas on some rows": lambda f: text(f).replace("died\n", "died,\n"),
    "stray spaces and tabs": lambda f: text(f).replace(",", "\t , "),
    "question marks": lambda f: text(f, na_rep="?"),
    "n/a": lambda f: text(f, na_rep=" N/a"),
    "case": lambda f: text(f).replace("yes", "YES ", 3).replace("died", "Died", 2),
    "spreadsheet errors": lambda f: text(f, na_rep="#DIV/0!"),
    "German spreadsheet errors": lambda f: text(f, na_rep="#WERT!"),
    "units": lambda f: text(f).replace("\n", "\nyears,µmol/L,,yes/no,at 30 days\n", 1),
    "one unit": lambda f: text(f).replace("\n", "\n,10^9/L,,,\n", 1),
    "two header rows": lambda f: (
        "age,Stay,,,outcome\n,creatinine,ward,smoker,\n" + text(f, header=False)
    ),
    "two header rows, the target in the lower": lambda f: (
        "age,Stay,,,End\n" + text(f).removeprefix("age")
    ),
    "R's row names": lambda f: f.to_csv(sep=" ", na_rep="NA", index_label=False),
    "R's row names, as text": lambda f: f.rename("r{}".format).to_csv(index_label=False),
    "row numbers": lambda f: f.to_csv(),
    "totals": lambda f: text(f) + "Total,96000,,,28\n",
    "statistics": lambda f: text(f) + "Mean,1200,,,0.35\nSD,300,,,0.5\nSource: ward 3,,,,\n",
}


def test_a_clean_file_is_read_exactly(read, cohort, flaws):
    dataset = read(cohort)
    assert dataset.name == "cohort"
    assert dataset.features == ("age", "creatinine", "ward", "smoker")
    np.testing.assert_array_equal(dataset.X[:, :2], cohort[["age", "creatinine"]])
    wards = np.array(dataset.levels["ward"])[dataset.X[:, 2].astype(int)]
    assert list(wards) == list(cohort.ward)
    assert [dataset.classes[label] for label in dataset.y] == list(cohort.outcome)
    assert flaws(dataset) == []


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_equals_the_clean_file(read, cohort, variant):
    assert read(VARIANTS[variant](cohort), "export.dat").digest == read(cohort).digest


@pytest.mark.parametrize(
    ("file", "write"),
    [
        ("a.xlsx", lambda f: saved(lambda s: f.to_excel(s, index=False, startrow=2, startcol=1))),
        ("a.PARQUET", lambda f: saved(f.to_parquet)),
        ("a.dta", lambda f: saved(lambda s: f.to_stata(s, write_index=False, version=118))),
        ("a.csv.gz", lambda f: gzip.compress(text(f).encode())),
        ("a.zip", lambda f: zipped(text(f))),
    ],
)
def test_other_formats_equal_the_clean_file(read, cohort, file, write):
    assert read(write(cohort), file).digest == read(cohort).digest


def test_value_labels_of_spss_and_stata(read, cohort, tmp_path):
    coded = cohort.assign(outcome=(cohort.outcome == "died").astype("int32") + 1)
    labels = {"outcome": {1: "alive", 2: "died"}}
    pyreadstat.write_sav(coded, tmp_path / "a.sav", variable_value_labels=labels)
    coded.to_stata(tmp_path / "a.dta", write_index=False, version=118, value_labels=labels)
    for name in ("a.sav", "a.dta"):
        spec = DatasetSpec(path=str(tmp_path / name), target="outcome")
        assert load(spec).digest == read(cohort).digest


def test_arff_with_stray_tabs_and_commas(read):
    head = "% note\n@relation r\n@attribute 'a b' numeric\n@ATTRIBUTE g {1,2}\n"
    head += "@attribute outcome {ok,'ill, badly'}\n@data\n"
    dataset = read(head + "1.5,1,ok,\n% x\n\t?,,2,'ill, badly' % it's, so\n3,2,ok% x\t\n", "a.arff")
    np.testing.assert_array_equal(dataset.X, [[1.5, 0], [np.nan, 1], [3, 1]])
    assert (dataset.levels, dataset.classes) == ({"g": ("1", "2")}, ("ok", "ill, badly"))


def test_sheets(read, cohort):
    def workbook(**sheets):
        stream = io.BytesIO()
        with pd.ExcelWriter(stream, engine="openpyxl") as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False)
        return stream.getvalue()

    codebook = pd.DataFrame({"column": cohort.columns, "meaning": "text"})
    assert len(read(workbook(Notes=codebook, Data=cohort), "a.xlsx").y) == 80
    both = workbook(Before=cohort[:50], After=cohort)
    assert [len(read(both, "a.xlsx", sheet=each).y) for each in ("before", 2)] == [50, 80]
    with pytest.raises(NestlingError, match=r"Before, After.*dataset\.sheet="):
        read(both, "a.xlsx")
    with pytest.raises(NestlingError, match="Did you mean 'After'"):
        read(both, "a.xlsx", sheet="Aftr")


def test_merged_cells_fill_their_rows_and_name_their_columns(read):
    book = openpyxl.Workbook()
    rows = [["patient", "Before", None, "After", None, "outcome"], [None, "Hb", "Na", "Hb", "K"]]
    rows += [
        [n // 2, 9 + n % 7, 130 + n % 9, 8 + n % 5, 3.5 + n % 3, n // 2 % 2] for n in range(40)
    ]
    for row in [[], *rows]:
        book.active.append([None, *row])
    for cells in ["B2:B3", "C2:D2", "E2:F2", *(f"B{n}:B{n + 1}" for n in range(4, 44, 2))]:
        book.active.merge_cells(cells)
    dataset = read(saved(book.save), "a.xlsx", group="patient")
    assert dataset.features == ("Before Hb", "Na", "After Hb", "K")
    np.testing.assert_array_equal(dataset.X, [row[1:5] for row in rows[2:]])
    np.testing.assert_array_equal(dataset.groups, np.arange(40) // 2)


def test_a_first_patient_with_no_numbers_is_no_header(read, cohort):
    cohort = cohort.astype(object)
    cohort.loc[0, ["age", "creatinine"]] = "unknown"
    with pytest.raises(NestlingError, match="'unknown' in row 2"):
        read(cohort)


def test_a_decimal_comma_is_not_taken_for_row_names(read):
    rows = "".join(f"{n},{n % 3},5,{n % 2}\n" for n in range(30))
    with pytest.raises(NestlingError, match="3 columns, but not in rows"):
        read("id,creatinine,outcome\n" + rows)


@pytest.mark.parametrize("place", [0, 70])
def test_a_transposed_table_is_called_so(read, place):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 70))).add_prefix("gene")
    genes.insert(place, "outcome", np.resize(["tumour", "normal"], 30))
    with pytest.raises(NestlingError, match="seems to be transposed"):
        read(genes.rename("S{}".format).T.to_csv(index_label="gene"))


def test_a_file_with_no_header(read, cohort):
    bare = text(cohort, header=False)
    assert read(bare, header=False, target="c5").features == ("c1", "c2", "c3", "c4")
    for content in (bare, text(cohort)):
        assert read(content, columns=tuple(cohort.columns)).digest == read(cohort).digest
    with pytest.raises(NestlingError, match=r"dataset\.header=false"):
        read("1,2,0\n3,4,1\n", target="c3")


@pytest.mark.parametrize(("word", "encoding"), [("Гени", "cp1251"), ("镜躇", None), ("Łódź", None)])
def test_other_scripts(read, word, encoding):
    content = f"{word},outcome\n1,0\n2,1\n3,0\n".encode(encoding or "utf-8")
    assert read(content, encoding=encoding).features == (word,)


@pytest.mark.parametrize("word", ["Größe", "µmol/L", "m²", "½", "€", "ÄÖÜ", "charset=cp1252 é"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_short_file_is_decoded_whatever_it_spells(read, word, encoding):
    content = f"a,outcome\n1,{word}\n2,b\n3,b\n".encode(encoding)
    assert set(read(content).classes) == {word, "b"}


def test_valid_utf8_wins_over_the_encoding_setting(read):
    assert read("Гени,outcome\n1,0\n2,1\n3,0\n", encoding="cp1251").features == ("Гени",)


def test_quotes_hold_line_breaks_and_may_be_followed_by_a_space(read):
    dataset = read('a,outcome\n1,"ill,\nbadly"\n2,"ok" \n\n3,"ok"\n')
    assert (list(dataset.X[:, 0]), list(dataset.y)) == ([1, 2, 3], [1, 0, 0])


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(read):
    with pytest.raises(NestlingError, match=r"Row 3 .* stray quote"):
        read('a,outcome,b\n1,0,x\n2,1,"5 ft\n3,0,y\n4,1,"6 ft\n5,0,x\n')


def test_a_line_may_be_longer_than_the_longest_field(read):
    names = [f"{'gene' * 300}{index}" for index in range(120)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 120)), columns=names)
    assert read(frame.assign(outcome=[0, 1] * 3)).features == tuple(names)


def test_an_open_decimal_mark_is_never_guessed(read):
    content = "a;outcome\n1,234;0\n2,500;1\n3,125;0\n"
    with pytest.raises(NestlingError, match=r"'1,234'.*dataset\.decimal=comma"):
        read(content)
    assert read(content, decimal="comma").X[0, 0] == 1.234
    assert read(content, decimal="point").X[0, 0] == 1234
    european = "a;b;outcome\n1.234;0,5;0\n2.500;1,5;1\n900;2,5;0\n"
    with pytest.raises(NestlingError, match="decimal mark"):
        read(european)
    assert read(european, decimal="comma").X[0, 0] == 1234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,outcome\n1,2,0\n1,2\n3,4,1\n1,2,3,4\n5,6,1\n", "3 columns, but not in rows 3, 5"),
        ('a,outcome,b\n1,0,x\n2,1,"5 ft\n3,0,y\n4,1,x\n', "Row 3 .* stray quote"),
        ("a,a,b,outcome\n1,2,3,0\n3,4,5,1\n5,6,7,0\n", r"share a name: a\..*dataset\.drop=\[a\]"),
        ("a,outcome,outcome\n1,0,0\n3,1,1\n", "2 columns are named 'outcome'"),
        ("a,outcom\n1,0\n2,1\n", "Did you mean 'outcom'"),
        ("a,outcome\n", "no rows"),
        ("", "no rows"),
    ],
)
def test_a_broken_file_is_refused_with_the_place(read, content, message):
    with pytest.raises(NestlingError, match=message):
        read(content)


@pytest.mark.parametrize(
    "file", ["a.xlsx", "a.parquet", "a.dta", "a.sav", "a.xpt", "a.sas7bdat", "a.arff", "a.csv.gz"]
)
def test_a_damaged_file_is_one_message(read, file):
    with pytest.raises(NestlingError, match=r"cannot be read as|ARFF"):
        read(b"not what its name says", file)


@pytest.mark.parametrize(
    ("limit", "unit"),
    [("MAX_ROWS", "rows"), ("MAX_COLUMNS", "columns"), ("MAX_CELLS", "cells"), ("MAX_BYTES", "MB")],
)
def test_limits(read, build, cohort, monkeypatch, limit, unit):
    monkeypatch.setattr(limits, limit, 4)
    for content, file in ((cohort, "a.csv"), (saved(cohort.to_parquet), "a.parquet")):
        with pytest.raises(NestlingError, match=unit):
            read(content, file)


def test_a_small_file_that_expands_past_the_limits(read, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "outcome", 1
    with pytest.raises(NestlingError, match="cells or more"):
        read(saved(book.save), "a.xlsx")
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    for content, file in ((gzip.compress(b"1," * 10**5), "a.gz"), (zipped("1," * 10**5), "a.zip")):
        with pytest.raises(NestlingError, match="once expanded"):
            read(content, file)


quick = settings(
    derandomize=True,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@quick
@given(
    values=st.lists(st.floats(-1e30, 1e30), min_size=3, max_size=12, unique=True),
    style=st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("|", ".")]),
)
def test_numbers_survive_any_style(read, values, style):
    frame = pd.DataFrame({"x": values, "z": 0.5, "outcome": np.arange(len(values)) == 0})
    dataset = read(text(frame, sep=style[0], decimal=style[1]))
    assert list(dataset.X[:, 0]) == values


cells = st.sampled_from(
    ["", "1", "0", "2.5", "1,5", "?", "a", "yes", '"', "inf", "<1", "P_1", "2020-01-02", "-", "\0"]
)


@quick
@given(
    rows=st.lists(st.tuples(cells, cells, st.sampled_from(["0", "1", "1", "x", ""])), max_size=12),
    delimiter=st.sampled_from(",;\t "),
)
def test_any_text_gives_a_sound_dataset_or_a_message(read, rows, delimiter):
    try:
        dataset = read("\n".join(map(delimiter.join, [("id", "b", "outcome"), *rows])))
    except NestlingError as error:
        assert "cannot be read as" not in str(error)
    else:
        assert dataset.X.shape == (len(dataset.y), len(dataset.features))
        assert not np.isinf(dataset.X).any()
        assert set(dataset.y) == set(range(len(dataset.classes)))
