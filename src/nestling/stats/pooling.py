"""A random-effects summary of one metric over sites, as in Debray et al. (2017), BMJ 356:i6460."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special

from nestling.results import Estimate, Pooled
from nestling.stats.intervals import Z

Scale = tuple[Callable[[Any], Any], Callable[[Any], Any]]
SCALES: dict[str, Scale] = {
    "roc_auc": (special.logit, special.expit),
    "calibration_slope": (np.asarray, np.asarray),
    "observed_expected": (np.log, np.exp),
}
"""For each metric that is pooled, the way to a scale on which it is about normal, and back."""
_LARGEST = 700.0


def pool(metric: str, sites: list[Estimate]) -> Pooled:
    """Of two or more. The range for a new site (Higgins et al. 2009) needs three."""
    there, back = SCALES[metric]
    values, errors = np.array([_with_error(each, there) for each in sites]).T
    mean, error, between = random_effects(values, errors**2)

    def around(spread: float, freedom: int) -> Estimate:
        half = special.stdtrit(freedom, 0.975) * spread
        return Estimate(
            *back(np.clip([mean, mean - half, mean + half], -_LARGEST, _LARGEST)).tolist()
        )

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

    between = optimize.brentq(excess, 0, 2 * values.var(ddof=1)) if excess(0) > 0 else 0.0
    weights = 1 / (variances + between)
    return float(np.average(values, weights=weights)), weights.sum() ** -0.5, between


def _with_error(estimate: Estimate, there: Callable[[Any], Any]) -> tuple[float, float]:
    """Our intervals are symmetric on these scales, so either end gives the standard error."""
    with np.errstate(divide="ignore"):
        value, *ends = there(np.array(estimate))
    if estimate.value in estimate[1:]:  # An AUC of 1, or no events, has no place on the scale.
        ends = [
            end for end, plain in zip(ends, estimate[1:], strict=True) if plain != estimate.value
        ]
        value = there((estimate.low + estimate.high) / 2)
    return float(value), float(abs(ends[0] - value) / Z)
