"""A random-effects summary of one metric over sites, as in Debray et al. (2017), BMJ 356:i6460."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
from scipy import special

from nestling.results import Estimate, Pooled
from nestling.stats.intervals import Z

Scale = tuple[Callable[[Any], Any], Callable[[Any], Any]]
SCALES: dict[str, Scale] = {
    "roc_auc": (special.logit, special.expit),
    "c_index": (special.logit, special.expit),
    "rmse": (
        lambda value: np.log(np.maximum(value, 1e-300)),
        lambda logs: np.exp(np.minimum(logs, 700)),
    ),
    "mean_error": (np.asarray, np.asarray),
    "calibration_slope": (np.asarray, np.asarray),
    "observed_expected": (np.log, lambda logs: np.exp(np.minimum(logs, 700))),
}
"""For each metric that is pooled, the way to a scale on which it is about normal, and back."""


def pool(metric: str, sites: list[Estimate]) -> Pooled:
    """Pool two sites or more. The range for a new site (Higgins et al. 2009) needs three."""
    back = SCALES[metric][1]
    values, errors = np.array([_with_error(metric, each) for each in sites]).T
    mean, error, between = random_effects(values, errors**2)

    def around(spread: float, freedom: int) -> Estimate:
        half = special.stdtrit(freedom, 0.975) * spread
        return Estimate(*back(np.array([mean, mean - half, mean + half])).tolist())

    n = len(sites)
    new_site = around(math.sqrt(between + error**2), n - 2) if n > 2 else None
    return Pooled(n_sites=n, mean=around(error, n - 1), new_site=new_site)


def random_effects(values: np.ndarray, variances: np.ndarray) -> tuple[float, float, float]:
    """The mean, its standard error, and the variance between sites of Paule and Mandel (1982).

    With that variance, a t interval on this error is Hartung and Knapp's, kept from narrowing.
    """

    def excess(between: float) -> float:
        weights = 1 / (variances + between)
        return weights @ (values - np.average(values, weights=weights)) ** 2 - (len(values) - 1)

    between = scipy.optimize.brentq(excess, 0, 2 * values.var(ddof=1)) if excess(0) > 0 else 0.0
    weights = 1 / (variances + between)
    return float(np.average(values, weights=weights)), weights.sum() ** -0.5, between


def _with_error(metric: str, estimate: Estimate) -> tuple[float, float]:
    """Our intervals are symmetric on these scales, so either end gives the standard error.

    No events, or an AUC of 0 or 1, has no place on its scale, and gets half a patient on each side.
    The other end of its interval tells how many patients stand behind it.
    """
    value, low, high = estimate
    if metric == "observed_expected" and value == 0:
        return math.log(0.5 / (Z**2 / high + 0.5)), math.sqrt(1 / 0.5)
    if metric in ("roc_auc", "c_index") and value in (0, 1):
        reach = high - low
        n = Z**2 * (1 - reach) / reach
        return (2 * value - 1) * math.log((n + 0.5) / 0.5), math.sqrt(1 / (n + 0.5) + 1 / 0.5)
    centre, end = SCALES[metric][0](np.array([value, low]))
    return float(centre), max(float((centre - end) / Z), 1e-150)
