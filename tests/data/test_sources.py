import hashlib
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from nestling.data.blocks import blocks
from nestling.data.datasets import sources
from nestling.data.load import load
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError


@pytest.fixture
def publisher(tmp_path, monkeypatch, cohort):
    """A loopback server, and the settings of the table that it publishes."""
    monkeypatch.delenv("NESTLING_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sources, "cache_folder", lambda: tmp_path / "cache")
    cohort.to_csv(tmp_path / "t 1.csv", index=False)
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.write(tmp_path / "t 1.csv", "inner/t.csv")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def stop():
        server.shutdown()
        server.server_close()

    url = f"http://127.0.0.1:{server.server_port}/t%201.csv"
    sha256 = hashlib.sha256((tmp_path / "t 1.csv").read_bytes()).hexdigest()
    yield DatasetSpec("t", target="outcome", url=url, sha256=sha256, terms="Be kind"), stop
    stop()


def test_a_download_shows_its_terms_and_is_cached(publisher, capsys):
    spec, stop = publisher
    first = load(spec)
    assert "Terms: Be kind" in capsys.readouterr().err
    stop()
    assert (load(spec).name, load(spec).digest) == ("t", first.digest)


def test_a_member_of_an_archive_and_a_damaged_cache(publisher):
    spec, _ = publisher
    packed = replace(spec, url=spec.url.replace("t%201.csv", "t.zip"), member="inner/t.csv")
    sources.locate(packed).write_text("damaged")
    assert load(packed).digest == load(spec).digest


def test_a_wrong_checksum_keeps_nothing(publisher, tmp_path):
    with pytest.raises(NestlingError, match="expected sha256"):
        load(replace(publisher[0], sha256="0" * 64))
    assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_offline_the_message_says_which_file_to_put_where(publisher, tmp_path, monkeypatch):
    spec, stop = publisher
    stop()
    with pytest.raises(NestlingError, match=r"Fetch http.* put 't 1\.csv' in .*NESTLING_DATA"):
        load(spec)
    monkeypatch.setenv("NESTLING_DATA", str(tmp_path))
    assert len(load(spec).y) == 80


def test_an_address_with_no_file_name(publisher, tmp_path):
    spec, stop = publisher
    (tmp_path / "1.0.0").mkdir()
    address = spec.url.replace("t%201.csv", "1.0.0/")
    packed = replace(spec, url=address, sha256=None, saved_as="records.zip")
    with pytest.raises(NestlingError, match=r"put 'records\.zip' in"):
        load(packed)  # The server answers with a page.
    (tmp_path / "t.zip").rename(tmp_path / "1.0.0" / "index.html")
    assert len(load(packed).y) == 80
    stop()
    assert sources.locate(packed).name == "records.zip"


def test_breast_cancer_needs_no_file(named, flaws):
    dataset = load(named("breast_cancer"))
    assert (dataset.X.shape, dataset.y.sum()) == ((569, 30), 212)
    assert (dataset.classes, flaws(dataset)) == (("benign", "malignant"), [])


@pytest.fixture
def local(shared_data, named):
    def local(name, **changes):
        spec = named(name, **changes)
        assert (shared_data / spec.file).exists(), "a test must not download"
        return load(spec)

    return local


@pytest.mark.parametrize(
    ("name", "counts", "width", "patients"),
    [
        ("parkinsons", [48, 147], 22, 32),
        ("cleveland", [164, 139], 13, None),
        ("cleveland5", [164, 55, 36, 35, 13], 13, None),
        ("hungarian", [188, 106], 12, None),
        ("switzerland", [8, 115], 12, None),
        ("va", [51, 149], 12, None),
        ("ctg", [1950, 176], 21, 352),
        ("kidney", [150, 250], 24, None),
        ("liver", [167, 416], 10, None),
        ("hcc", [102, 63], 49, None),
    ],
)
def test_named_datasets_match_their_published_counts(local, name, counts, width, patients):
    dataset = local(name)
    assert (dataset.name, list(np.bincount(dataset.y))) == (name, counts)
    assert len(dataset.features) == width
    assert patients == (None if dataset.groups is None else dataset.groups.max() + 1)
    assert {check.name for check in dataset.checks} <= {"few-events", "wild-cell", "mixed-units"}


def test_named_datasets_take_changes(local):
    assert local("cleveland5", positive=2).y.sum() == 36
    assert np.isnan(local("kidney", keep=("sod", "pot")).X).sum() == 1012
    assert [line.split(" in ")[0] for line in local("kidney").named_cells] == [
        "'sod' has 4.5",
        "'pot' has 39, 47",
    ]
    for name in ("parkinsons", "ctg"):
        by_row = local(name, group="none")
        assert by_row.splits_patients and by_row.features == local(name).features


def test_the_giant_block_of_mammography_is_exempt(shared_data):
    dataset = load(
        DatasetSpec(path=str(shared_data / "mammography.csv"), header=False, target="c7")
    )
    assert (dataset.classes, dataset.y.sum()) == (("-1", "1"), 260)
    assert np.bincount(blocks(dataset, 5)).max() < 10
