import sys
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nestling.data.datasets.ctu_uhb import extracted as cache_module
from nestling.data.datasets.ctu_uhb import table, windows
from nestling.errors import NestlingError


@pytest.fixture
def extractions(monkeypatch, write_record):
    write_record("a", np.r_[np.zeros(4800), np.random.default_rng(0).normal(140, 3, 2400)])
    spy = Mock(wraps=windows.rows)
    monkeypatch.setattr(windows, "rows", spy)
    return spy


def test_the_cached_table_is_the_fresh_one_wherever_the_records_move(folder, extractions):
    fresh = table(folder)
    assert_frame_equal(table(folder.rename(folder.parent / "moved")), fresh, check_exact=True)
    assert extractions.call_count == 1


def test_new_content_or_features_are_extracted_again(folder, extractions, monkeypatch):
    table(folder)
    header = folder / "a.hea"
    header.write_text(header.read_text().replace("7.2", "7.1"))
    assert set(table(folder)["pH"]) == {7.1}
    monkeypatch.setattr(cache_module, "FEATURE_VERSION", -1)
    table(folder)
    assert extractions.call_count == 3


def test_a_damaged_cache_is_rebuilt(folder, extractions, cache):
    fresh = table(folder)
    (stored,) = cache.rglob("*.parquet")
    stored.write_bytes(stored.read_bytes()[:500])
    assert_frame_equal(table(folder), fresh)
    assert_frame_equal(pd.read_parquet(stored), fresh)


def test_a_failed_write_leaves_nothing(folder, extractions, cache, monkeypatch):
    def fill_the_disk(frame, path, **options):
        path.write_bytes(b"PAR1")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", fill_the_disk)
    with pytest.raises(NestlingError, match=r"No space left.*NESTLING_CACHE"):
        table(folder)
    assert not list((cache / "ctu_uhb").iterdir())


@pytest.mark.parametrize("library", ["wfdb", "pywt"])
def test_a_missing_library_names_the_extra(folder, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(NestlingError, match="'signals' extra"):
        table(folder)
