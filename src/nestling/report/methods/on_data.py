"""The methods' sentences on the table: its rows, outcome, features and gaps."""

from collections.abc import Iterator

from nestling.data.account import Account
from nestling.data.wording import count
from nestling.pipeline.steps.impute import FEWEST_FLAGGED
from nestling.report import words
from nestling.report.disclosure import hides_filter
from nestling.report.outcomes import pages_of
from nestling.results import DataSummary, JobResult
from nestling.settings import PLAIN_CODING, Method

LEFT_OUT = {"ids": "identifying", "as asked": "by choice"}


def data(result: JobResult) -> Iterator[str]:
    summary, account = result.data, result.data.account
    yield from cohort(result)
    yield from _features(summary)
    if account:
        yield from _cells(account)
    yield from _coding(summary, result.method)


def cohort(result: JobResult) -> Iterator[str]:
    yield from _exclusions(result)
    yield f"We analysed {words.size(result)}."
    yield from pages_of(result).outcome(result)


def plainly_coded(method: Method) -> bool:
    """Whether numbers just get their median and a z-score. Other steps have their own sentences."""
    is_tuned = any(step in method.space.steps for step in PLAIN_CODING)
    impute = method.step("impute")
    unflagged = {name: value for name, value in impute.params.items() if name != "add_indicator"}
    is_plain = (impute.target, unflagged) == (
        PLAIN_CODING["impute"].target,
        PLAIN_CODING["impute"].params,
    )
    is_plain &= method.step("scale") == PLAIN_CODING["scale"]
    return is_plain and not (is_tuned or method.step("transform").target or method.members)


def _exclusions(result: JobResult) -> Iterator[str]:
    account, spec = result.data.account, result.method.dataset
    text = spec.filter
    rule = "a filter on identifiers" if hides_filter(spec, account) else f"the filter “{text}”"
    if account is None:
        if text:
            yield f"Rows were selected by {rule}."
        return
    losses = [f"{account.n_filtered:,} did not pass {rule}"] if text else []
    if account.n_unlabelled:
        losses.append(
            f"{account.n_unlabelled:,}{' more' if account.n_filtered else ''} had no outcome"
        )
    if n_lost := account.n_filtered + account.n_unlabelled:
        total = count(result.data.n_rows + n_lost, "row")
        yield f"Of the table's {total}, we left out {n_lost:,}: {words.series(losses)}."
    elif text:
        yield f"Every row passed {rule}."


def _features(summary: DataSummary) -> Iterator[str]:
    size, names = len(summary.features), words.names(summary.features)
    yield (
        f"The {size:,} candidate features were {names}."
        if size > 1
        else f"The only feature was {names}."
    )
    if summary.account and summary.account.left_out:
        reasons = (
            f"{words.names(columns, 10)} ({LEFT_OUT.get(why, why)})"
            for why, columns in summary.account.left_out.items()
        )
        yield f"Of the other columns, we left out {'; '.join(reasons)}."


def _cells(account: Account) -> Iterator[str]:
    if account.kept:
        yield (
            f"We exempted {words.names(account.kept)} from the checks that refuse identifiers, "
            "leaks of the outcome and implausible values."
        )
    if account.units:
        changes = (f"“{name}” {_conversion(*unit)}" for name, unit in account.units.items())
        yield f"Units were converted: {words.some(changes)}."
    if account.marked:
        yield f"Declared codes for a missing value were counted as gaps: {_in(account.marked)}."
    if account.wild:
        yield (
            "Values that were implausible beside the rest of their column, judged on all rows, "
            f"were counted as gaps: {_in(account.wild)}."
        )
    if account.n_gaps:
        rows = count(account.n_incomplete_rows, "row")
        yield f"In all, the features had {count(account.n_gaps, 'gap')}, in {rows}."
    else:
        yield "No value of a feature was missing."


def _conversion(factor: float, offset: float) -> str:
    scale = f"divided by {1 / factor:.10g}" if abs(factor) < 1 else f"multiplied by {factor:.10g}"
    return f"{scale} then shifted by {offset:+.10g}" if offset else scale


def _in(cells: dict[str, int]) -> str:
    return words.some(f"{count(number, 'cell')} of “{name}”" for name, number in cells.items())


def _coding(summary: DataSummary, method: Method) -> Iterator[str]:
    account, categorical = summary.account, summary.categorical
    if plainly_coded(method) and (account is None or len(account.one_hot) < len(summary.features)):
        yield "Numeric features had any gaps filled with the median, and were standardised."
        if method.step("impute").params.get("add_indicator") and account and account.n_gaps:
            yield f"Any with {FEWEST_FLAGGED} gaps or more also got a yes/no flag for them."
    if account is None:
        if categorical:
            yield (
                "Any feature with two categories was treated as a number. Any with more was "
                "one-hot encoded, with a gap as a category of its own."
            )
    else:
        if paired := [name for name in categorical if name not in account.one_hot]:
            yield f"Features with two categories ({words.names(paired)}) were treated as numbers."
        if account.one_hot:
            yield (
                f"Features with more than two categories ({words.names(account.one_hot)}) were "
                "one-hot encoded, with any gap as a category of its own."
            )
    yield "This coding was learned from training rows only."
