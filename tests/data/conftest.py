from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from nestling.data.load import from_frame, load
from nestling.data.spec import DatasetSpec

CONF = Path(__file__).parents[2] / "conf" / "dataset"


@pytest.fixture
def cohort():
    """An ordinary table with nothing to complain about."""
    rng = np.random.default_rng(0)
    size = 80
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 90, size),
            "creatinine": rng.normal(1200, 300, size).round(2),
            "ward": rng.choice(["Zürich", "None", "São Paulo"], size),
            "smoker": rng.choice(["yes", "no"], size),
            "outcome": rng.choice(["died", "alive"], size, p=[0.35, 0.65]),
        }
    )
    frame.loc[[3, 9], "creatinine"] = np.nan
    return frame


@pytest.fixture
def read(tmp_path):
    """Load text, bytes or a frame as a user's file."""

    def read(content, file="cohort.csv", **settings):
        path = tmp_path / file
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(DatasetSpec(path=str(path), **{"target": "outcome"} | settings))

    return read


@pytest.fixture
def build():
    def build(frame, **settings):
        return from_frame(frame, None, None, DatasetSpec(**{"target": "outcome"} | settings))

    return build


@pytest.fixture
def flaws():
    """The checks that fired, but for the one that every small table gets."""
    return lambda dataset: [check for check in dataset.checks if check.name != "few-events"]


@pytest.fixture
def named():
    def settings(name):
        own = yaml.safe_load((CONF / f"{name}.yaml").read_text(encoding="utf-8"))
        return (settings(own.pop("defaults")[0]) if "defaults" in own else {}) | own

    return lambda name, **changes: DatasetSpec(name=name, **settings(name) | changes)
