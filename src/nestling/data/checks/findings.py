"""What came up while a table was turned into a dataset."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from nestling.errors import NestlingError


@dataclass(frozen=True)
class Check:
    """A short named finding on the data or a result, shown in the terminal, the job and reports."""

    name: str
    message: str


@dataclass(frozen=True)
class Fault:
    """A reason to refuse a table."""

    name: str
    message: str
    remedy: dict[str, Any] = field(default_factory=dict)
    """The `dataset.` settings that mend it. A list adds to what is set. Empty if none can."""


class Refusal(NestlingError):
    """A fault that leaves nothing more to look at until it is mended."""

    def __init__(self, name: str, message: str, **remedy: Any) -> None:
        super().__init__(message)
        self.fault = Fault(name, message, remedy)


@dataclass
class Findings:
    faults: list[Fault] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    """Lines that quote cells. They are for the terminal, and never stored."""
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Columns that are not features, by reason."""
    n_filtered: int = 0
    n_unlabelled: int = 0
    wild: dict[str, int] = field(default_factory=dict)
    """The number of cells in each feature that were counted as gaps."""

    def refuse(self, name: str, message: str, **remedy: Any) -> None:
        self.faults.append(Fault(name, message, remedy))

    def warn(self, name: str, message: str) -> None:
        self.checks.append(Check(name, message))
