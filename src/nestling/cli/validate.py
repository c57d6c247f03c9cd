"""Score a registered model on an outside cohort, and record that on its version."""

from typing import TYPE_CHECKING

from nestling.cli.common import Parser, console, dataset_overrides, page, say
from nestling.cli.tables import show_listing, terminal_table
from nestling.errors import NestlingError
from nestling.output import refuse_overwrite

if TYPE_CHECKING:
    from nestling.external.validation import Validation
    from nestling.registered import Registered


def main(arguments: list[str]) -> int:
    parser = Parser("validate", __doc__)
    parser.add_model()
    parser.add_extrapolate()
    parser.add_dataset_settings()
    parser.add_argument("-o", "--output", type=page, help="also write an HTML page for a paper")
    parser.add_figures()
    options = parser.read(arguments)
    if options.figures and not options.output:
        raise NestlingError("--figures saves those of the page, so add -o page.html.")

    from nestling.report.listings import breakdown_listings
    from nestling.tracking.store import open_store
    from nestling.workflows import validate as workflow
    from nestling.workflows.reading import read_model, refuse_overwriting_inputs

    typed = dataset_overrides(options)
    spec = workflow.cohort_settings(typed)
    with open_store(options.uri) as store:
        model = read_model(store, options.model)
        if options.output:
            refuse_overwrite(spec.path, options.output)
            refuse_overwriting_inputs(options.output, store, [model.job])
        done = workflow.score_cohort(model, spec, set(typed), options.extrapolate)
        recorded = workflow.record(store, model, done, options.extrapolate)
    name, cohort = f"{model.name} version {model.version}", done.cohort.dataset
    say(f"{name} on {cohort.name} (95% intervals)", "bold")
    for text in cohort.summary:
        console.print(text)
    for text in [*done.cohort.cautions, *model.cautions]:
        console.print(text, style="yellow")
    _show(done.found, model)
    for listing in breakdown_listings(done.as_job(model.job), name):
        show_listing(listing)
    if done.overlap:
        console.print(f"OPTIMISTIC, and no outside validation: {done.overlap}.", style="bold red")
    say(recorded)
    if options.output:
        workflow.write_validation(model, done, options.output, options.figures)
        say(f"Wrote {options.output}.")
    return 0


def _show(found: Validation, model: Registered) -> None:
    source, earlier = model.estimates
    rows = [
        [name, str(each), str(earlier.get(name, "-"))] for name, each in found.estimates.items()
    ]
    say()
    console.print(terminal_table(["metric", "this cohort", source], rows))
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
