"""What came up while a table was turned into a dataset."""

from collections import defaultdict
from dataclasses import dataclass, field

from nestling.checks import Check
from nestling.errors import NestlingError

REFUSED = "Training refuses this table. "


@dataclass
class Findings:
    strict: bool = True
    """Whether a mistake stops the run. `explore` lists it among the checks instead."""
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Columns that are not features, by reason."""

    def refuse(self, name: str, message: str) -> None:
        if self.strict:
            raise NestlingError(message)
        self.checks.append(Check(name, REFUSED + message))

    def warn(self, name: str, message: str) -> None:
        self.checks.append(Check(name, message))
