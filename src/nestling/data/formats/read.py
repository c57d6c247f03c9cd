"""The one reader behind training, `predict`, `validate` and `explore`."""

import bz2
import codecs
import gzip
import json
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nestling.data.cells.frames import frame_table
from nestling.data.cells.table import Table
from nestling.data.formats.arff import read_arff
from nestling.data.formats.delimited import read_delimited
from nestling.data.limits import check_bytes, check_shape
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError, unknown

_EXTENSIONS = {
    "text": (".csv", ".tsv"),
    "excel": (".xlsx", ".xlsm", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
    "arff": (".arff",),
    "spss": (".sav", ".zsav"),
    "stata": (".dta",),
    "sas": (".xpt", ".sas7bdat"),
    "wfdb": (),
}


def format_of(path: Path) -> str | None:
    """The format that the file's extension stands for, if it is a known one."""
    suffix = Path(path.stem if path.suffix.lower() in _OPENERS else path).suffix.lower()
    return next((name for name, suffixes in _EXTENSIONS.items() if suffix in suffixes), None)


def read_table(path: Path, spec: DatasetSpec, any_sheet: bool = False) -> Table:
    kind = spec.format or format_of(path) or "text"
    if kind not in _EXTENSIONS:
        raise unknown("dataset.format", kind, _EXTENSIONS)
    if not path.exists():
        raise NestlingError(f"There is no file '{path}'.")
    if path.is_dir() and kind != "wfdb":
        raise NestlingError(f"'{path}' is a folder. Name the table's file inside it.")
    check_bytes(path.stat().st_size)
    try:
        if kind == "parquet":
            from nestling.data.formats.parquet import read_parquet

            return read_parquet(path, spec.decimal)
        if kind in ("spss", "stata", "sas"):
            from nestling.data.formats.statistical import read_statistical

            return read_statistical(path, kind, spec.decimal)
        if kind == "wfdb":
            from nestling.data.datasets.ctu_uhb import table

            # The pin is for the published records, and not for a user's own.
            is_published = spec.path is None and not any_sheet
            records = table(path, spec.manifest_sha256 if is_published else None)
            return frame_table(records, spec.decimal)
        if kind == "excel":
            from nestling.data.formats.excel import read_excel

            return read_excel(path, spec, any_sheet)
        return (read_arff if kind == "arff" else read_delimited)(_utf8(path, spec), spec)
    except NestlingError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        raise NestlingError(
            f"'{path}' cannot be read as {kind}: {' '.join(str(error).split())[:200].rstrip('.')}. "
            "If it is in another format, set dataset.format."
        ) from error


def _utf8(path: Path, spec: DatasetSpec) -> bytes:
    from charset_normalizer import from_bytes

    try:
        legacy = codecs.lookup(spec.encoding or "cp1252").name
    except LookupError as error:
        raise NestlingError(f"Unknown dataset.encoding '{spec.encoding}'.") from error
    raw = _expand(path)
    encodings = [json.detect_encoding(raw).removesuffix("-sig"), legacy]
    # A table is not prose. With no sample to judge, valid Unicode wins whatever it spells.
    text = from_bytes(
        raw, cp_isolation=encodings, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if text is None:
        raise NestlingError(
            f"'{path}' is not text in UTF-8, UTF-16 or {legacy}. "
            "Set dataset.encoding, or dataset.format if it is not text at all."
        )
    data = str(text).encode()
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _expand(path: Path) -> bytes:
    opener = _OPENERS.get(path.suffix.lower(), open)
    size = lines = 0
    # Measured in a first pass, so that a file past the limits never sits in memory.
    with opener(path, "rb") as stream:
        while chunk := stream.read(1 << 22):
            size += len(chunk)
            lines += chunk.count(b"\n")
            check_bytes(size)
            check_shape(lines, 1)
    with opener(path, "rb") as stream:
        return stream.read()


def _open_zip(path: Path, mode: str) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise NestlingError(f"'{path}' holds {len(names)} files. Unpack it, and name one.")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}
