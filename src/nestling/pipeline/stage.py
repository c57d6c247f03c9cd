"""A fold part of the way through the pipeline, and the ways in which a step can change it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer

from nestling.scorers.fold import Fold

DERIVED = -1
"""The owner of a column that comes from no single feature."""

Link = tuple[str, Callable[[], Any]]
"""A step's name, and what gives it as a fitted stock transformer. Only a refit needs that."""


@dataclass(frozen=True, eq=False)
class Stage:
    fold: Fold
    owners: np.ndarray
    """The feature that each column comes from."""
    n_numeric: int
    """The leading columns. Those after them are flags for gaps, and one-hot."""
    links: tuple[Link, ...] = ()
    derived_from: frozenset[int] = frozenset()
    """The features behind the DERIVED columns."""
    consulted: frozenset[int] = frozenset()
    """Features that helped to fill or scale others, and so are needed even if not selected."""
    is_standardised: bool = False
    """Whether each numeric column is one feature, in standard deviations."""

    @property
    def nbytes(self) -> int:
        return self.fold.nbytes

    @cached_property
    def features(self) -> frozenset[int]:
        """Those that reach the next step."""
        return frozenset(self.owners[self.owners != DERIVED].tolist()) | self.derived_from

    @property
    def numeric(self) -> np.ndarray:
        """The numeric columns of the fitted rows."""
        return self.fold.X_fit[:, : self.n_numeric]

    @property
    def numeric_features(self) -> frozenset[int]:
        return frozenset(self.owners[: self.n_numeric].tolist()) - {DERIVED}

    def mapped(
        self,
        change: Callable[[np.ndarray], Any],
        link: Link,
        X_fit: np.ndarray | None = None,
        **facts: Any,
    ) -> Self:
        """With every row changed, unless `X_fit` is given. `facts` are the fields that differ."""
        fold = self.fold
        X = _matrix(change(fold.X_fit) if X_fit is None else X_fit)
        real = X if fold.X_real is fold.X_fit else _matrix(change(fold.X_real))
        # The final fit has no test rows, and scikit-learn refuses an empty table.
        test = _matrix(change(fold.X_test)) if len(fold.X_test) else X[:0]
        changed = replace(fold, X_fit=X, X_real=real, X_test=test)
        return replace(self, fold=changed, links=(*self.links, link), **facts)

    def keeping(self, name: str, columns: np.ndarray) -> Self:
        """With only these columns, which are in order."""
        blank = np.zeros((1, len(self.owners)))
        return self.mapped(
            lambda X: X.take(columns, axis=1),
            (name, lambda: ColumnTransformer([("keep", "passthrough", columns)]).fit(blank)),
            owners=self.owners[columns],
            n_numeric=int((columns < self.n_numeric).sum()),
        )

    def with_numeric(
        self, name: str, fitted: Any, owners: np.ndarray | None = None, trained: Any = None
    ) -> Self:
        """With the numeric columns transformed. Without `owners`, the new ones are DERIVED.

        `trained` is what fitting gave for the fitted rows. A target encoder cross-fits those.
        """
        n, width, example = self.n_numeric, len(self.owners), self.fold.X_fit[:1].copy()

        def change(X: np.ndarray) -> np.ndarray:
            numeric = _matrix(fitted.transform(X[:, :n].copy()))
            return numeric if n == width else np.hstack([numeric, X[:, n:]])

        def stock() -> Any:
            if n == width and isinstance(fitted.transform(example.copy()), np.ndarray):
                return fitted
            # A ColumnTransformer would fit its parts again, but it leaves a function alone.
            parts = [("numeric", FunctionTransformer(fitted.transform), slice(n))]
            return ColumnTransformer(parts, remainder="passthrough", sparse_threshold=0).fit(
                example
            )

        X_fit = None if trained is None else np.hstack([_matrix(trained), self.fold.X_fit[:, n:]])
        stage = self.mapped(change, (name, stock), X_fit, is_standardised=False)
        n_new = stage.fold.X_fit.shape[1] - (width - n)
        if owners is None or len(owners) != n_new:
            owners = np.full(n_new, DERIVED)
            stage = replace(stage, derived_from=self.derived_from | self.numeric_features)
        return replace(stage, owners=np.concatenate([owners, self.owners[n:]]), n_numeric=n_new)


def _matrix(X: Any) -> np.ndarray:
    return np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X, dtype=float)
