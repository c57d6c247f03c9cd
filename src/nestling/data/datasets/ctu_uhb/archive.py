"""Find, unpack and verify the files of a set of WFDB records."""

import hashlib
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO

from nestling.errors import NestlingError

MANIFEST = "SHA256SUMS.txt"
MAX_UNPACKED_BYTES = 10**9
MAX_MEMBERS = 50_000

# RuntimeError is how zipfile reports a password or an unknown compression.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError)


def content_hash(path: Path) -> str:
    """The hash of an archive, or of the names and bytes of a folder's record files."""
    if not path.is_dir():
        return _sha256(path)
    listing = sorted((name, _sha256(file)) for name, file in _find(path).items())
    return hashlib.sha256(repr(listing).encode()).hexdigest()


@contextmanager
def record_files(path: Path) -> Iterator[dict[str, Path]]:
    """The headers, signals and manifest by name. An archive's are deleted on leaving."""
    with TemporaryDirectory() as scratch:
        if not path.is_dir():
            _unpack(path, Path(scratch))
        files = _find(path if path.is_dir() else Path(scratch))
        if not any(name.endswith(".hea") for name in files):
            raise NestlingError(f"{path} holds no WFDB records. Each needs a .hea and a .dat file.")
        yield files


def verify(files: dict[str, Path], manifest_sha256: str | None) -> None:
    """Refuse a file that differs from the manifest. A pinned manifest must also list them all."""
    way_out = "Get a fresh copy of the records"
    manifest = files.get(MANIFEST)
    if manifest_sha256 and not (manifest and _sha256(manifest) == manifest_sha256):
        raise NestlingError(f"The records' {MANIFEST} is missing or not as expected. {way_out}.")
    if not manifest:
        return
    entries = re.findall(
        r"^([0-9a-f]{64}) [ *]?(.+)$", manifest.read_text("utf-8", "replace"), re.M
    )
    listed = {name: digest for digest, name in entries if _is_wanted(name)}
    if manifest_sha256 and (odd := listed.keys() ^ (files.keys() - {MANIFEST})):
        raise NestlingError(f"{min(odd)} is missing, or not listed in {MANIFEST}. {way_out}.")
    for name in sorted(listed.keys() & files.keys()):
        if _sha256(files[name]) != listed[name]:
            raise NestlingError(
                f"{name} does not match {MANIFEST}. {way_out}, or delete that list if you edited "
                "them on purpose."
            )


def _sha256(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise NestlingError(f"Cannot read {file}: {error.strerror}. Check the path.") from error


def _is_wanted(name: str) -> bool:
    # macOS adds a hidden "._1001.hea" beside each file that it packs.
    return name == MANIFEST or (name.endswith((".hea", ".dat")) and not name.startswith("."))


def _repeated(name: str) -> NestlingError:
    return NestlingError(f"The records hold two files named {name}. Keep one copy of each.")


def _find(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in folder.rglob("*"):
        if _is_wanted(file.name) and file.is_file() and files.setdefault(file.name, file) != file:
            raise _repeated(file.name)
    return files


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """Each member's path, size and content. Links and devices have no content."""
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                with zipped.open(entry) as stream:
                    yield entry.filename, entry.file_size, None if entry.is_dir() else stream
    else:
        with tarfile.open(archive) as tar:
            for member in tar:
                yield member.name, member.size, tar.extractfile(member) if member.isfile() else None


def _unpack(archive: Path, folder: Path) -> None:
    total = 0
    try:
        for count, (member, size, stream) in enumerate(_members(archive), 1):
            total += size
            if total > MAX_UNPACKED_BYTES or count > MAX_MEMBERS:
                raise NestlingError(
                    f"{archive} holds over {MAX_UNPACKED_BYTES / 1e9:g} GB or {MAX_MEMBERS:,} "
                    "files. Unpack it yourself and give the folder."
                )
            # Only the last part of a path is used, so nothing lands outside the folder.
            # Windows rules split at both kinds of slash and drop a drive.
            name = PureWindowsPath(member).name
            if stream and _is_wanted(name):
                with (folder / name).open("xb") as target:
                    shutil.copyfileobj(stream, target)
    except FileExistsError as error:
        raise _repeated(name) from error
    except OSError as error:
        raise NestlingError(
            f"Cannot unpack {archive}: {error}. Unpack it yourself and give the folder."
        ) from error
    except _DAMAGE as error:
        raise NestlingError(
            f"{archive} is damaged, locked, or not a zip or tar archive. "
            "Get a fresh copy, or give the folder of records."
        ) from error
