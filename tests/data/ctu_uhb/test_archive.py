import hashlib
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from nestling.data.datasets.ctu_uhb import table
from nestling.errors import NestlingError

FORMATS = pytest.mark.parametrize("kind", ["zip", "xztar"])


def pack(folder, kind):
    return Path(shutil.make_archive(folder.parent / "packed", kind, folder.parent, folder.name))


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


@pytest.fixture
def pin(folder, write_record):
    write_record("a")
    write_record("b", ph=7.0)
    (folder / "RECORDS").write_text("a\nb\n")
    listing = "".join(f"{sha256(file)} {file.name}\n" for file in folder.iterdir())
    (folder / "SHA256SUMS.txt").write_text(listing)
    return sha256(folder / "SHA256SUMS.txt")


@FORMATS
def test_one_pin_and_one_table_for_any_packing(folder, pin, kind):
    (folder / "._a.hea").write_bytes(b"\0\5")
    assert_frame_equal(table(pack(folder, kind), pin), table(folder, pin), check_exact=True)


def test_a_changed_record_is_refused_with_or_without_a_pin(folder, pin, write_record):
    write_record("a", ph=6.9)
    for expected in (pin, None):
        with pytest.raises(NestlingError, match=r"a\.hea does not match"):
            table(folder, expected)


def test_an_added_record_fails_only_the_pin(folder, pin, write_record):
    write_record("new")
    assert set(table(folder)["record"]) == {"a", "b", "new"}
    with pytest.raises(NestlingError, match=r"new\.dat is missing, or not listed"):
        table(folder, pin)


@pytest.mark.parametrize("name", ["b.hea", "SHA256SUMS.txt"])
def test_a_missing_file_fails_the_pin(folder, pin, name):
    (folder / name).unlink()
    with pytest.raises(NestlingError, match=f"{name} is .*missing"):
        table(folder, pin)


def test_another_manifest_fails_the_pin(folder, pin):
    with pytest.raises(NestlingError, match="not as expected"):
        table(folder, "0" * 64)


@FORMATS
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-3000], lambda data: data[:2000] + bytes(99) + data[2099:]]
)
def test_a_damaged_archive_is_refused(folder, pin, kind, damage):
    archive = pack(folder, kind)
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(NestlingError, match="is damaged"):
        table(archive)


def test_paths_without_records_are_refused(folder):
    with pytest.raises(NestlingError, match="holds no WFDB records"):
        table(folder)
    with pytest.raises(NestlingError, match="Cannot read"):
        table(folder / "page.zip")
    (folder / "page.zip").write_text("<html>Not found</html>")
    with pytest.raises(NestlingError, match="not a zip or tar archive"):
        table(folder / "page.zip")


def test_two_copies_of_a_record_are_refused(folder, pin):
    (folder / "again").mkdir()
    shutil.copy(folder / "a.hea", folder / "again")
    for path in (folder, pack(folder, "zip")):
        with pytest.raises(NestlingError, match=r"two files named a\.hea"):
            table(path)


@FORMATS
@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_MEMBERS"])
def test_an_oversized_archive_is_refused(folder, pin, kind, limit, monkeypatch):
    monkeypatch.setattr(f"nestling.data.datasets.ctu_uhb.archive.{limit}", 3)
    with pytest.raises(NestlingError, match="holds over"):
        table(pack(folder, kind))


def test_unpacking_leaves_nothing_outside_and_follows_no_link(folder, pin, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    paths = {"a.hea": "../a.hea", "a.dat": str(scratch / "a.dat")}
    with (
        zipfile.ZipFile(tmp_path / "odd.zip", "w") as zipped,
        tarfile.open(tmp_path / "odd.tar", "w") as tar,
    ):
        for name, path in paths.items():
            zipped.writestr(path, (folder / name).read_bytes())
            member = tar.gettarinfo(folder / name)
            member.name = path
            with (folder / name).open("rb") as stream:
                tar.addfile(member, stream)
        link = tarfile.TarInfo("b.hea")
        link.type, link.linkname = tarfile.SYMTYPE, str(folder / "b.hea")
        tar.addfile(link)
    for archive in ("odd.zip", "odd.tar"):
        assert set(table(tmp_path / archive)["record"]) == {"a"}
    assert not list(scratch.iterdir())
