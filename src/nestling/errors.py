"""Errors that a user can act on. The command line prints them as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class NestlingError(ValueError):
    """Bad input, or a fault outside Nestling. The message names the cause and the way out."""


class StoreError(NestlingError):
    """The store could not be read or written."""


class WorkerDiedError(NestlingError):
    """A worker's process died. The job is not at fault, so its finished trials still hold."""


class FailedJobsError(NestlingError):
    """Some jobs of a sweep failed. `results` are those of the others."""

    def __init__(self, message: str, results: list | None = None) -> None:
        super().__init__(message)
        self.results = results or []


def unknown(kind: str, name: object, known: Iterable[object]) -> NestlingError:
    """The error for a misspelt name, with the nearest match or else the choices."""
    names = [str(each) for each in known]
    by_folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    if nearest:
        return NestlingError(f"Unknown {kind} '{name}'. Did you mean '{by_folded[nearest[0]]}'?")
    more = f" and {len(names) - 15} more" if len(names) > 15 else ""
    return NestlingError(f"Unknown {kind} '{name}'. Choose from: {', '.join(names[:15])}{more}.")


def missing_extra(feature: str, extra: str) -> NestlingError:
    return NestlingError(
        f"{feature} needs the '{extra}' extra. In Nestling's folder: pip install '.[{extra}]', "
        f"or uv run --extra {extra} nestling ..."
    )
