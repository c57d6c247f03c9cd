"""Score a registered model on an outside cohort, and record that on its version."""

from typing import TYPE_CHECKING

from nestling.cli.common import Parser, console, dataset_overrides, say
from nestling.cli.tables import terminal_table

if TYPE_CHECKING:
    from nestling.external.validation import Validation
    from nestling.results import JobResult


def main(arguments: list[str]) -> int:
    parser = Parser("validate", __doc__)
    parser.add_model()
    parser.add_dataset_settings()
    options = parser.read(arguments)

    from nestling.tracking.store import open_store
    from nestling.workflows.validate import cohort_settings, validate

    typed = dataset_overrides(options)
    spec = cohort_settings(typed)
    with open_store(options.uri) as store:
        done = validate(store, options.model, spec, set(typed), options.extrapolate)
    model, cohort = done.model, done.cohort.dataset
    say(f"{model.name} version {model.version} on {cohort.name} (95% intervals)", "bold")
    for text in cohort.summary:
        console.print(text)
    for text in [*done.cohort.cautions, *model.cautions]:
        console.print(text, style="yellow")
    _show(done.found, model.job)
    if done.overlap:
        console.print(f"OPTIMISTIC, and no outside validation: {done.overlap}.", style="bold red")
    if done.tag:
        say(f"Recorded on the version as the tag {done.tag}.")
    else:
        say(f"Not recorded on the version. {done.why_unrecorded}", "yellow")
    return 0


def _show(found: "Validation", job: "JobResult") -> None:
    rows = [[name, str(each), str(job.estimates[name])] for name, each in found.estimates.items()]
    internal = "in training (optimistic)" if job.optimistic else "held out in training"
    say()
    console.print(terminal_table(["metric", "this cohort", internal], rows))
    for name, each in found.calibration.items():
        rows = [
            ["observed, expected", f"{each.observed:,}, {each.expected:,.1f}", "equal"],
            ["observed / expected", str(each.ratio), "1"],
            ["intercept", str(each.intercept), "0"],
            ["slope", str(each.slope or "none: the classes do not overlap"), "1"],
        ]
        say()
        console.print(terminal_table([f"calibration of {name}", "this cohort", "ideal"], rows))
    say()
