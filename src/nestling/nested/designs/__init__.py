"""The ways of splitting rows into those that tune and those that test."""

from nestling.nested.designs import by_date, by_site, folds, given, holdout
from nestling.nested.designs.design import Design
from nestling.settings import Method

DESIGNS: dict[str, type[Design]] = {
    design.name: design
    for design in (
        folds.Nested,
        holdout.Holdout,
        holdout.TuneOnHoldout,
        folds.TuneOnFolds,
        given.Given,
        by_site.BySite,
        by_date.ByDate,
    )
}


def design_of(method: Method) -> Design:
    design = DESIGNS[method.protocol]
    return design(method.cv, getattr(method.dataset, design.role))
