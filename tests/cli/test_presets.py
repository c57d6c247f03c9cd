from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nestling.config.search_path import choices

TINY = ["n_trials=2", "cv.outer=2", "cv.inner=2", "cv.repeats=1", "cv.inner_repeats=1"]
# One value of a swept key is enough to launch each line of a preset.
NARROWED = {
    "heart_selection": ["dataset.positive=2"],
    "fetal_acidosis": ["dataset.filter=segment<=2"],
}


@pytest.mark.parametrize("preset", choices("experiment"))
def test_every_preset_launches(folder, shared_data, call, stored_runs, preset):
    printed = call(f"experiment={preset}", *TINY, "n_jobs=1", *NARROWED.get(preset, []))
    jobs = stored_runs()["job"]
    optimistic = [job for job in jobs if "nestling.optimistic" in job.data.tags]
    assert {job.info.status for job in jobs} == {"FINISHED"}
    assert len(jobs) > len(optimistic)
    assert ("OPTIMISTIC" in printed) == bool(optimistic) == (preset != "hepatorenal_grid")


def test_the_hepatorenal_config_reads_a_table_like_the_studys(folder, call):
    rng = np.random.default_rng(0)
    numbers = (
        "albumin bilirubin creatinine sodium urea urine_output bp_systolic bp_diastolic haemoglobin"
    )
    table = pd.DataFrame({name: rng.uniform(1, 900, 100).round(1) for name in numbers.split()})
    for name in ("urine_microscopy", "ultrasound"):
        table[name] = rng.choice(["Normal", "abnormal", "NORMAL"], 100)
    for name in ("ascites", "cirrhosis", "urine_protein", "hrs"):
        table[name] = rng.choice(["Yes", "No"], 100)
    table.to_csv("hrs.csv", index=False)
    printed = call("dataset=hepatorenal", "dataset.path=hrs.csv", "protocol=holdout", *TINY)
    assert "14 features: 9 numeric, 5 categorical" in printed
    assert len(pd.read_csv(next(Path("mlruns").rglob("predictions.csv")))) == 20
