"""An additive model as a sum of terms in the file's own units, with its calibration folded in."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from nestling.data.cells.spelling import in_reading_order
from nestling.errors import NestlingError
from nestling.explaining import probing
from nestling.pipeline.families.spline import knots_of
from nestling.pipeline.learner import final_estimator
from nestling.predictor.fitted import Blend
from nestling.predictor.inputs import Input
from nestling.predictor.model import Predictor

N_CHECKED = 400
TOLERANCE = 1e-5
"""In log-odds, between the equation and the model on that many random patients."""
NEGLIGIBLE = 1e-9


class NoEquationError(NestlingError):
    """The message completes "there is no equation, because"."""


@dataclass(frozen=True)
class Term:
    feature: Input
    kind: Literal["line", "above", "above_squared", "level", "gap"]
    at: float = 0.0
    """A knot, or the code of a level."""
    coefficients: tuple[float, ...] = ()
    """The event's or, with more than two classes, one for each."""

    @property
    def name(self) -> str:
        name, levels = self.feature.name, self.feature.levels
        if self.kind == "level":
            return f"{name} = {levels[int(self.at)]}" if self.at >= 0 else f"{name} is any other"
        above = f"max({name} {'+' if self.at < 0 else '-'} {abs(self.at):.12g}, 0)"
        texts = {
            "line": "predictor intercept" if name == "intercept" else name,
            "above": above,
            "above_squared": f"{above}^2",
        }
        return texts.get(self.kind, f"{name} is missing")

    def of(self, values: np.ndarray) -> np.ndarray:
        """`values` are numbers in the file's units, or codes. A gap takes the typical value."""
        if self.kind == "gap":
            return np.isnan(values).astype(float)
        values = np.where(np.isnan(values), filling(self.feature), values)
        if self.kind == "level":
            return (values == self.at).astype(float)
        if self.kind == "line":
            return values
        return np.maximum(values - self.at, 0) ** (1 if self.kind == "above" else 2)


@dataclass(frozen=True)
class Equation:
    model: Predictor
    intercept: np.ndarray
    terms: list[Term]
    takes_gaps: bool
    """False if the model fills a gap from the patient's other values, or does not fill it."""

    @cached_property
    def by_feature(self) -> dict[str, list[Term]]:
        found: dict[str, list[Term]] = {each.name: [] for each in self.model.inputs}
        for term in self.terms:
            found[term.feature.name].append(term)
        return found

    def effect(self, feature: Input, values: np.ndarray) -> np.ndarray:
        """The sum of the feature's terms: values in the file's units, by logits."""
        parts = (np.outer(t.of(values), t.coefficients) for t in self.by_feature[feature.name])
        return sum(parts, np.zeros((len(values), len(self.intercept))))

    @property
    def decision(self) -> tuple[np.ndarray, np.ndarray]:
        """A slope and a shift for each logit. The largest result wins, and a lone one from 0 up."""
        model = self.model
        rule, ones = model.rule, np.ones(len(self.intercept))
        if rule.threshold is not None:
            return ones, -ones * rule.logit_of(np.clip(rule.threshold, 1e-300, 1 - 1e-16))
        if rule.own_cutoff is None:
            return ones, -np.log(rule.prevalence)
        # The classifier's own decision is on its raw scores, of which the logits are a line.
        steepness = np.maximum(rule.slope * model.inverse_spread, 1e-12)
        if len(ones) == 1:
            return ones, -(rule.bias + steepness * (rule.own_cutoff - model.centre))
        return 1 / steepness, model.centre - rule.bias / steepness

    def logits(self, patients: np.ndarray) -> np.ndarray:
        """`patients` has a column for each input, in the model's units."""
        pairs = zip(self.model.inputs, patients.T, strict=True)
        return self.intercept + sum(self.effect(f, f.to_file_units(v)) for f, v in pairs)


def filling(feature: Input) -> float:
    """What stands in for a gap."""
    return float(f"{feature.to_file_units(feature.usual.typical):.12g}")


def reference_level(feature: Input) -> int:
    """Of two levels, "no" or the first. Of more, the commonest."""
    if len(feature.levels) == 2:
        return feature.levels.index(in_reading_order(feature.levels)[0])
    return int(feature.usual.typical)


def has_linear_end(model: Predictor) -> bool:
    pipeline = model.pipeline
    return not isinstance(pipeline, Blend) and hasattr(final_estimator(pipeline)[1], "coef_")


def equation_of(model: Predictor) -> Equation:
    """It is checked against the model, so a step that it cannot follow gives an error."""
    if not has_linear_end(model):
        raise NoEquationError("its features act together, and not each by a term of its own")
    whole = _for_complete_rows(model)
    if not _agrees(whole, gap_share=0):
        raise NoEquationError(
            "its score is no sum of straight or quadratic terms. That comes of scale=rank or "
            "power, a transform, splines after reduce, or an SVM with more than two classes"
        )
    with suppress(ValueError):  # With impute=none, the model itself takes no gap.
        terms = [*whole.terms, *_gap_terms(model)]
        if _agrees(with_gaps := replace(whole, terms=terms, takes_gaps=True), gap_share=0.2):
            return with_gaps
    return whole


def _for_complete_rows(model: Predictor) -> Equation:
    shapes = [_shape(model, index) for index in range(len(model.inputs))]
    answers = probing.logits_with(model, [values for values, _ in shapes])
    terms: list[Term] = []
    for feature, (values, unfitted), logits in zip(model.inputs, shapes, answers, strict=True):
        terms += _fitted(unfitted, feature.to_file_units(values), logits, model.rule.spread)
    typical = probing.typical_patient(model)[None]
    through_zero = Equation(model, np.zeros(len(model.rule.slope)), terms, takes_gaps=False)
    intercept = model.logits(probing.coded(model, typical)) - through_zero.logits(typical)
    return replace(through_zero, intercept=intercept[0])


def _shape(model: Predictor, index: int) -> tuple[np.ndarray, list[Term]]:
    """The terms that an input may need, and values in the model's units that determine them."""
    feature = model.inputs[index]
    usual = feature.usual
    if feature.levels:
        codes, reference = probing.category_codes(feature), reference_level(feature)
        return codes, [Term(feature, "level", code) for code in codes if code != reference]
    line, knots = Term(feature, "line"), _knots(model, index)
    if not len(knots):
        return np.array([usual.low, usual.high]), [line]
    span = knots[-1] - knots[0]
    edges = [knots[0] - span, *knots, knots[-1] + span]
    values = np.concatenate([np.linspace(a, b, 5) for a, b in pairwise(edges)])
    at = sorted(float(f"{each:.10g}") for each in feature.to_file_units(knots))
    # The spline is flat beyond its outer knots, so only there does the slope jump.
    bends = [Term(feature, "above", each) for each in (at[0], at[-1])]
    return values, [line, *bends, *(Term(feature, "above_squared", each) for each in at)]


def _knots(model: Predictor, index: int) -> np.ndarray:
    """A spline's for this input, brought back through the steps as if they were straight."""
    *steps, (_, classifier) = model.pipeline.steps
    if not (by_column := knots_of(classifier)):
        return np.empty(0)
    usual, ends = model.inputs[index].usual, np.tile(probing.typical_patient(model), (2, 1))
    ends[:, index] = usual.low, usual.high
    X = probing.coded(model, ends)
    for _, step in steps:
        X = step.transform(X)
    for column in by_column.keys() & set(np.flatnonzero(X[0] != X[1]).tolist()):
        shares = (by_column[column] - X[0, column]) / (X[1, column] - X[0, column])
        return np.sort(usual.low + shares * (usual.high - usual.low))
    return np.empty(0)


def _fitted(
    terms: list[Term], values: np.ndarray, logits: np.ndarray, spread: float
) -> Iterator[Term]:
    if not terms:  # A category with one level.
        return
    basis = np.column_stack([term.of(values) for term in terms])
    basis -= basis.mean(axis=0)
    sizes = np.abs(basis).max(axis=0)
    solution = np.linalg.lstsq(basis / sizes, logits - logits.mean(axis=0))[0]
    for term, row, size in zip(terms, solution, sizes, strict=True):
        kept = np.where(np.abs(row) > NEGLIGIBLE * spread, row / size, 0.0)
        yield replace(term, coefficients=tuple(kept.tolist()))


def _gap_terms(model: Predictor) -> Iterator[Term]:
    """Where a gap is worth something else than the value that stands in for it."""
    asked = [np.array([np.nan, each.usual.typical]) for each in model.inputs]
    for feature, (gap, filled) in zip(model.inputs, probing.logits_with(model, asked), strict=True):
        if np.abs(gap - filled).max() > NEGLIGIBLE * model.rule.spread:
            yield Term(feature, "gap", coefficients=tuple((gap - filled).tolist()))


def _agrees(equation: Equation, gap_share: float) -> bool:
    model = equation.model
    patients = probing.random_patients(model, N_CHECKED, gap_share)
    try:
        expected = model.logits(probing.coded(model, patients))
    except ValueError:  # A step of the user's, such as a logarithm, may refuse some of them.
        return False
    # A number may be in any unit, and far from 0.
    margin = TOLERANCE * (model.rule.spread + np.abs(expected - expected.mean(axis=0)))
    return bool((np.abs(equation.logits(patients) - expected) <= margin).all())
