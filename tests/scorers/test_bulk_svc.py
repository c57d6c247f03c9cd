import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from nestling.scorers.bulk_svc import in_bulk


@given(st.integers(0, 999), st.sampled_from(["scale", 1e-5, 0.1, 30.0]), st.integers(1, 5000))
def test_it_scores_as_libsvm_does(seed, gamma, n_new):
    rng = np.random.default_rng(seed)
    X, new = rng.normal(size=(120, 4)), rng.normal(size=(n_new, 4))
    model = make_pipeline(StandardScaler(), SVC(C=50, gamma=gamma, class_weight="balanced"))
    model.fit(X, X[:, 0] + rng.normal(size=120) > 0.5)
    stand_in = in_bulk(model)
    assert type(stand_in[-1]) is not SVC and type(model[-1]) is SVC
    np.testing.assert_allclose(
        stand_in.decision_function(new), model.decision_function(new), atol=1e-9
    )


def test_other_models_are_left_alone():
    X = np.arange(12.0)[:, None]
    for model in SVC().fit(X, np.arange(12) % 3), SVC(kernel="linear").fit(X, np.arange(12) % 2):
        assert in_bulk(model) is model
