"""Each refusal's advice is typed as printed. It must work, and lose only what it names."""

import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nestling.config.compose import compose_method
from nestling.config.overrides import split_pairs
from nestling.data import wording
from nestling.data.load import load
from nestling.errors import NestlingError

SIZE = 200
ROW = np.arange(SIZE)


def spoilt(values, *cells):
    return pd.Series(values, dtype=object).mask(ROW < 6, np.resize(np.array(cells, object), SIZE))


def noise(seed):
    return np.random.default_rng(seed).normal(10, 1, SIZE).round(2)


EVENT = np.random.default_rng(99).random(SIZE) < 0.35
# Each has its columns, and how many cells of each the advice may lose.
FAULTS = {
    "words": {"urea": (spoilt(noise(1), "unknown", "haemolysed", "n.d.", "a: b", "TRUE"), 6)},
    "stray point": {"bili": (spoilt(np.resize([0.25, 0.5, 1.75], SIZE), "0.25."), 6)},
    "lists": {"organs": (spoilt(ROW * 7 % 61 + 5, "9,5"), 6)},
    "limits": {"Na+, serum": (spoilt(noise(3), "<0.5", '5"', "it's", "${x}", "a\\"), 6)},
    "infinity": {"ratio": (spoilt(noise(4), "inf"), 6)},
    "code behind a word": {"2019": (spoilt(noise(5), "-999", "lost"), 6)},
    "grades": {"parity": (np.resize(["0", "1", "2", "1", "3+", "0", "2"], SIZE), 0)},
    "diagnoses": {"icd": (np.resize(["0389", "389", "V58"], SIZE), 0)},
    "doses": {"dose": ([f"{each} mg" for each in noise(6)], SIZE)},
    "dates": dict.fromkeys(["in", "out"], (pd.date_range("2020", periods=SIZE), SIZE)),
    "genotypes": {"snp": (np.resize(["AA", "Aa", "aa"], SIZE), SIZE)},
    "copy": {"null": (EVENT * 3, SIZE)},
    "follow-up": {"futime": (np.where(EVENT, 1, 3) * (noise(7) - 7) * 100, SIZE)},
    "patients": {"MRN": (ROW // 2 + 500, SIZE)},
}


def clean():
    wards = np.resize(["unknown", "lost", "icu"], SIZE)
    return pd.DataFrame({"age": noise(0), "ward": wards, "spare": noise(8), "outcome": EVENT})


def follow(table, *given):
    """The refusal, and the dataset that its advice gives."""
    table.to_csv("cohort.csv", index=False)
    typed = ["dataset.path=cohort.csv", "dataset.target=outcome", *given]
    with pytest.raises(NestlingError) as refusal:
        load(compose_method(split_pairs(typed)).dataset)
    message = str(refusal.value)
    advice = shlex.split(message.split("This would work: ")[1])
    return message, load(compose_method(split_pairs([*typed, *advice])).dataset)


def check(faults):
    columns = {name: each for fault in faults for name, each in FAULTS[fault].items()}
    table = clean().assign(**{name: values for name, (values, _) in columns.items()})
    message, dataset = follow(table, "dataset.drop=[spare]", "dataset.missing=[age:0]")
    lost = dict(zip(dataset.features, np.isnan(dataset.X).sum(axis=0), strict=True))
    assert (len(dataset.y), lost["age"], lost["ward"]) == (SIZE, 0, 0) and "spare" not in lost
    for name, (_, may_lose) in columns.items():
        assert f"'{name}'" in message and lost.get(name, SIZE) == may_lose


@pytest.mark.parametrize("fault", FAULTS)
def test_the_advice_for_each_fault_works(folder, fault):
    check([fault])


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.sampled_from(list(FAULTS)), min_size=2).map(sorted))
def test_one_message_mends_any_mix_of_faults(folder, faults):
    check(faults)


def test_the_command_runs_on_the_advice(folder, call):
    columns = {name: values for each in FAULTS.values() for name, (values, _) in each.items()}
    clean().assign(**columns).to_csv("cohort.csv", index=False)
    job = ["dataset.path=cohort.csv", "dataset.target=outcome", "model=logreg", "space=none"]
    job += [
        "cv.repeats=1",
        "cv.inner=2",
        "cv.inner_repeats=1",
        "n_jobs=1",
        "tracking.enabled=false",
    ]
    advice = call(*job, code=2).split("This would work: ")[1]
    assert "200 rows, 100 patients" in call(*job, *shlex.split(advice))


def test_faults_in_the_target_and_the_group_do_not_hide_the_others(folder):
    table = clean().assign(
        outcome=spoilt(EVENT * 1, "lost"), urea=spoilt(noise(1), "x")[::-1].values
    )
    table["who"] = pd.Series(ROW // 2).mask(ROW == 50)
    message, dataset = follow(table, "dataset.group=who", "dataset.filter=age > 0")
    assert "3 faults" in message and len(dataset.y) == SIZE - 7
    assert "age > 0 and who != NA" in message


def test_rows_of_a_repeating_instrument_are_not_dropped_in_silence(folder):
    first = clean().assign(record_id=ROW, redcap_repeat_instrument=None)
    labs = pd.DataFrame({"record_id": ROW, "redcap_repeat_instrument": "labs", "lactate": noise(1)})
    message, dataset = follow(pd.concat([first, labs]))
    assert "'lactate'" in message and "repeating instrument" in message
    assert len(dataset.y) == SIZE


def test_an_id_in_first_rows_only_is_not_mended_by_dropping_visits(folder):
    clean().assign(patient=pd.Series(ROW // 4).where(ROW % 4 == 0)).to_csv("a.csv", index=False)
    with pytest.raises(NestlingError, match=r"merged cells.*every row\.$"):
        load(
            compose_method(
                split_pairs(
                    ["dataset.path=a.csv", "dataset.target=outcome", "dataset.group=patient"]
                )
            ).dataset
        )


@given(
    st.text("a1 .,:'\"\\${}[]=é-", min_size=1, max_size=6).filter(lambda text: text == text.strip())
)
def test_any_text_survives_the_shell_and_hydra(text):
    typed = shlex.split(f"{wording.setting('drop', [text])} {wording.setting('group', text)}")
    spec = compose_method(split_pairs(typed)).dataset
    assert (spec.drop, spec.group) == ((text,), text)
