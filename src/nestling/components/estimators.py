"""What Nestling does to any scikit-learn estimator, with `clone` and `set_params`."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import clone

from nestling.components.building import seed_splitter


def parts_of(estimator: Any) -> Iterator[tuple[str, Any]]:
    """The estimator and all within it, each with the prefix of its parameters."""
    yield "", estimator
    for name, value in estimator.get_params().items():
        if hasattr(value, "get_params") and not isinstance(value, type):
            yield f"{name}__", value


def seed(estimator: Any, number: int) -> None:
    """Fix every source of chance that the user has left open."""
    params = estimator.get_params()
    unset = [k for k, v in params.items() if k.rpartition("__")[2] == "random_state" and v is None]
    estimator.set_params(**dict.fromkeys(unset, number))
    for value in params.values():
        if hasattr(value, "get_n_splits"):
            seed_splitter(value, number)


def unfitted(estimator: Any) -> Any:
    # CatBoost copies its lists and dictionaries, which `clone` takes for a fault.
    if type(estimator).__module__.startswith("catboost."):
        return type(estimator)(**estimator.get_params())
    return clone(estimator)


def with_params(template: Any, params: dict[str, Any]) -> Any:
    """A new, unfitted copy. The second clone is for classes that use arguments in `__init__`."""
    return unfitted(unfitted(template).set_params(**params)) if params else unfitted(template)


def fit_transform(transformer: Any, X: Any, y: Any) -> Any:
    if hasattr(transformer, "fit_transform"):
        return transformer.fit_transform(X, y)
    transformer.fit(X, y)
    return transformer.transform(X)
