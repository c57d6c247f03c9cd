"""The unfitted estimator behind a component, and the parameters that it has."""

from functools import lru_cache
from typing import Any

from nestling.components import estimators
from nestling.components.building import build
from nestling.data.cells.spelling import find
from nestling.errors import unknown
from nestling.pipeline.families import family_of
from nestling.settings import Component

BY_CLASS = ("class_weight", "class_weights", "sampling_strategy")
"""The ends of the names of arguments that may hold a value for each class."""


def settled(estimator: Any, seed: int, classes: tuple[str, ...] = ()) -> Any:
    """The estimator, with all within it seeded, held to one thread and told the classes' codes."""
    for _, part in estimators.parts_of(estimator):
        family_of(part).settle(part, seed)
    estimators.seed(estimator, seed)
    for name, value in estimator.get_params().items() if classes else ():
        if isinstance(value, dict) and name.endswith(BY_CLASS):
            estimator.set_params(**{name: _by_code(name, value, classes)})
    return estimator


def _by_code(name: str, values: dict, classes: tuple[str, ...]) -> dict[int, Any]:
    """Users name the classes, and an estimator sees them as 0, 1 and so on."""
    coded = dict.fromkeys(range(len(classes)), 1.0) if "class_weight" in name else {}
    for label, value in values.items():
        if (code := find(label, classes)) is None:
            raise unknown(f"class in {name}", label, classes)
        coded[code] = value
    return coded


@lru_cache(maxsize=64)
def parameters(component: Component) -> dict[str, Any]:
    """What can be set or tuned, such as `estimator__C`, with its value before any tuning."""
    return known_parameters(build(component)) if component.target else {}


def known_parameters(estimator: Any) -> dict[str, Any]:
    return {
        prefix + name: value
        for prefix, part in estimators.parts_of(estimator)
        for name, value in family_of(part).parameters(part).items()
    }
