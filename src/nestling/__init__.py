"""Nested cross-validation sweeps for small, imbalanced clinical tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nestling.garbage import rarely_collected

if TYPE_CHECKING:
    from nestling.api.estimator import TunedClassifier
    from nestling.api.judging import compare, write_report
    from nestling.api.models import load_model, register
    from nestling.api.running import evaluate, run

__all__ = [
    "TunedClassifier",
    "compare",
    "evaluate",
    "load_model",
    "register",
    "run",
    "write_report",
]
_MODULES = {
    "TunedClassifier": "estimator",
    "compare": "judging",
    "evaluate": "running",
    "load_model": "models",
    "register": "models",
    "run": "running",
    "write_report": "judging",
}


def __getattr__(name: str) -> Any:
    # Lazy, so that `nestling --help` and `nestling.samplers` load neither MLflow nor Hydra.
    if name not in _MODULES:
        raise AttributeError(f"module 'nestling' has no attribute '{name}'")
    with rarely_collected():
        return getattr(import_module(f"nestling.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
