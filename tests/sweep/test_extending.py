from pathlib import Path

import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("sampler", "pruner"), [("tpe", "none"), ("tpe", "race"), ("random", "none")]
)
def test_raising_n_trials_scores_only_the_new_points(cohort, call, sampler, pruner):
    cohort = [*cohort, f"pruner={pruner}"]

    def n_fits(*arguments):
        Path("fits").write_text("")
        call(*cohort, "model=awkward", "space=logreg", f"sampler={sampler}", "n_jobs=1", *arguments)
        return len(Path("fits").read_text())

    n_fits("n_trials=12")
    extended, afresh = n_fits("n_trials=15"), n_fits("n_trials=15", "tracking.uri=afresh")
    ours, theirs = (
        max((pd.read_csv(file) for file in Path(store).rglob("trials.csv")), key=len)
        for store in ("mlruns", "afresh")
    )
    assert ours.equals(theirs)
    n_stopped = ours[ours["number"] < 12]["stopped"].notna().sum() if pruner == "race" else 0
    assert afresh - extended == 12 * 3 * 2 - n_stopped  # trials, studies and inner folds
    assert n_fits("n_trials=15", "force=true") == afresh
