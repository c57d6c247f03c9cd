"""What moves each patient's log-odds away from a typical patient's: Shapley values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nestling.data.cells.labels import numbered
from nestling.errors import NestlingError, missing_extra
from nestling.explaining import probing
from nestling.explaining.equation import has_linear_end
from nestling.predictor.fitted import Blend, Fitted
from nestling.predictor.model import Predictor, Reading
from nestling.scorers.bulk_svc import in_bulk

MAX_EXPLAINED = 500
"""The most features to explain. The work for each patient grows with its square."""
N_LARGEST = 5
BATCH = 200
"""Patients at a time."""

Game = Callable[[np.ndarray], np.ndarray]
"""From masks by inputs to masks by patients: the log-odds with only the marked values their own."""


class Explanation(NamedTuple):
    """A row for each row that was read. One with no prediction is NaN."""

    baseline: np.ndarray
    contributions: pd.DataFrame
    """With the baseline they sum to the log-odds of one class against another."""
    odds_of: np.ndarray
    against: np.ndarray
    """The event and the other class or, with more, the predicted and the likeliest other."""

    def in_full(self, with_classes: bool = True) -> pd.DataFrame:
        heading = pd.DataFrame(self._heading(with_classes))
        table = pd.concat([heading, self.contributions], axis=1)
        return table.set_axis(numbered(list(table.columns)), axis=1)

    def largest(self, with_classes: bool) -> pd.DataFrame:
        values, names = self.contributions.to_numpy(), np.array(self.contributions.columns)
        order = np.argsort(-np.abs(values), axis=1, kind="stable")
        ranked, columns = np.take_along_axis(values, order, 1), self._heading(with_classes)
        for place in range(min(N_LARGEST, len(names))):
            counts = np.abs(ranked[:, place]) > 0
            columns[f"feature_{place + 1}"] = pd.Series(names[order[:, place]]).where(counts)
            columns[f"contribution_{place + 1}"] = ranked[:, place]
        others = np.where(np.isnan(self.baseline), np.nan, ranked[:, N_LARGEST:].sum(axis=1))
        return pd.DataFrame(columns | {"contribution_others": others})

    def _heading(self, with_classes: bool) -> dict[str, Any]:
        classes = {"odds_of": self.odds_of, "against": self.against} if with_classes else {}
        return classes | {"baseline": self.baseline}


def explain(model: Predictor, reading: Reading) -> Explanation:
    n_inputs, n_rows = len(model.inputs), len(reading.X)
    if n_inputs > MAX_EXPLAINED:
        raise NestlingError(
            f"Explanations take up to {MAX_EXPLAINED} features, and the model uses {n_inputs:,}."
        )
    baseline, values = np.full(n_rows, np.nan), np.full((n_rows, n_inputs), np.nan)
    classes = np.full((n_rows, 2), None)
    names = np.array(model.classes or (None, None), dtype=object)
    patient_of = np.arange(n_rows) if reading.patients is None else reading.patients
    batch_of = np.where(reading.is_withheld, -1, patient_of // BATCH)
    quick = _quickened(model)
    for batch in np.unique(batch_of[batch_of >= 0]):
        rows = np.flatnonzero(batch_of == batch)
        patients = np.unique(patient_of[rows], return_inverse=True)[1]
        pairs = _pairs(model, reading.X[rows], patients)
        own = reading.X[np.ix_(rows, probing.positions(model))]
        differs = np.zeros((len(pairs), n_inputs), bool)
        np.logical_or.at(differs, patients, own != probing.typical_patient(model))
        start, shares = _shapley(partial(_play, quick, own, patients, pairs), differs, model)
        baseline[rows], values[rows] = start[patients], shares[patients]
        classes[rows] = names[pairs[patients]]
    contributions = pd.DataFrame(values, columns=[each.name for each in model.inputs])
    return Explanation(baseline, contributions, *classes.T)


def _quickened[T: Fitted](model: T) -> T:
    pipeline, quick = model.pipeline, replace(model)
    if isinstance(pipeline, Blend):
        members = {name: _quickened(each) for name, each in pipeline.members.items()}
        quick.pipeline = Blend(members, pipeline.weights)
    else:
        quick.pipeline = in_bulk(pipeline)
    return quick


def _pairs(model: Predictor, X: np.ndarray, patients: np.ndarray) -> np.ndarray:
    predicted, chances = model.predict_coded(X, patients)
    if chances.shape[1] == 2:
        return np.tile([1, 0], (len(chances), 1))
    chances[np.arange(len(chances)), predicted] = -1
    return np.column_stack([predicted, chances.argmax(axis=1)])


def _play(
    model: Predictor, own: np.ndarray, patients: np.ndarray, pairs: np.ndarray, masks: np.ndarray
) -> np.ndarray:
    typical, everyone, parts = probing.typical_patient(model), np.arange(len(pairs)), []
    step = max(1, probing.MAX_CELLS // (len(own) * len(model.features)))
    for some in np.split(masks, range(step, len(masks), step)):
        mixed = np.where(some[:, None] > 0.5, own, typical).reshape(-1, own.shape[1])
        apart = np.add.outer(len(pairs) * np.arange(len(some)), patients).ravel()
        logits = model.logits(probing.coded(model, mixed), apart).reshape(len(some), len(pairs), -1)
        if logits.shape[2] == 1:
            parts.append(logits[:, :, 0])
        else:
            parts.append(logits[:, everyone, pairs[:, 0]] - logits[:, everyone, pairs[:, 1]])
    return np.concatenate(parts)


def _shapley(game: Game, differs: np.ndarray, model: Predictor) -> tuple[np.ndarray, np.ndarray]:
    """Each patient's baseline and contributions. A typical value contributes nothing."""
    n_inputs = differs.shape[1]
    start, end = game(np.outer([0, 1], np.ones(n_inputs)))
    values = None
    if has_linear_end(model):
        values = (game(np.eye(n_inputs)) - start).T
    if values is None or not np.allclose(start + values.sum(axis=1), end, rtol=1e-9, atol=1e-9):
        values = _sampled(game, n_inputs)
    # Sampling gives such values a little noise, which goes back to the others.
    noise = (values * ~differs).sum(axis=1) / np.maximum(differs.sum(axis=1), 1)
    return start, np.where(differs, values + noise[:, None], 0.0)


def _sampled(game: Game, n_inputs: int) -> np.ndarray:
    """KernelSHAP, with each patient as one output, so that all share the calls to the model."""
    try:
        import shap
    except ImportError:
        raise missing_extra("Explaining a model that is not additive", "explain") from None
    # It draws from NumPy's global generator, which belongs to the host program.
    state = np.random.get_state()
    np.random.seed(0)
    try:
        explainer = shap.KernelExplainer(game, np.zeros((1, n_inputs)))
        values = explainer.shap_values(
            np.ones(n_inputs), nsamples=6 * n_inputs + 400, l1_reg=False, silent=True
        )
    finally:
        np.random.set_state(state)
    return np.reshape(values, (n_inputs, -1)).T
