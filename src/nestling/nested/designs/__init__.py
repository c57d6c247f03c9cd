"""The ways of splitting rows into those that tune and those that test."""

from nestling.nested.designs import folds, given, holdout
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
    )
}


def design_of(method: Method) -> Design:
    return DESIGNS[method.protocol](method.cv, method.dataset.folds)
