"""What a sweep prints before it starts and after it ends."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from nestling.cli.common import console, say
from nestling.cli.tables import show_listing, terminal_table
from nestling.data.checks.findings import Check
from nestling.data.wording import p_equals
from nestling.nested.designs import design_of
from nestling.report.listings import breakdown_listings, in_brief, lead_sentences
from nestling.results import HEADLINE, MOST_READ, JobResult
from nestling.stats.cohorts import cohorts, names_of
from nestling.stats.comparison import choose_metric, contests, ranked, shared_metrics
from nestling.stats.metrics.reliability import NET_BENEFIT
from nestling.sweep.driver import Outcome
from nestling.sweep.job import Request
from nestling.tracking.location import Location
from nestling.workflows.standings import SHORT_ID


def introduce(requests: list[Request]) -> None:
    """Print each dataset's summary. A name seen before gets only size, target and new checks."""
    names: set[str] = set()
    checks: set[tuple[str, Check]] = set()
    for dataset in {(r.dataset.summary, r.dataset.checks): r.dataset for r in requests}.values():
        heading, *details = dataset.summary
        say(heading, "bold")
        for line in details[:1] if dataset.name in names else details:
            say(line)
        for check in dataset.checks:
            if (dataset.name, check) not in checks:
                say(f"Check {check.name}: {check.message}", "yellow")
        for line in () if dataset.name in names else dataset.named_cells:
            say(f"  {line}", "yellow")
        names.add(dataset.name)
        checks.update((dataset.name, check) for check in dataset.checks)
        say()


def conclude(outcomes: list[Outcome]) -> None:
    """A table for each task. Optimistic jobs get their own, and only shared splits are ranked."""
    tasks: dict[tuple, list[JobResult]] = defaultdict(list)
    for result in filter(None, (outcome.result for outcome in outcomes)):
        tasks[result.data.name, result.data.outcome, result.optimistic].append(result)
    for task in tasks.values():
        paired = [each.honest or each.optimistic for each in cohorts(task)]
        _show_task(paired, in_full=len(outcomes) == 1)
    for outcome in outcomes:
        if outcome.error:
            request = outcome.request
            say(f"FAILED {request.dataset.name} {request.name}: {outcome.error}", "red")
    if tasks:
        _show_next_steps(outcomes)


def show_failures(outcomes: list[Outcome], debug: bool) -> None:
    """The tracebacks under `--debug`, or else that there are some."""
    for outcome in outcomes if debug else ():
        request, result = outcome.request, outcome.result
        for text in outcome.tracebacks:
            print(f"In {request.dataset.name} {request.name}:\n{text}", file=sys.stderr)
        if (
            result
            and not outcome.tracebacks
            and any(s.n_failed for s in (result.final, *result.studies))
        ):
            say(f"No traceback is stored for {request.name}. Add force=true to see them.", "dim")
    if not debug and any(outcome.error and outcome.tracebacks for outcome in outcomes):
        say("Add --debug to see the traceback.", "dim")


def _show_task(sets: list[list[JobResult]], in_full: bool) -> None:
    metric = choose_metric([result for each in sets for result in each], None)
    results = [result for each in sets for _, result in ranked(each, metric)]
    jobs = list(zip(names_of(results), results, strict=True))
    shared = shared_metrics(results)
    first, data = results[0], results[0].data
    by_patient = " for patients" if all(r.method.unit == "patient" for r in results) else ""
    if first.optimistic:
        say(f"{data.name}, {data.outcome}: OPTIMISTIC ({first.optimistic})", "bold red")
    else:
        say(f"{data.name}, {data.outcome}: held-out estimates{by_patient} (95% intervals)", "bold")

    rows = [(name, result.estimates) for name, result in jobs]
    if len(sets) == 1:
        rows += [
            (name, first.yardstick_estimates[key]) for key, name in first.yardstick_names.items()
        ]
    if in_full:
        headings = ["metric", *(name for name, _ in rows[:2])]
        keys = [key for key in dict.fromkeys([metric, *MOST_READ]) if key in first.estimates]
        cells = [[key, *(str(each.get(key, "")) for _, each in rows[:2])] for key in keys]
    else:
        tuned = [each.method.metric for each in results if each.method.metric in shared]
        n_columns = max(2, (console.width - 28) // 24)
        keys = list(dict.fromkeys([metric, *tuned, *HEADLINE[first.method.task]]))[:n_columns]
        headings = ["job", *keys]
        cells = [[name, *(str(each[key]) for key in keys)] for name, each in rows]
    console.print(terminal_table(headings, cells))
    say()
    if in_full:
        say(f"This job's model, tuned and fitted on all rows: {first.final_choice}")
        say("The estimates describe the procedure that built it; each fold tuned its own.", "dim")
    elif len(sets) > 1:
        say("These jobs differ in data or splits, so their order is no ranking.", "dim")
    elif len(jobs) > 1 and not first.optimistic:
        say("Being picked flatters the top score. nestling compare corrects it.", "dim")
    for name, result in jobs:
        if result.method.metric not in shared:
            say(f"{name}: its own {result.method.metric} {result.estimate}")
        for line in [*_findings(result), *(_on_leader(result) if result is first else ())]:
            say(f"{name}: {line}")
        # Checks on the data were shown at the start. A range matters most for the leader.
        shown = {"failed-trials", "not-converged", "weak-final-model"}
        shown |= {"edge-of-range"} if result is first else set()
        for check in (check for check in result.checks if check.name in shown):
            say(f"Check {check.name} ({name}): {check.message}", "yellow")
    say()
    for name, result in [job for job in jobs if job[1].breakdowns][:1]:
        for listing in breakdown_listings(result, name):
            show_listing(listing)


def _on_leader(result: JobResult) -> Iterator[str]:
    yield from lead_sentences(result)
    if benefit := result.estimates.get(NET_BENEFIT):
        yield f"net benefit {benefit} at the threshold of {result.final.threshold:.3g}"
    if result.steadiness:
        yield in_brief(result.steadiness)


def _findings(result: JobResult) -> Iterator[str]:
    metric, shown = result.method.metric, f"{{:.{result.estimate.decimals}f}}".format
    if test := result.permutations:
        yield f"permutation {p_equals(test.p_value)} over {len(test.null)} shuffles"
    if design_of(result.method).is_holdout and len(result.studies) > 1:
        each = sorted(study.outer[metric] for study in result.studies)
        low, high, middle = map(shown, (each[0], each[-1], median(each)))
        yield f"one split gave {metric} {low} to {high}, median {middle}"
    if members := result.members:
        alone = ", ".join(f"{member.name} {shown(member.estimate.value)}" for member in members)
        yield f"{members[0].metric} of each member alone: {alone}"
    if selection := result.selection:
        shares = sorted(selection.frequency.items(), key=lambda item: -item[1])
        often = ", ".join(f"{feature} {share:.0%}" for feature, share in shares[:8] if share)
        if selection.cost is not None:
            yield f"the final model's features cost {selection.cost:g}"
        if len(result.studies) > 1:
            yield f"selection stability {selection.stability:.2f}; most chosen: {often}"
        else:
            yield f"chose {', '.join(result.studies[0].features[:20])}"


def _show_next_steps(outcomes: list[Outcome]) -> None:
    tracking = outcomes[0].request.settings.execution.tracking
    if not tracking.enabled:
        return
    location = Location.parse(tracking.uri)
    honest = [each for each in outcomes if each.result and not each.result.optimistic]
    tasks = defaultdict(list)
    for outcome in honest:
        tasks[outcome.request.dataset.name, outcome.request.dataset.task].append(outcome.result)
    commands = [["ui"], ["compare"], ["report", "-o", "report.html"]]
    for (name, task), results in tasks.items():
        register = ["register", re.sub(r"[/:@]|^-", "_", name)]
        found = contests(sorted(filter(None, results), key=lambda result: -result.started))
        if len(found) > 1:
            leaders = (ranked(each, choose_metric(each, None))[0][1] for each in found)
            commands += [[*register, "--run", str(leader.run_id)[:SHORT_ID]] for leader in leaders]
            continue
        which = [f"--target={task}"] if sum(other == name for other, _ in tasks) > 1 else []
        dataset = [f"--dataset={name}"] if name.startswith("-") else ["--dataset", name]
        commands.append([*register, *dataset, *which])
    say("Next:", "bold")
    for command in commands:
        say(f"  {location.command(*command)}")
    if any(command[0] == "register" and "--run" not in command for command in commands):
        say("register takes the best job in the store, of this sweep or an earlier one.", "dim")
