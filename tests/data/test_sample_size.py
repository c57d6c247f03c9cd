import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nestling.data.sample_size import count_patients, n_parameters, needed


def test_it_gives_the_sizes_of_the_pmsampsize_example():
    """24 parameters, a prevalence of 0.174 and a Cox-Snell R² of 0.288."""
    most = 1 - (0.174**0.174 * 0.826**0.826) ** 2
    need = needed([826, 174], 24, 0.288 / most)
    assert (need.by_criterion, need.patients, need.of_rarest) == ((623, 662, 221), 662, 116)


@given(st.lists(st.integers(5, 500), min_size=3, max_size=5), st.integers(1, 50))
def test_every_pair_of_classes_gets_what_it_would_need_alone(counts, parameters):
    scale = needed(counts, parameters).patients / sum(counts)
    for pair in np.random.default_rng(0).permuted(np.tile(counts, (5, 1)), axis=1)[:, :2].tolist():
        assert scale * sum(pair) >= max(needed(pair, parameters).by_criterion[:2]) - 1


def test_a_category_has_a_parameter_for_each_level_but_one():
    assert n_parameters(["age", "sex", "ward"], {"sex": "fm", "ward": "abcd"}) == 5


def test_a_patient_whose_outcome_changes_counts_once():
    y, patients = np.array([0, 1, 0, 0, 0, 1]), np.array([0, 0, 1, 1, 2, 3])
    assert count_patients(y, patients, 2) == [2, 2]
