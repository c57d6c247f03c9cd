"""What the subcommands share: their parser, and printing."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from rich.console import Console

from nestling.errors import NestlingError

if TYPE_CHECKING:
    from nestling.workflows.reading import JobFilter

# Users' names are text, never markup. In a pipe, tables keep one line a row.
console = Console(
    markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200
)


def say(text: str = "", style: str | None = None) -> None:
    console.print(text, style=style, soft_wrap=True)


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None, store: bool = True) -> None:
        super().__init__(f"nestling {command}".strip(), description=description)
        if store:
            self.add_argument("--uri", help="the store (default: MLFLOW_TRACKING_URI, or ./mlruns)")

    def add_job_filters(self) -> None:
        self.add_argument("--dataset", help="only the jobs on this dataset")
        self.add_argument("--target", help="only the jobs with this COLUMN, or COLUMN:EVENT")
        self.add_argument("--experiment", help="only the jobs in this experiment")

    def add_dataset_settings(self) -> None:
        self.add_argument("settings", nargs="*", metavar="dataset...=VALUE", help="as for a sweep")
        self.add_argument("-cd", "--config-dir", metavar="DIR", help="a further folder of configs")

    def add_model(self) -> None:
        self.add_argument("model", help="NAME@alias, or NAME/VERSION")

    def add_data(self) -> None:
        self.add_argument("--data", type=_table, metavar="PATH", help="the table, if it has moved")

    def add_figures(self) -> None:
        self.add_argument(
            "--figures", type=_folder, metavar="DIR", help="also save each figure as SVG and PNG"
        )

    def add_extrapolate(self) -> None:
        self.add_argument(
            "--extrapolate",
            action="store_true",
            help="predict even for rows and columns that are unlike the training table's",
        )

    def read(self, arguments: list[str]) -> argparse.Namespace:
        """Parse the arguments, taking a sweep's `tracking.uri=` as another spelling of `--uri`."""
        typed = [each.replace("tracking.uri=", "--uri=", 1) for each in arguments]
        return self.parse_intermixed_args(typed)

    def error(self, message: str) -> NoReturn:
        raise NestlingError(f"{message}. See {self.prog} --help.")


def page(text: str) -> Path:
    if Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a folder. Give a file name, such as page.html")
    return Path(text)


def _table(text: str) -> Path:
    if not (path := Path(text).expanduser()).exists():
        raise argparse.ArgumentTypeError(f"There is no table at {path}")
    return path


def _folder(text: str) -> Path:
    if (path := Path(text).expanduser()).is_file():
        raise argparse.ArgumentTypeError(f"{path} is a file. Give a folder")
    return path


def job_filter(options: argparse.Namespace) -> JobFilter:
    from nestling.workflows.reading import JobFilter

    return JobFilter(options.experiment, options.dataset, options.target)


def dataset_overrides(options: argparse.Namespace) -> dict[str, str]:
    from nestling.config.overrides import split_pairs

    folder = {"--config-dir": options.config_dir} if options.config_dir else {}
    return folder | split_pairs(options.settings)
