"""Fit a registered model's risks to another cohort, and register that as a new version."""

import shlex

from nestling.cli.common import Parser, console, dataset_overrides, say
from nestling.cli.tables import terminal_table


def main(arguments: list[str]) -> int:
    parser = Parser("recalibrate", __doc__)
    parser.add_model()
    parser.add_extrapolate()
    parser.add_dataset_settings()
    parser.add_argument("--alias", help="point this alias at the new version (default: move none)")
    options = parser.read(arguments)

    from nestling.report.model_pages.history import before_and_after, recalibration_in_words
    from nestling.tracking.store import open_store
    from nestling.workflows.recalibrate import recalibrate
    from nestling.workflows.validate import cohort_settings

    typed = dataset_overrides(options)
    spec = cohort_settings(typed)
    with open_store(options.uri) as store:
        new, scoring = recalibrate(
            store, options.model, spec, set(typed), options.extrapolate, options.alias
        )
    for text in scoring.cohort.dataset.summary:
        console.print(text)
    for text in [*scoring.cohort.cautions, *new.cautions]:
        console.print(text, style="yellow")
    table = before_and_after(new.history[-1])
    say()
    console.print(terminal_table(table.headings, table.rows))
    say()
    for text in recalibration_in_words(new.history[-1], new.job):
        console.print(text)
    reference = shlex.quote(f"{new.name}/{new.version}")
    moved = f"@{options.alias} now names it" if options.alias else "No alias has moved"
    say(f"Registered {new.name} version {new.version}. {moved}: use it as {reference}.", "bold")
    return 0
