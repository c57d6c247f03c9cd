import pytest

from nestling.cli.lazy_imports import _may_wait


@pytest.mark.parametrize(
    ("importer", "imported", "waits"),
    [
        ("mlflow", "mlflow.genai", True),
        ("sklearn.utils.fixes", "scipy.stats", True),
        ("sklearn.utils.estimator_checks", "sklearn.experimental", False),
        ("mlflow.protos.service_pb2", "scalapb", False),
        ("mlflow.entities", "mlflow.protos.service_pb2", False),
        # Numba and cloudpickle read a module's globals, and would find placeholders there.
        ("nestling.scorers.smo", "numpy", False),
        ("sklearn_of_a_user", "numpy", False),
        (None, "numpy", False),
    ],
)
def test_only_imports_with_no_side_effect_wait(importer, imported, waits):
    assert _may_wait(importer, imported, None) == waits
