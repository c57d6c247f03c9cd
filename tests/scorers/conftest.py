import numpy as np
import pytest
from scipy.stats import rankdata

from nestling.pipeline.learner import Learner
from nestling.scorers import reference
from nestling.scorers.cache import Cache
from nestling.scorers.fold import Fold


class Table:
    """Five scaled folds of a seeded table, with the test labels of each."""

    def __init__(self, seed=0, counts=(130, 50), columns=6, quirk=None):
        random = np.random.default_rng(seed)
        y = np.repeat(np.arange(len(counts)), counts)
        centres = random.normal(size=(len(counts), columns)) * 1.3 / np.sqrt(columns)
        X = random.normal(size=(len(y), columns)) + centres[y]
        if quirk == "constant":
            X[:, 0] = 3
        elif quirk == "ties":
            X = X.round()
        elif quirk == "duplicates":
            X[1::4] = X[::4][: len(X[1::4])]
        part = np.arange(len(y)) % 5
        order = random.permutation(len(y))
        X, y, part = X[order], y[order], part[order]
        self.folds, self.labels = [], []
        for k in range(5):
            train = part != k
            spread = X[train].std(axis=0)
            scaled = (X - X[train].mean(axis=0)) / np.where(spread > 0, spread, 1)
            real = fit = scaled[train]
            rows = np.arange(len(real))
            if quirk == "oversampled":
                rows = np.concatenate([rows, np.flatnonzero(y[train] == 1)])
                fit = real[rows]
            elif quirk == "undersampled":
                fewest = np.bincount(y[train]).min()
                rows = np.concatenate([rows[y[train] == c][:fewest] for c in range(len(counts))])
                fit = real[rows]
            self.folds.append(Fold(fit, y[train][rows], real, scaled[~train]))
            self.labels.append(y[~train])

    def scores(self, estimator, params, fast, cache=None):
        cache = cache or Cache(2**26)
        return [Learner(estimator()).score(params, fold, cache, fast) for fold in self.folds]

    def auc(self, scores):
        areas = []
        for each, y in zip(scores, self.labels, strict=True):
            events = np.eye(y.max() + 1, dtype=bool)[y, -each.test.shape[1] :]
            for ranks, event in zip(rankdata(each.test, axis=0).T, events.T, strict=True):
                areas.append((ranks[event].mean() - (event.sum() + 1) / 2) / (~event).sum())
        return np.mean(areas)

    def fast_scores(self, estimator, params):
        """Fails if the fit is handed to the reference, which would agree with itself."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(reference, "score", lambda *_: pytest.fail("the reference was used"))
            return self.scores(estimator, params, True)

    def assert_agreement(self, estimator, params):
        """Holds the trial's AUC to the reference's, and returns each fold's two results."""
        ours, theirs = self.fast_scores(estimator, params), self.scores(estimator, params, False)
        assert self.auc(ours) == pytest.approx(self.auc(theirs), abs=0.005)
        for a, b in zip(ours, theirs, strict=True):
            assert a.test.shape == b.test.shape
            assert np.shape(a.train) == np.shape(b.train)
        return list(zip(ours, theirs, strict=True))


@pytest.fixture(scope="session")
def table():
    return Table
