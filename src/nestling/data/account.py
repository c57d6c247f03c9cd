"""What was done to a table on its way to a dataset, as facts that a report can state."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Account:
    n_filtered: int
    """Rows that failed `dataset.filter`."""
    n_unlabelled: int
    """Rows that passed it, and were dropped for having no target."""
    n_split_patients: int | None
    """The number of patients, if `dataset.group=none` lets their rows cross splits."""
    merged: dict[str, list[str]]
    """The target's labels in each class that holds several."""
    left_out: dict[str, list[str]]
    """Columns that are not features, by reason."""
    kept: list[str]
    """Features that `dataset.keep` exempts from the guards."""
    one_hot: list[str]
    """Features with more than two categories."""
    units: dict[str, tuple[float, float]]
    """The factor and offset of each converted feature."""
    n_gaps: int
    """Among the features, counting the marked and the wild cells."""
    n_incomplete_rows: int
    marked: dict[str, int]
    """The cells of each feature that are gaps only because `dataset.missing` says so."""
    wild: dict[str, int]
    """The cells of each feature that were counted as gaps for being implausible."""
