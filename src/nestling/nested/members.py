"""How a blend's trials are shared among its members, and where each starts."""

import re

from nestling.results import JobResult
from nestling.settings import Member, Method, Params, Range

FAMILY = "family"
"""The parameter that names the member of a blend's trial."""
N_COLD_TRIALS = 10
"""For a member that has a space and no starting points."""


def usual_trials(member: Member) -> int:
    return len(member.start) or (N_COLD_TRIALS if member.space.steps else 1)


def shares_of_trials(method: Method) -> dict[str, int]:
    """Each member's number of trials.

    Each gets one. Then they take turns: at their starting points, and then in their spaces.
    """
    shares = {member.name: 1 for member in method.members}
    turns = [
        member.name
        for round_ in range(1, max(map(usual_trials, method.members)))
        for member in method.members
        if round_ < usual_trials(member)
    ]
    searching = [member.name for member in method.members if member.space.steps]
    turns += searching * method.n_trials
    for name in turns[: max(method.n_trials - len(shares), 0)]:
        shares[name] += 1
    return shares


def sampled_ranges(result: JobResult, member: Member) -> dict[str, Range]:
    """Those of its space that applied. A linear kernel, say, has no gamma."""
    tried = {key for study in (result.final, *result.studies) for key in study.params}
    tried |= set(() if result.trials is None else result.trials.columns)
    return {k: v for k, v in member.space.ranges().items() if f"{member.name}.{k}" in tried}


def starting_points(member: Member, n_features: int) -> list[Params]:
    """A value such as `0.3/p` is divided by the number of features."""

    def resolved(value: object) -> object:
        scaled = re.fullmatch(r"(\d*\.?\d+(?:[eE]-?\d+)?) ?/ ?p", str(value))
        return float(scaled[1]) / n_features if scaled else value

    return [
        {f"model.{name}": resolved(value) for name, value in point.items()}
        for point in member.start
    ]
