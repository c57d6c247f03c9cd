import subprocess
import sys
from pathlib import Path

import pytest

from nestling.errors import NestlingError
from nestling.workflows.early_check import check_typed_columns

FILE = {"dataset.path": "cohort.csv", "dataset.target": "outcome"}


@pytest.fixture(autouse=True)
def table(folder, make_table):
    make_table().to_csv("cohort.csv", index=False)


def test_a_misspelt_column_is_named_before_scikit_learn_loads():
    line = "-X importtime -m nestling dataset.path=cohort.csv dataset.target=outcom"
    done = subprocess.run([sys.executable, *line.split()], capture_output=True, text=True)
    assert done.returncode == 2
    assert "Unknown column 'outcom'. Did you mean 'outcome'?" in done.stderr
    assert "sklearn" not in done.stderr


@pytest.mark.parametrize(
    "more",
    [
        {"dataset.target": "OUTCOME"},
        {"dataset.target": "outcome,ward"},
        {"dataset.target": "'outcome'"},
        {"dataset.group": "none"},
        {"dataset.target": "outcomes", "dataset.sheet": "2"},
        {"dataset.target": "outcomes", "experiment": "mine"},
        {"dataset.target": "outcomes", "dataset": "mine"},
        {"dataset.target": "outcomes", "dataset.path": "absent.csv"},
    ],
)
def test_what_may_be_right_is_left_to_the_full_check(more):
    assert check_typed_columns(FILE | more) is None


def test_a_config_folder_may_change_how_the_file_is_read():
    with pytest.raises(NestlingError, match="'wards'"):
        check_typed_columns(FILE | {"dataset.site": "wards"})
    Path("conf").mkdir()
    assert check_typed_columns(FILE | {"dataset.site": "wards"}) is None
