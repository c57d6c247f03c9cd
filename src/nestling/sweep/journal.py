"""A job's finished work, on local disk until the store has all of it. A resume starts from here."""

import gzip
import json
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from nestling.results import Trial


class Journal:
    def __init__(self, folder: Path, key: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = folder / f"{key}.jsonl"
        self._claim = FileLock(folder / f"{key}.lock", thread_local=False)
        self._writing = threading.Lock()

    def claim(self) -> bool:
        """False while another command runs this job. The system frees a killed command's claim."""
        try:
            self._claim.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def read(self) -> tuple[dict[str, list[Trial]], dict[int, float]]:
        """The trials of each study, and the score of each permutation."""
        with self._file.open("a+b") as file:
            file.seek(0)
            trials, null, n_sound_bytes = parse(file)
            file.truncate(n_sound_bytes)
        return trials, null

    def compressed(self) -> bytes:
        with self._writing:
            return gzip.compress(self._file.read_bytes(), compresslevel=1, mtime=0)

    def add(self, name: str | int, records: list) -> None:
        lines = "".join(json.dumps([name, record], default=_fields) + "\n" for record in records)
        with self._writing:
            if self._claim.is_locked:
                with self._file.open("a", encoding="ascii") as file:
                    file.write(lines)

    def close(self, keep: bool) -> None:
        with self._writing:
            if not keep:
                self._file.unlink(missing_ok=True)
            self._claim.release()


def parse(lines: Iterable[bytes]) -> tuple[dict[str, list[Trial]], dict[int, float], int]:
    """The trials, the permutations' scores, and the number of bytes that held them."""
    trials: dict[str, list[Trial]] = defaultdict(list)
    null, n_sound_bytes = {}, 0
    # A kill, a full disk or a power cut can spoil the tail. What came before still holds.
    with suppress(ValueError, TypeError, LookupError, EOFError, zlib.error, gzip.BadGzipFile):
        for line in takewhile(lambda line: line.endswith(b"\n"), lines):
            name, record = json.loads(line)
            if isinstance(name, int):
                null[name] = float(record)
            elif record["number"] == len(trials[name]):
                trials[name].append(Trial(**record))
            n_sound_bytes += len(line)
    return trials, null, n_sound_bytes


def _fields(trial: Trial) -> dict:
    return vars(trial) | {"traceback": None}
