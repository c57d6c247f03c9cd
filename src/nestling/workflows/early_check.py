"""Name a misspelt column at once, before the libraries that fit models have loaded."""

from difflib import get_close_matches
from pathlib import Path

from nestling.config.overrides import Overrides
from nestling.data.datasets.sources import source_table
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

COLUMN_KEYS = ("target", "time", "group", "site", "date", "weight", "folds")
MOST_BYTES = 300_000
"""The table is read again later, so a larger one would cost every sound command too much."""


def check_typed_columns(pairs: Overrides) -> None:
    """Refuse a near miss of a column's name, unless a setting may change how the file is read."""
    typed = {key.removeprefix("dataset."): v for key, v in pairs.items() if "dataset" in key}
    file = Path(typed.pop("path", ""))
    is_plain = typed.keys() <= {*COLUMN_KEYS, "positive"} and not Path("conf").exists()
    if not is_plain or any(key == "experiment" or key.startswith("--") for key in pairs):
        return
    try:
        if not file.is_file() or file.stat().st_size > MOST_BYTES:
            return
        table = source_table(DatasetSpec(path=str(file), target=typed.get("target")))
    except NestlingError, OSError:
        return
    columns = [column.name for column in table.columns]
    for name in (typed[key] for key in COLUMN_KEYS if key in typed):
        is_literal = name.isidentifier() and name.lower() not in ("none", "null", "true", "false")
        if is_literal and get_close_matches(name, columns):
            table.named(name)
