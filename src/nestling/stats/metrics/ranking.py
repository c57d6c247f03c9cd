"""AUC and average precision.

They are means over test sets, since scores from different models do not rank against each other.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from nestling.scorers.compiled import compiled
from nestling.stats.metrics.metric import Metric
from nestling.stats.metrics.scored import Scored, events


def _areas(scored: Scored) -> tuple[float, float]:
    found = []
    for event in events(scored.n_classes):
        scores = np.ascontiguousarray(scored.probabilities[:, event])
        order, is_event = np.argsort(scores), scored.y == event
        found.append(_walk_ranking(scores, order, is_event, scored.fold, scored.weights))
    return sum(each[0] for each in found) / len(found), sum(each[1] for each in found) / len(found)


@compiled(allocates=True)
def _walk_ranking(
    scores: np.ndarray,
    order: np.ndarray,
    is_event: np.ndarray,
    fold: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, float]:
    """One walk down the ranking serves every fold. Each keeps its own open run of tied scores."""
    n_folds = 1
    for each in fold:
        n_folds = max(n_folds, each + 1)
    tp, fp, tied_tp = np.zeros(n_folds), np.zeros(n_folds), np.zeros(n_folds)
    tied_fp, last = np.zeros(n_folds), np.zeros(n_folds)
    area, precision = np.zeros(n_folds), np.zeros(n_folds)
    # The steps past the last row close each fold's last run.
    for place in range(len(order) - 1, -1 - n_folds, -1):
        row = order[max(place, 0)]
        f = fold[row] if place >= 0 else -1 - place
        if (place < 0 or scores[row] != last[f]) and tied_tp[f] + tied_fp[f] > 0:
            area[f] += tied_fp[f] * (tp[f] + tied_tp[f] / 2)
            tp[f], fp[f] = tp[f] + tied_tp[f], fp[f] + tied_fp[f]
            precision[f] += tied_tp[f] * tp[f] / (tp[f] + fp[f])
            tied_tp[f] = tied_fp[f] = 0
        last[f] = scores[row]
        tied_tp[f] += weights[row] if is_event[row] else 0.0
        tied_fp[f] += 0.0 if is_event[row] else weights[row]
    auc = average_precision = counted = 0.0
    for f in range(n_folds):
        if tp[f] * fp[f] > 0:
            auc += area[f] / (tp[f] * fp[f])
            average_precision += precision[f] / tp[f]
            counted += 1
    return auc / counted, average_precision / counted


def _influences(scored: Scored) -> np.ndarray:
    total, fold, counts = np.zeros((2, len(scored.y))), scored.fold, scored.weights > 0
    for event in events(scored.n_classes):
        is_event = scored.y == event
        n_events = np.bincount(fold, is_event & counts)
        # A site may lack a class, and then ranks nothing.
        ranked = ((n_events > 0) & (n_events < np.bincount(fold, counts)))[fold] & counts
        split = np.unique(fold[ranked], return_inverse=True)[1]
        total[:, ranked] += _event_influences(
            scored.probabilities[ranked, event], is_event[ranked], split, scored.weights[ranked]
        )
    return total / len(events(scored.n_classes))


def _event_influences(
    scores: np.ndarray, is_event: np.ndarray, split: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each entry's influence on AUC and on average precision. Every test set holds both classes."""
    # A run is the entries of one test set that share a score. Runs go from the highest score down.
    rank = np.unique(-scores, return_inverse=True)[1]
    keys, run = np.unique(split * len(scores) + rank, return_inverse=True)
    owner = keys // len(scores)
    n_splits = owner[-1] + 1

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(owner, values)[owner]

    def running(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(owner, values)
        return values.cumsum() - (sums.cumsum() - sums)[owner]

    def from_here_down(values: np.ndarray) -> np.ndarray:
        return total(values) - running(values) + values

    hits, others = np.bincount(run, weights * is_event), np.bincount(run, weights * ~is_event)
    n_events, n_others = total(hits), total(others)
    tp, fp = running(hits), running(others)
    beaten, beaten_by = 1 - (fp - others / 2) / n_others, (tp - hits / 2) / n_events
    precision, share = tp / (tp + fp), hits / n_events
    # Centred on the mean of all test sets: one with two events has little spread about its own.
    auc, average = share @ beaten / n_splits, share @ precision / n_splits
    gain = from_here_down(share * (1 - precision) / (tp + fp))
    loss = from_here_down(share * precision / (tp + fp))
    of_event = np.array([(beaten - auc) / n_events, (precision - average) / n_events + gain])
    of_other = np.array([(beaten_by - auc) / n_others, -loss])
    return weights * np.where(is_event, of_event[:, run], of_other[:, run]) / n_splits


def _without_own_credit(scored: Scored, average_precision: float) -> float:
    """Each event counts towards its own precision, which flatters a small test set."""
    ranks = pd.DataFrame(-scored.probabilities).groupby(scored.fold).rank(method="max").to_numpy()
    own = float(np.mean([np.mean(1 / ranks[scored.y == k, k]) for k in events(scored.n_classes)]))
    return max(average_precision - own, 0) / (1 - own) if own < 1 else average_precision


def _concordance(scored: Scored) -> tuple[float, np.ndarray]:
    """Over the pairs that share a test set, with its influence. NaN if no test set has a pair."""
    found = []
    for event in events(scored.n_classes):
        is_event = scored.y == event
        right, pairs = np.zeros((2, len(is_event)))
        for split in np.unique(scored.fold):
            own = scored.fold == split
            rank = np.unique(scored.probabilities[own, event], return_inverse=True)[1]
            hit, weights = is_event[own], scored.weights[own]
            hits, others = np.bincount(rank, weights * hit), np.bincount(rank, weights * ~hit)
            below, above = others.cumsum() - others / 2, hits.sum() - hits.cumsum() + hits / 2
            right[own] = weights * np.where(hit, below[rank], above[rank])
            pairs[own] = weights * np.where(hit, others.sum(), hits.sum())
        if not pairs.any():
            return np.nan, pairs
        value = float(np.clip(right.sum() / pairs.sum(), 0, 1))
        found.append((value, (right - value * pairs) / (pairs.sum() / 2)))
    return float(np.mean([each[0] for each in found])), np.mean([each[1] for each in found], axis=0)


_PAIRED_AUC = Metric(
    name="roc_auc",
    label="AUC",
    value=lambda scored: scored.shared(_concordance)[0],
    influence=lambda scored: scored.shared(_concordance)[1],
    # An AUC of one half has the variance of a proportion on this many.
    patients=lambda n: n.behind_mean(3 * (n.actual * n.rest / n.total)),
)
METRICS = (
    replace(
        _PAIRED_AUC,
        value=lambda scored: scored.shared(_areas)[0],
        influence=lambda scored: scored.shared(_influences)[0],
        by_pairs=_PAIRED_AUC,
    ),
    Metric(
        name="average_precision",
        label="average precision",
        brief="AP",
        value=lambda scored: scored.shared(_areas)[1],
        influence=lambda scored: scored.shared(_influences)[1],
        patients=lambda n: n.behind_mean(n.actual),
        unflattered=_without_own_credit,
    ),
)
