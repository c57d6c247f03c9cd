"""Read one WFDB record: its first stage of labour, and the two header fields that may be used."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import wfdb

from nestling.data.datasets.ctu_uhb.trace import RATE
from nestling.errors import NestlingError


@dataclass(frozen=True, eq=False)
class Record:
    name: str
    ph: float
    gestational_age: float
    first_stage: np.ndarray
    """Heart rate in beats per minute, uncleaned."""


def read_record(header: Path) -> Record:
    name = header.stem
    try:
        record = wfdb.read_record(header.absolute(), layout="uniform", channel_names=["FHR"])
    except Exception as error:  # wfdb reports a malformed header with many types of error.
        raise _bad(name, f"cannot be read ({str(error).rstrip('.')})") from error
    if record.metadata.fs != RATE:
        raise _bad(name, f"is sampled at {record.metadata.fs:g} Hz, not {RATE} Hz")
    ph, weeks, second_stage = (
        _field(name, record.metadata.comments, label)
        for label in ("pH", "Gest. weeks", "Pos. II.st.")
    )
    if not np.isfinite(second_stage):
        raise _bad(name, "needs a sample number, or -1 for none, in 'Pos. II.st.'")
    # Records are padded with zeros up to the birth, for as much as half an hour before a
    # caesarean. Windows counted from there would be empty, and would give the caesarean away.
    heart_rate = np.trim_zeros(np.nan_to_num(record.signals.values[:, 0]), "b")
    return Record(name, ph, weeks, heart_rate[: int(second_stage) if second_stage >= 0 else None])


def _field(name: str, comments: tuple[str, ...], label: str) -> float:
    values = [line.removeprefix(label) for line in comments if line.startswith(label)]
    try:
        return float(values[0])
    except (IndexError, ValueError) as error:
        raise _bad(name, f"has no number for '{label}' in its header") from error


def _bad(name: str, fault: str) -> NestlingError:
    return NestlingError(f"Record {name} {fault}. Repair or remove it.")
