import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nestling.data.cells.frames import frame_table
from nestling.data.load import load
from nestling.data.roles.dates import read_dates
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError


def read(values, order=None):
    return read_dates(frame_table(pd.DataFrame({"when": values}), None)["when"], order)


def days(seed, n=120):
    offsets = np.random.default_rng(seed).integers(0, 9000, n)
    # The last two settle the order of day, month and year.
    known = pd.to_datetime(["1999-12-31", "2012-01-29"])
    return (pd.Timestamp("1995-01-01") + pd.to_timedelta(offsets, "D")).append(known)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%d 08:30:00", "%Y-%m-%dT08:30:00Z", "%Y%m%d"),
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%-d.%-m.%Y", "%d. %m. %Y", "%-m/%-d/%Y 9:05 PM"),
        *("%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%d%b%Y", "%d%b%Y:08:30:00", "%B %d, %Y", "%d %b %Y"),
        *("%a %d/%m/%Y", "08:30 %d/%m/%Y", "%A, %B %d, %Y", "%Y-%m-%d 00:00:00+09:00"),
    ],
)
@given(st.integers(0, 3))
def test_every_way_to_write_a_date_gives_its_order(form, seed):
    dates = days(seed)
    assert read(dates.strftime(form)).codes.tolist() == pd.factorize(dates, True)[0].tolist()


@pytest.mark.parametrize("form", ["%Y", "%Y-%m", "%m/%Y", "%b %Y"])
def test_years_and_months_keep_their_order(form):
    dates = days(0).sort_values()
    found = read(dates.strftime(form))
    assert (np.diff(found.codes) >= 0).all() and len(found.labels) == dates.strftime(form).nunique()


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "dta", "csv"])
def test_a_files_own_dates_are_read(tmp_path, make_table, ending):
    table, file = make_table(122).assign(seen=days(0)), tmp_path / f"cohort.{ending}"
    writers = {"xlsx": table.to_excel, "parquet": table.to_parquet, "csv": table.to_csv}
    writers[ending](file, index=False) if ending in writers else table.to_stata(
        file, write_index=False
    )
    dataset = load(DatasetSpec(path=str(file), target="outcome", date="seen"))
    labels = np.array(dataset.carried_labels["date"])[dataset.carried["date"]]
    assert labels.tolist() == days(0).strftime("%Y-%m-%d").tolist()
    assert "seen" not in dataset.features


def test_an_ambiguous_day_and_month_is_refused_until_it_is_said():
    dates = ["01/02/2020", "02/01/2020", "03/04/2020"]
    with pytest.raises(NestlingError, match=r"date_order=dmy or dataset\.date_order=mdy"):
        read(dates)
    assert read(dates, "dmy").codes.tolist() == [1, 0, 2]
    assert read(dates, "mdy").codes.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (
            ["13/01/2020", "14/01/2020", "01/15/2020"],
            "day, month, year that the others have in row 3",
        ),
        (["2020-02-30", "2020-01-01"], "no full date in row 1"),
        (["Jan-20", "Feb-21"], "no full date"),
        (["2020-01-05", "soon"], "no full date in row 2"),
        (["2020-01-05", "2019"], "a bare number among dates in row 2"),
        (["15/03/21", "20/04/19"], "can be read as"),
        ([31012020, 1022019], "end in the year"),
        ([98, 99, 0, 1], "two-digit years"),
        ([2019, 20200131], "mixes years"),
        ([82919, 120119, 10520], "six digits"),
        ([2019.8, 2019.1, 2019.11], "a year and a month"),
        (["seen 01/02/2020", "seen 13/02/2020"], "no full date"),
    ],
)
def test_what_could_mislead_is_refused(values, message):
    with pytest.raises(NestlingError, match=message):
        read(values)


def test_a_day_is_one_date_whatever_its_times():
    found = read(["2020-03-04 08:00", "2020-03-04 23:59:01.5", "2020-03-05T00:10+09:00"])
    assert (found.codes.tolist(), found.labels) == ([0, 0, 1], ("2020-03-04", "2020-03-05"))
