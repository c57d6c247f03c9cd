"""What the subcommands share: their parser, the store, and printing."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from rich.console import Console

from nestling.errors import NestlingError

if TYPE_CHECKING:
    from nestling.results import JobResult
    from nestling.tracking.store import Store

# Users' names are text, never markup. In a pipe, tables keep one line a row.
console = Console(
    markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200
)

FORMAT_1_CAUTION = (
    "This model is from Nestling 0.1 and kept no ranges, so only gross errors in numbers are "
    "caught. Run its sweep and register again for the full checks."
)


def say(text: str = "", style: str | None = None) -> None:
    console.print(text, style=style, soft_wrap=True)


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None, store: bool = True) -> None:
        super().__init__(f"nestling {command}", description=description)
        if store:
            self.add_argument("--uri", help="the store (default: MLFLOW_TRACKING_URI, or ./mlruns)")

    def add_job_filters(self) -> None:
        self.add_argument("--dataset", help="only the jobs on this dataset")
        self.add_argument("--target", help="only the jobs with this COLUMN, or COLUMN:EVENT")
        self.add_argument("--experiment", help="only the jobs in this experiment")

    def add_model(self) -> None:
        self.add_argument("model", help="NAME@alias, or NAME/VERSION")
        self.add_argument(
            "--extrapolate",
            action="store_true",
            help="predict even for rows and columns that are unlike the training table's",
        )

    def read(self, arguments: list[str]) -> argparse.Namespace:
        """The store can also be named as it is for a sweep."""
        typed = [each.replace("tracking.uri=", "--uri=", 1) for each in arguments]
        return self.parse_intermixed_args(typed)

    def error(self, message: str) -> NoReturn:
        raise NestlingError(f"{message}. See {self.prog} --help.")


@contextmanager
def open_store(uri: str | None) -> Iterator["Store"]:
    from nestling.tracking.location import Location
    from nestling.tracking.store import Store

    store = Store(Location.parse(uri))
    with store.errors():
        yield store


def read_jobs(
    store: "Store",
    experiment: str | None = None,
    dataset: str | None = None,
    target: str | None = None,
    trials: bool = False,
) -> list["JobResult"]:
    """The finished jobs, newest first. Damaged ones are named, apart from any JSON or CSV."""
    from nestling.tracking.finished import finished_jobs

    results, skipped = finished_jobs(store, experiment, dataset, target, trials)
    for line in skipped:
        print(line, file=sys.stderr)
    return results


def refuse_overwrite(source: str | Path | None, output: Path) -> None:
    source = Path(source).expanduser() if source else None
    if source and source.exists() and output.exists() and output.samefile(source):
        raise NestlingError(f"The output would overwrite the input {source}. Choose another -o.")


def model_cautions(job: "JobResult") -> list[str]:
    """What anyone who uses a job's model must be told."""
    lines = [FORMAT_1_CAUTION] if job.format == 1 else []
    return [*lines, job.model.caution] if job.model.caution else lines
