import numpy as np
import pytest

from nestling.config.compose import compose_method
from nestling.config.overrides import split_pairs
from nestling.data.load import load


@pytest.fixture
def load_with(folder, write_record):
    random = np.random.default_rng(0)
    for number in range(12):
        heart_rate = 140 + 20 * np.sin(random.normal(0, 0.05, 60 * 240).cumsum())
        heart_rate[-500 : -400 + 10 * number] = 0
        write_record(
            str(1001 + number), heart_rate, ph=[7.05, 7.06][number % 2], weeks=37 + number % 5
        )
    return lambda *arguments: load(
        compose_method(split_pairs([*arguments, f"dataset.path='{folder}'"])).dataset
    )


def test_the_variants_differ_from_the_baseline_as_their_names_say(load_with):
    baseline = load_with("dataset=ctu_uhb")
    assert baseline.y.tolist() == [1, 0] * 6
    pruned = set(baseline.features)
    assert set(load_with("dataset=ctu_uhb_age").features) ^ pruned == {"gestational_age"}

    everything = set(load_with("dataset=ctu_uhb_all", "dataset.filter='segment <= 2'").features)
    assert everything > pruned | {"segment", "energy_total"}
    assert not everything & {"record", "pH", "gestational_age"}

    grouped = load_with("dataset=ctu_uhb_segments")
    assert np.bincount(grouped.groups).tolist() == [8] * 12
    ungrouped = load_with("dataset=ctu_uhb_segments", "dataset.group=none")
    assert ungrouped.splits_patients
    assert "record" not in ungrouped.features
