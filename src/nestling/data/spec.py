"""The `dataset.*` settings: where a table is, how to read it, and which task it poses."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class DatasetSpec:
    name: str = "file"
    """The dataset's name in results. `file` stands for the file's own name."""
    path: str | None = None
    """The table to read."""

    target: str | None = None
    """The outcome column."""
    positive: Any = None
    """The event: a label, a list of labels, or a threshold such as `<=7.05`."""
    time: str | None = None
    """For a time to an event, the column of follow-up times. `target` is then the status."""
    labels: tuple[str, ...] = ()
    """Names for a target's codes, as `column:code:name`. Codes that share a name merge."""
    group: str | None = None
    """The patient column, or `none` to let a patient's rows cross splits."""
    group_pattern: str | None = None
    """A regular expression for the part of the group column that names the patient."""
    weight: str | None = None
    """The column of sample weights."""
    folds: str | None = None
    """The column that gives each row its outer fold."""
    site: str | None = None
    """The column that names each row's hospital or centre."""
    date: str | None = None
    """The column with each row's year or date."""
    date_order: str | None = None
    """`dmy`, `mdy` or `ymd`, for dates that can be read in several ways."""
    subgroups: tuple[str, ...] = ()
    """Columns to report by. A number may give its cuts, as in `age:50:65`."""
    scores: tuple[str, ...] = ()
    """Existing scores, or single columns, to compare the model with."""
    filter: str | None = None
    """The rows to keep, such as `age >= 18 and site == Brno|Porto`."""

    features: tuple[str, ...] = ()
    """Use only these columns as features."""
    drop: tuple[str, ...] = ()
    """Columns that are not features."""
    categorical: tuple[str, ...] = ()
    """Columns that hold categories, though they look like numbers, dates or ids."""
    numeric: tuple[str, ...] = ()
    """Columns that hold measurements, despite a nominal mark, value labels or leading zeros."""
    keep: tuple[str, ...] = ()
    """Columns to use as they are, though a guard would refuse them or leave them out."""
    units: tuple[str, ...] = ()
    """Unit conversions, such as `creatinine/88.4` or `temperature*1.8+32`."""
    missing: tuple[Any, ...] = ()
    """More markers of a missing value: `-999` in any column, or `chol:0` in one."""

    format: str | None = None
    """`text`, `excel`, `parquet`, `arff`, `spss`, `stata`, `sas` or `wfdb`. Else by extension."""
    header: bool = True
    """Whether a row names the columns. Without one they are `c1`, `c2` and so on."""
    columns: tuple[str, ...] = ()
    """The column names, in order, of a file that has no header."""
    sheet: str | int | None = None
    """A workbook's sheet, by name or by number from 1."""
    encoding: str | None = None
    """The encoding of text that is neither Unicode nor Western Windows, such as `cp1251`."""
    decimal: str | None = None
    """`point` or `comma`, for a file that leaves the meaning of `1,234` open."""

    builtin: str | None = None
    """A table that ships with scikit-learn: `breast_cancer`."""
    file: str | None = None
    """The file's name in the NESTLING_DATA folder."""
    url: str | None = None
    """Where to download the file from, when NESTLING_DATA does not hold it."""
    parts: tuple[str, ...] = ()
    """A file for each site, as `site:file:sha256`. `url` is then their folder."""
    saved_as: str | None = None
    """The download's file name, when `url` does not end in one."""
    member: str | None = None
    """The file's path inside the download, when that is a zip archive."""
    sha256: str | None = None
    """The checksum of the download, or of its `member`."""
    manifest_sha256: str | None = None
    """For WFDB records, the checksum of their SHA256SUMS.txt, however they are packed."""
    credit: str | None = None
    """Whom to cite. Shown on download."""
    terms: str | None = None
    """The terms of use. Shown on download."""
