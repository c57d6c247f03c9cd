"""The table of a set of records, extracted once and then read from the cache."""

import hashlib
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from nestling.data.datasets.ctu_uhb.archive import content_hash, record_files, verify
from nestling.errors import NestlingError, missing_extra
from nestling.folders import cache_folder

# Raise this with any change to the cleaning, the windows or a feature.
FEATURE_VERSION = 1


def table(path: Path, manifest_sha256: str | None = None) -> pd.DataFrame:
    """One row for each 20-minute window of the WFDB records in a folder, zip or tar archive.

    Files are checked against an enclosed SHA256SUMS.txt. With `manifest_sha256`, that list must
    have this hash and name exactly these records, however they were packed.
    """
    if not (find_spec("wfdb") and find_spec("pywt")):
        raise missing_extra("Reading WFDB records", "signals")
    # The pin is in the key so that an unverified table never answers for a verified one.
    key = hashlib.sha256(f"{FEATURE_VERSION} {manifest_sha256} {content_hash(path)}".encode())
    cached = cache_folder() / "ctu_uhb" / f"{key.hexdigest()}.parquet"
    with suppress(OSError, ValueError):  # Absent or damaged: extract again.
        return pd.read_parquet(cached, page_checksum_verification=True)

    from nestling.data.datasets.ctu_uhb.records import read_record
    from nestling.data.datasets.ctu_uhb.windows import rows

    with record_files(path) as files:
        verify(files, manifest_sha256)
        headers = [file for _, file in sorted(files.items()) if file.suffix == ".hea"]
        frame = pd.DataFrame([row for header in headers for row in rows(read_record(header))])
    _store(frame, cached)
    return frame


def _store(frame: pd.DataFrame, cached: Path) -> None:
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cached.parent) as scratch:
            partial = Path(scratch, cached.name)
            frame.to_parquet(partial, write_page_checksum=True)
            partial.replace(cached)
    except OSError as error:
        raise NestlingError(
            f"Cannot write to {cached.parent}: {error.strerror}. "
            "Set NESTLING_CACHE to a writable folder."
        ) from error
