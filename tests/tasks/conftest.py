import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def make_cohort():
    """Features with gaps, and an `outcome` for the task. A survival table also has `days`."""

    def make(task, n=180, seed=0):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(n, 3)).round(3), columns=["bmi", "crp", "noise"])
        table["ward"] = rng.choice(["north", "south", "east"], n)
        score = 1.2 * table["bmi"] - 0.6 * table["crp"] + 0.5 * (table["ward"] == "east")
        table["crp"] = table["crp"].mask(rng.random(n) < 0.1)
        if task == "classification":
            return table.assign(outcome=np.where(score + rng.normal(size=n) > 0.6, "ill", "well"))
        if task == "regression":
            return table.assign(outcome=(50 + 5 * (score + rng.normal(size=n))).round(1))
        event, end = 500 * np.exp(-score / 2) * rng.weibull(2, n), rng.uniform(50, 1500, n)
        # Whole weeks make ties, among the events and with censoring.
        days = 7 * np.ceil(np.minimum(event, end) / 7)
        return table.assign(outcome=(event <= end).astype(int), days=days)

    return make


@pytest.fixture(scope="session")
def posing():
    """The settings that pose each task on such a table."""
    return {
        "classification": {"model": "logreg"},
        "regression": {"task": "regression", "model": "ridge", "space.model.alpha.high": 30},
        "survival": {"dataset.time": "days", "horizon": 364},
    }
