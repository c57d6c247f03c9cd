"""What the Python functions return, as it shows in a terminal and in a notebook."""

from collections.abc import Iterable

import pandas as pd

from nestling.errors import NestlingError
from nestling.naming import job_names
from nestling.notebook import as_html
from nestling.report.listings import Listing
from nestling.results import HEADLINE, JobResult, with_ends
from nestling.workflows.standings import Standings


class Results(list[JobResult]):
    """The results of a sweep: a list that shows as a table."""

    def to_frame(self) -> pd.DataFrame:
        """A row for each job, with each metric and the `_low` and `_high` ends of its interval."""
        return pd.DataFrame(
            {"dataset": result.data.name, "job": name, "optimistic": result.optimistic}
            | with_ends(result.estimates)
            for name, result in self._named()
        )

    def _named(self) -> Iterable[tuple[str, JobResult]]:
        return zip(job_names([each.method for each in self]), self, strict=True)

    def _listing(self) -> Listing:
        usual = (name for result in self for name in HEADLINE[result.method.task])
        metrics = list(dict.fromkeys([*(result.method.metric for result in self), *usual]))
        rows = [
            [
                result.data.name,
                f"OPTIMISTIC {name}" if result.optimistic else name,
                *(str(result.estimates.get(metric, "")) for metric in metrics),
            ]
            for name, result in self._named()
        ]
        note = "Being picked flatters the top score. nestling.compare corrects it."
        return Listing("Jobs, with 95% intervals", ["dataset", "job", *metrics], rows, [note])

    def __repr__(self) -> str:
        return _as_text(self._listing())

    def _repr_html_(self) -> str:
        return _as_html(self._listing())


class Leaderboard:
    """The tables of `nestling compare`: one for each set of jobs with the same data and splits."""

    def __init__(self, standings: list[Standings]) -> None:
        self._standings = standings

    def to_frame(self) -> pd.DataFrame:
        """What `nestling compare --csv` writes: a row for each job and yardstick, best first."""
        return pd.DataFrame(row for each in self._standings for row in each.flat_rows())

    def _listings(self) -> list[Listing]:
        return [listing for each in self._standings for listing in each.sections()]

    def __repr__(self) -> str:
        return "\n\n".join(map(_as_text, self._listings()))

    def _repr_html_(self) -> str:
        return "".join(map(_as_html, self._listings()))


def newest_first(results: JobResult | Iterable[JobResult]) -> list[JobResult]:
    """The results, newest first. Of several runs of one job, only the newest is kept."""
    given = [results] if isinstance(results, JobResult) else list(results)
    if not given or not all(isinstance(each, JobResult) for each in given):
        raise NestlingError("Pass what evaluate or run returned, or a list of such results.")
    once: dict[tuple, JobResult] = {}
    for result in sorted(given, key=lambda each: -each.started):
        once.setdefault(result.work, result)
    return list(once.values())


def _frame(listing: Listing) -> pd.DataFrame:
    return pd.DataFrame(listing.rows, columns=listing.headings)


def _as_text(listing: Listing) -> str:
    return "\n".join([listing.title, _frame(listing).to_string(index=False), *listing.notes])


def _as_html(listing: Listing) -> str:
    return as_html(listing.title, _frame(listing), listing.notes)
