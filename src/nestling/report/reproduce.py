"""The commands, versions and hashes that reproduce a section."""

import math
import re
import shlex
from collections.abc import Mapping
from itertools import dropwhile

from nestling.naming import HIDDEN_FILTER
from nestling.report.disclosure import hides_filter, redact
from nestling.report.elements import PageTable
from nestling.report.section import Section
from nestling.results import JobResult

PLAIN_VALUE = re.compile(r"[\w.+-]+", re.ASCII)
NEEDLESS_QUOTES = re.compile(r"='(?!(?:true|false|null|inf|nan)')([a-z/][\w./-]*)'$", re.I | re.A)
PRESET = "experiment"
FORMAT_1_DEFAULTS = {"impute": "median", "pruner": "none"}
Typed = dict[str, str]


def report_command(
    metric: str | None, filters: Mapping[str, str | None], with_curve: bool = False
) -> str:
    words = ["nestling", "report", *(["--learning-curve"] if with_curve else [])]
    for name, value in {"metric": metric, **filters}.items():
        if value is not None:
            # Apart from its option, a value such as `-1` could be read as another.
            words += [f"--{name}={value}"] if value.startswith("-") else [f"--{name}", value]
    return shlex.join(words)


def commands(
    results: list[JobResult],
    everything: list[JobResult],
    is_tied: bool = False,
    shared: Typed | None = None,
) -> list[str]:
    """The lines that run `results` again. They are some of the report's jobs, `everything`.

    With `is_tied`, the first leads by being the newest, so it has to run last. `shared` are
    further settings for every line.
    """
    jobs, peers = [_settings(each) for each in results], [_settings(each) for each in everything]
    typed = [_typed(job, peers) | (shared or {}) for job in jobs]
    if is_tied:
        lines = _grouped([job for job in typed if job != typed[0]])
        lines += ["# The best jobs tie, and the newest wins, so run this last:", _line(typed[0])]
    else:
        lines = _grouped(typed)
    if any(
        "__main__." in each or "'<" in each or "RowPairs" in each
        for r in results
        for each in r.overrides
    ):
        lines.append(
            "# Some parts were objects in Python. Pass these settings to nestling.run there."
        )
    if of_presets := [job for job in jobs if PRESET in job]:
        lines.append("# A preset runs all of its jobs. Those in this section had:")
        lines += sorted({f"#   {shlex.join(map('='.join, job.items()))}" for job in of_presets})
    return lines


def _settings(result: JobResult) -> Typed:
    typed = (redact(NEEDLESS_QUOTES.sub(r"=\1", each)) for each in result.overrides)
    job = {key: value for key, _, value in (each.partition("=") for each in typed)}
    spec = result.method.dataset
    if result.format == 1 and PRESET not in job:
        job |= FORMAT_1_DEFAULTS
    if "dataset.filter" in job and hides_filter(spec, result.data.account):
        job["dataset.filter"] = HIDDEN_FILTER
    if job.get("dataset") == "file" and not spec.path:  # It was given from Python.
        job |= {"dataset.path": "YOUR_TABLE", "dataset.target": result.data.target}
        job |= {"dataset.group": "YOUR_GROUPS"} if result.data.n_patients and not spec.group else {}
        job |= {"dataset.weight": result.data.weight} if result.data.weight else {}
    return job


def _typed(job: Typed, peers: list[Typed]) -> Typed:
    """A job without its preset's own values, which would be forced on the preset's other jobs.

    Those values come before the preset's name. One that all its jobs share may have been typed.
    """
    if PRESET not in job:
        return job
    after = dict(dropwhile(lambda item: item[0] != PRESET, job.items()))
    siblings = [peer for peer in peers if after.items() <= peer.items()]
    return after | {k: v for k, v in job.items() if all(each.get(k) == v for each in siblings)}


def _grouped(jobs: list[Typed]) -> list[str]:
    """One sweep for jobs that make up a whole product of settings, else a line for each job."""
    alike: dict[frozenset[str], list[Typed]] = {}
    for job in jobs:
        alike.setdefault(frozenset(job), []).append(job)
    return sorted({line for each in alike.values() for line in _lines(each)})


def _lines(jobs: list[Typed]) -> list[str]:
    values = {key: sorted({job[key] for job in jobs}) for key in jobs[0]}
    swept = [value for each in values.values() if len(each) > 1 for value in each]
    distinct = {frozenset(job.items()) for job in jobs}
    is_product = math.prod(map(len, values.values())) == len(distinct)
    if swept and is_product and all(map(PLAIN_VALUE.fullmatch, swept)):
        return [_line({key: ",".join(each) for key, each in values.items()}, "-m")]
    return [_line(job) for job in jobs]


def _line(job: Typed, *flags: str) -> str:
    words = [key if key.startswith("~") else f"{key}={value}" for key, value in job.items()]
    return shlex.join(["nestling", *flags, *words])


def provenance(section: Section) -> PageTable:
    results = [job.result for job in section.jobs]
    leader = results[0]
    versions = [
        f"{name} {' or '.join(sorted({r.versions.get(name, 'none') for r in results}))}"
        for name in leader.versions
    ]
    spec = leader.method.dataset
    facts = {
        "Source": spec.credit,
        "Terms": spec.terms,
        "Data hash": leader.data.digest,
        "Splits hash": leader.splits_digest,
        "Versions": ", ".join(versions),
        "MLflow run": leader.run_id and f"{leader.run_id} ({section.leader.name})",
    }
    return PageTable(
        "", [], [[name, value] for name, value in facts.items() if value], kind="words"
    )
