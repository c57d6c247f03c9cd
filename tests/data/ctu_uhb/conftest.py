import numpy as np
import pytest

from nestling.data.datasets.ctu_uhb.windows import WINDOW

HEADER = """{name} 2 4 {length}
{name}.dat 16 100(0)/bpm 12 0 0 0 0 FHR
{name}.dat 16 100/nd 12 0 0 0 0 UC
#pH           {ph}
#BDecf        8.5
#Apgar1       6
#Gest. weeks  {weeks}
#Pos. II.st.  {marker}
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NESTLING_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def seconds():
    return np.arange(WINDOW) / 4


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "records").mkdir()
    return tmp_path / "records"


@pytest.fixture
def write_record(folder):
    def write(name, heart_rate=None, marker=-1, ph=7.2, weeks=39):
        if heart_rate is None:
            heart_rate = np.random.default_rng(0).normal(140, 3, 6000)
        samples = np.column_stack([np.round(heart_rate * 100), np.zeros(len(heart_rate))])
        samples.astype("<i2").tofile(folder / f"{name}.dat")
        header = HEADER.format(name=name, weeks=weeks, length=len(heart_rate), ph=ph, marker=marker)
        (folder / f"{name}.hea").write_text(header)

    return write
