import tarfile

import numpy as np
import pandas as pd
import pytest

from nestling.data.datasets.ctu_uhb import table
from nestling.data.datasets.ctu_uhb.records import read_record
from nestling.errors import NestlingError


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a 2 4", "a 2 2", "sampled at 2 Hz"),
        ("a 2 4 6000", "nonsense", "cannot be read"),
        ("4 6000", "4 9000", "cannot be read"),
        ("4 6000", "4 99999999999", "cannot be read"),
        ("a.dat", "b.dat", "cannot be read"),
        ("FHR", "ECG", "cannot be read.*FHR"),
        ("#pH", "#", "no number for 'pH'"),
        ("7.2", "low", "no number for 'pH'"),
        ("st.  -1", "st.  NaN", "needs a sample number"),
        ("st.  -1", "st.  4799", "under 20 minutes"),
    ],
)
def test_a_bad_record_is_named(folder, write_record, old, new, message):
    write_record("a")
    header = folder / "a.hea"
    header.write_text(header.read_text().replace(old, new))
    with pytest.raises(NestlingError, match=f"Record a .*{message}"):
        table(folder)


def test_a_header_cannot_name_a_file_outside_its_folder(folder, write_record):
    write_record("a")
    (folder / "a.dat").rename(folder.parent / "a.dat")
    header = folder / "a.hea"
    header.write_text(header.read_text().replace("a.dat", "../a.dat"))
    with pytest.raises(NestlingError, match="Record a cannot be read"):
        table(folder)


def test_real_records_match_their_bytes_and_headers(shared_data, folder):
    # With a marker; with a marker long after the last beat; padded, with no marker.
    names = ["1001", "1436", "2003"]
    with tarfile.open(shared_data / "ctu-uhb-ctgdb.tar.xz") as archive:
        for member in archive:
            name = member.name.rpartition("/")[2]
            if name[:4] in names:
                (folder / name).write_bytes(archive.extractfile(member).read())
    headers = pd.read_csv(
        shared_data / "ctu_uhb_headers.csv", dtype={"record": str}, index_col="record"
    )
    for name in names:
        record = read_record(folder / f"{name}.hea")
        raw = np.fromfile(folder / f"{name}.dat", "<i2")[::2] / 100
        np.testing.assert_allclose(record.first_stage, raw[: 60 * 240])
        assert [record.ph, record.gestational_age] == headers.loc[
            name, ["pH", "Gest. weeks"]
        ].tolist()
    frame = table(folder)
    assert frame["record"].value_counts().to_dict() == dict.fromkeys(names, 9)
    assert frame.notna().all(axis=None)
