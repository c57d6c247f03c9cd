"""An interval for a user's own metric, which has no formula for its variance."""

import math

import numpy as np
from scipy import special

from nestling.errors import NestlingError
from nestling.predictions import Predictions
from nestling.results import Estimate
from nestling.stats.intervals import patients_by_class
from nestling.stats.metrics import Metric, Scored
from nestling.stats.metrics.own import extremes

N_SAMPLES = 200
"""Enough for a standard error, to within 5%."""


def replicates(metric: Metric, outer: Predictions) -> list[float]:
    """The metric in samples of whole patients. Jobs on the same splits get the same samples."""
    rng = np.random.default_rng(0)
    patients, patient = np.unique(outer.group, return_inverse=True)
    values = []
    for _ in range(N_SAMPLES):
        times = np.bincount(rng.integers(len(patients), size=len(patients)), None, len(patients))
        sample = outer.take(np.repeat(np.arange(len(patient)), times[patient]))
        values.append(metric.value(Scored.of(sample)))
    return values


def covariance(samples: list[list[float]]) -> np.ndarray:
    """Between several jobs' replicates, over the samples in which all have a value."""
    table = np.array(samples)
    table = table[:, np.isfinite(table).all(axis=0)]
    if table.shape[1] < N_SAMPLES / 2:
        raise NestlingError("The metric has no value in most bootstrap samples.")
    return np.atleast_2d(np.cov(table))


def estimate(metric: Metric, outer: Predictions, samples: list[float], factor: float) -> Estimate:
    """A t interval, which stops at the perfect and the worst score if no sample passed them."""
    scored, freedom = Scored.of(outer), max(patients_by_class(outer).min() - 1, 1)
    value = metric.value(scored)
    half = special.stdtrit(freedom, 0.975) * math.sqrt(factor * covariance([samples])[0, 0])
    floor, ceiling = sorted(extremes(metric, scored))
    low, high = value - half, value + half
    if floor <= np.nanmin([value, *samples]):
        low = max(low, floor)
    if ceiling >= np.nanmax([value, *samples]):
        high = min(high, ceiling)
    return Estimate(value, float(low), float(high))
