"""Score a registered model on an outside cohort, and record that on its version."""

from typing import TYPE_CHECKING, Any

from nestling.cli.common import Parser, console, model_cautions, open_store, say
from nestling.cli.tables import terminal_table
from nestling.errors import NestlingError, StoreError

if TYPE_CHECKING:
    from nestling.external.validation import Validation
    from nestling.results import JobResult


def main(arguments: list[str]) -> int:
    parser = Parser("validate", __doc__)
    parser.add_model()
    parser.add_argument("settings", nargs="*", metavar="dataset...=VALUE", help="as for a sweep")
    options = parser.read(arguments)

    from nestling.config.compose import compose_dataset
    from nestling.config.overrides import split_pairs
    from nestling.external.cohort import inherit, read_cohort
    from nestling.external.overlap import find_overlap
    from nestling.external.validation import validate
    from nestling.tracking import versions

    typed = split_pairs(options.settings)
    if not {"dataset", "dataset.path"} & set(typed):
        raise NestlingError("Name the cohort, as in dataset=hungarian or dataset.path=cohort.csv.")
    if other := [key for key in typed if key.partition(".")[0] != "dataset"]:
        raise NestlingError(f"The model is fixed, so only dataset settings apply: not {other[0]}.")
    spec = compose_dataset(options.settings)
    with open_store(options.uri) as store:
        version = versions.find_version(store, options.model)
        job = versions.load_version(store, version)
    spec = inherit(spec, job.method.dataset, {key.partition(".")[2] for key in typed})
    cohort, coded, n_withheld, cautions = read_cohort(spec, job.model, options.extrapolate)
    found, overlap = validate(job.model, coded, cohort), find_overlap(spec, cohort, coded, job)

    record = {"dataset": cohort.name, "data_hash": cohort.digest, "n_rows": len(cohort.y)}
    record |= {"n_withheld": n_withheld, "extrapolated": options.extrapolate}
    record |= {"optimistic": overlap} | _figures(found)
    what = f"OPTIMISTIC, since {overlap}. Scored" if overlap else "Validated"
    size = f"{len(cohort.y):,} rows" + (f" ({n_withheld:,} more withheld)" if n_withheld else "")
    if options.extrapolate:
        size += ", extrapolating"
    line = f"{what} on {cohort.name}, {size}: roc_auc {found.estimates['roc_auc']}."
    say(f"{version.name} version {version.version} on {cohort.name} (95% intervals)", "bold")
    for text in cohort.summary:
        console.print(text)
    for text in [*cautions, *model_cautions(job)]:
        console.print(text, style="yellow")
    _show(found, job)
    if overlap:
        console.print(f"OPTIMISTIC, and no outside validation: {overlap}.", style="bold red")
    try:
        with store.errors():
            name = f"{cohort.name}-{cohort.digest[:8]}"
            key = versions.record_validation(store, version, name, record, line)
        say(f"Recorded on the version as the tag {key}.")
    except StoreError as error:  # The figures hold on a read-only store too.
        say(f"Not recorded on the version. {error}", "yellow")
    return 0


def _figures(found: "Validation") -> dict[str, Any]:
    def plain(values: dict[str, Any]) -> dict[str, Any]:
        return {k: v._asdict() if isinstance(v, tuple) else v for k, v in values.items()}  # type: ignore[attr-defined]

    return {
        "metrics": plain(found.estimates),
        "calibration": {name: plain(each._asdict()) for name, each in found.calibration.items()},
    }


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
