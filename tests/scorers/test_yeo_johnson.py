import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import PowerTransformer

from nestling.scorers.yeo_johnson import fit_powers


@given(st.integers(0, 9999), st.integers(20, 300), st.sampled_from([1e-3, 1, 40, 1e5]))
def test_it_transforms_as_scikit_learn_does(seed, n, unit):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(8, n))
    columns = [z[0], np.exp(z[1]), -np.exp(z[2]), 8 + z[3], z[4] > 1, np.round(2 * z[5]), 0 * z[6]]
    X = np.column_stack([*(unit * each for each in columns), 2010 + np.round(3 * z[7])])
    X[0, 1] = np.nan
    ours, theirs = fit_powers(PowerTransformer(), X), PowerTransformer().fit(X)
    assert vars(ours).keys() == vars(theirs).keys()
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-3)
