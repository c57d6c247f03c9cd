import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nestling.errors import NestlingError
from nestling.nested.designs.design import Splittable
from nestling.nested.designs.folds import Nested
from nestling.nested.designs.splits import holdouts, k_folds
from nestling.nested.permutation import permutation_test, shuffled_rows
from nestling.nested.plan import plan_studies
from nestling.settings import CrossValidation

CV = CrossValidation(outer=5, repeats=2, inner=3, inner_repeats=2, test_size=0.2)


def patients(seed, n_classes, mixed):
    rng = np.random.default_rng(seed)
    blocks = rng.permutation(np.repeat(np.arange(60), rng.integers(1, 7, 60)))
    y = np.where(blocks < 12 * (n_classes - 1), blocks // 12 + 1, 0)
    return (np.where(rng.random(len(y)) < 0.15, 0, y) if mixed else y), blocks


@given(st.integers(0, 10**6), st.integers(2, 4), st.booleans())
def test_no_patient_crosses_a_split_and_every_fold_holds_every_class(seed, n_classes, mixed):
    y, blocks = patients(seed, n_classes, mixed)
    studies = plan_studies(Nested(CV), Splittable(None, y, blocks), [seed])
    for study in studies:
        (outer,) = study.tests
        for split in study.tuning + [outer] * (study is not studies[-1]):
            assert not set(blocks[split.train]) & set(blocks[split.test])
            assert set(y[split.test]) == set(y[split.train]) == set(range(n_classes))
        for split in study.tuning:
            assert sorted([*split.train, *split.test]) == list(outer.train)
    tested = np.concatenate([study.tests[0].test for study in studies])
    assert (np.bincount(tested) == CV.repeats).all()


@pytest.mark.parametrize("seed", range(20))
def test_ten_positive_patients_give_every_fold_two(seed):
    blocks = np.repeat(np.arange(100), np.random.default_rng(seed).integers(1, 9, 100))
    y = (blocks < 10).astype(int)
    splits = k_folds(y, blocks, np.arange(len(y)), 5, 2, [seed])
    assert [len(set(blocks[s.test][y[s.test] == 1])) for s in splits] == [2] * 10
    assert len({frozenset(split.test) for split in splits}) == 10


@pytest.mark.parametrize("share", [0.1, 0.2, 0.3, 0.5])
def test_a_holdout_takes_its_share_of_each_class(share):
    y = (np.arange(195) < 48).astype(int)
    for split in holdouts(y, np.arange(195), share, 3, [0]):
        assert np.bincount(y[split.test]) == pytest.approx([147 * share, 48 * share], abs=1)


@pytest.mark.parametrize("share", [0.1, 0.2, 0.35])
def test_every_patient_is_as_likely_to_be_held_out(share):
    blocks = np.repeat(np.arange(50), [40, 25, *[3] * 12, 60, *[1] * 35])
    splits = holdouts((blocks < 14).astype(int), blocks, share, 1000, [0])
    times = np.bincount(np.concatenate([np.unique(blocks[split.test]) for split in splits]))
    assert times / 1000 == pytest.approx([share] * 50, abs=4 * (share * (1 - share) / 1000) ** 0.5)


def test_too_few_positive_patients_are_refused_with_counts(make_table, evaluate):
    groups = np.repeat(np.arange(8), 10)
    table = make_table(80).assign(outcome=(groups < 2).astype(int))
    with pytest.raises(NestlingError, match=r"2 of 8 patients \(20 rows\).*cv.outer=3 cv.inner=2"):
        evaluate(table, groups, **{"cv.outer": 5})


def test_the_setting_that_a_refusal_offers_works(make_table, evaluate):
    table = make_table(80, events=0.05)
    with pytest.raises(NestlingError, match=r"This would work: cv\.outer=4 cv\.inner=3"):
        evaluate(table, **{"cv.outer": 5, "cv.inner": 5})
    assert len(evaluate(table, **{"cv.outer": 4, "cv.inner": 3}).studies) == 4


@given(st.integers(0, 10**6), st.booleans())
def test_permutations_move_labels_between_whole_patients(seed, mixed):
    y, blocks = patients(seed, 2, mixed)
    shuffled = y[shuffled_rows(y, blocks, np.random.default_rng(seed))]

    def per_patient(labels):
        return sorted(np.bincount(blocks, labels) / np.bincount(blocks))

    assert per_patient(shuffled) == per_patient(y)
    assert (shuffled != y).any()


def test_the_p_value_counts_ties_and_the_observed_score():
    assert permutation_test(0.7, [0.5, 0.7, 0.8, 0.6], 1).p_value == 3 / 5
    assert permutation_test(0.1, [0.5, 0.7, 0.8, 0.6], -1).p_value == 1 / 5
