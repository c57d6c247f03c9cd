"""One refusal for all of a table's faults, with settings that have been tried on it."""

from collections.abc import Callable
from dataclasses import fields, replace

from nestling.data import wording
from nestling.data.checks.findings import Check, Fault, Findings, Refusal
from nestling.data.spec import DatasetSpec
from nestling.errors import NestlingError

REFUSED = "Training refuses this table. "
MAX_LISTED = 30
MAX_ROUNDS = 10

type Build[T] = Callable[[DatasetSpec, Findings], T]


def attempt[T](build: Build[T], spec: DatasetSpec, strict: bool) -> tuple[T, list[Check]]:
    """What `build` makes of a table. Unless `strict`, faults that it survives become checks."""
    built, faults = _try(build, spec)
    if built is not None and not faults:
        return built, []
    # Mending one fault can uncover the next, so follow the advice here before giving it.
    latest = faults
    for _ in range(MAX_ROUNDS):
        if not any(fault.remedy for fault in latest):
            break
        try:
            found = _try(build, _mended(spec, faults))[1]
        except NestlingError as error:
            found = [Fault("unusable", str(error))]
        latest = [fault for fault in found if fault not in faults]
        if found and not latest and all(fault.remedy for fault in found):
            latest = [Fault("circular", "No setting mends all of these at once.")]
        faults = faults + latest
    advice = _advice(faults, spec)
    if built is None or strict:
        raise NestlingError(_message(faults, advice))
    checks = [Check(fault.name, REFUSED + fault.message) for fault in faults]
    return built, [*checks[:-1], Check(checks[-1].name, " ".join([checks[-1].message, *advice]))]


def _try[T](build: Build[T], spec: DatasetSpec) -> tuple[T | None, list[Fault]]:
    findings = Findings()
    try:
        return build(spec, findings), findings.faults
    except Refusal as refusal:
        return None, [*findings.faults, refusal.fault]
    except NestlingError:
        if not findings.faults:
            raise
        return None, findings.faults  # An error of another cause returns once these are mended.


def _mended(spec: DatasetSpec, faults: list[Fault]) -> DatasetSpec:
    for name, value in (item for fault in faults for item in fault.remedy.items()):
        given = getattr(spec, name)
        if isinstance(value, list):
            value = tuple(dict.fromkeys([*given, *value]))
        elif name == "filter" and given:
            value = f"{given} and {value}"
        spec = replace(spec, **{name: value})
    return spec


def _advice(faults: list[Fault], spec: DatasetSpec) -> list[str]:
    """The closing line, if any setting helps."""
    mended = _mended(spec, faults)
    settings = " ".join(
        wording.setting(each.name, getattr(mended, each.name))
        for each in fields(spec)
        if getattr(mended, each.name) != getattr(spec, each.name)
    )
    lead = "This would work:" if all(fault.remedy for fault in faults) else "For the others, add:"
    return [f"{lead} {settings}"] if settings else []


def _message(faults: list[Fault], last: list[str]) -> str:
    if len(faults) == 1:
        return " ".join([faults[0].message, *last])
    lines = [f"- {fault.message}" for fault in faults[:MAX_LISTED]]
    if len(faults) > MAX_LISTED:
        lines.append(f"- And {len(faults) - MAX_LISTED:,} more.")
    return "\n".join([f"The table has {len(faults):,} faults.", *lines, *last])
