"""Where a dataset comes from: a path, scikit-learn, NESTLING_DATA, or its publisher."""

import hashlib
import os
import sys
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pyarrow as pa

from nestling.data.cells.frames import frame_table
from nestling.data.cells.table import Table, make_table
from nestling.data.formats.read import read_table
from nestling.data.limits import check_bytes
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError, unknown
from nestling.folders import cache_folder


def source_table(spec: DatasetSpec, any_sheet: bool = False) -> Table:
    if spec.path:
        return read_table(Path(spec.path).expanduser(), spec, any_sheet)
    if spec.builtin:
        return _builtin(spec)
    if spec.parts:
        return _stacked(spec)
    if spec.file or spec.url:
        return read_table(locate(spec), spec)
    raise NestlingError("Name the table to read, as in dataset.path=cohort.csv.")


def source_name(spec: DatasetSpec) -> str:
    """A named dataset keeps its name, unless `dataset.path` points it at other data."""
    if not spec.path:
        return spec.name
    path = Path(spec.path)
    published = spec.builtin or spec.file or (spec.parts and "several files") or None
    return path.stem if spec.name == "file" or published not in (None, path.name) else spec.name


def locate(spec: DatasetSpec) -> Path:
    last_part = unquote(urlsplit(spec.url or "").path).rpartition("/")[2]
    published = Path(spec.member or spec.saved_as or last_part or spec.file or spec.name).name
    name = spec.file or published
    if folder := os.environ.get("NESTLING_DATA"):
        for candidate in filter(None, (name, published)):
            if (path := Path(folder).expanduser() / candidate).exists():
                return path
    where = f"'{folder}' (NESTLING_DATA)" if folder else "a folder, and set NESTLING_DATA to it"
    if not spec.url:
        raise NestlingError(
            f"The dataset '{spec.name}' has no automatic download. Put '{name}' in {where}. "
            f"Source: {spec.credit or 'not stated'}"
        )
    cached = cache_folder() / hashlib.sha256(spec.url.encode()).hexdigest()[:12] / published
    if not (cached.exists() and _matches(cached, spec)):
        try:
            _download(spec.url, spec, cached)
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise NestlingError(
                f"Could not download '{spec.name}' ({type(error).__name__}). Fetch {spec.url} "
                f"another way, then put '{published}' in {where}."
            ) from error
    return cached


def _download(url: str, spec: DatasetSpec, destination: Path) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    print(f"Downloading {spec.name} from {url}", file=sys.stderr)
    for title, text in (("Cite", spec.credit), ("Terms", spec.terms)):
        if text:
            print(f"  {title}: {text}", file=sys.stderr)
    destination.parent.mkdir(parents=True, exist_ok=True)
    # The file takes its name only once it is whole and checked.
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        path = Path(pooch.retrieve(url, known_hash=None, fname="download", path=scratch))
        if destination.suffix == ".zip":
            zipfile.ZipFile(path).close()  # An error page must not be kept as the data.
        if spec.member:
            with zipfile.ZipFile(path) as archive:
                check_bytes(archive.getinfo(spec.member).file_size)
                path = Path(archive.extract(spec.member, scratch))
        if not _matches(path, spec):
            raise NestlingError(
                f"The file at {url} does not have the expected sha256, so it was not kept. "
                "If you trust it, download it yourself and set dataset.path."
            )
        path.replace(destination)


def _matches(path: Path, spec: DatasetSpec) -> bool:
    with path.open("rb") as stream:
        return spec.sha256 in (None, hashlib.file_digest(stream, "sha256").hexdigest())


def _stacked(spec: DatasetSpec) -> Table:
    """The sites' files, which share a layout, one below the other and with a column of sites."""
    tables, sites = [], []
    for site, file, checksum in (part.split(":") for part in spec.parts):
        own = replace(spec, file=file, url=spec.url and spec.url + file, sha256=checksum)
        tables.append(read_table(locate(own), own))
        sites += [site] * len(tables[-1])
    names = [column.name for column in tables[0].columns]
    cells = [pa.concat_arrays([table[name].text for table in tables]) for name in names]
    lines = np.arange(1, len(sites) + 1)
    return make_table([*names, "site"], [*cells, pa.array(sites)], lines, spec.decimal)


def _builtin(spec: DatasetSpec) -> Table:
    from sklearn.datasets import load_breast_cancer

    if spec.builtin != "breast_cancer":
        raise unknown("dataset.builtin", spec.builtin, ["breast_cancer"])
    bunch = load_breast_cancer(as_frame=True)
    return frame_table(bunch.data.assign(diagnosis=bunch.target_names[bunch.target]), None)
