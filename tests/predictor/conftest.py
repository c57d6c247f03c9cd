import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def patients():
    def make(size, seed=1):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(
            {
                "age": rng.integers(30, 90, size),
                "sex": rng.choice(["Female", "Male"], size),
                "smoker": (rng.random(size) < 0.3) * 1,
                "creatinine": rng.lognormal(0, 0.3, size).round(2),
                "weight": rng.normal(78, 14, size).round(1),
                "crp": rng.lognormal(2.3, 1.3, size).round(1),
                "pain": rng.integers(1, 5, size),
                "ward": rng.choice(["None", "icu", "surgical"], size),
            }
        )
        risk = table.smoker + 2 * table.creatinine + (table.ward == "None") + (table.sex == "Male")
        return table.assign(outcome=(risk + rng.logistic(size=size) > 4) * 1)

    return make


@pytest.fixture(scope="session")
def fit(evaluate):
    small = {"model": "logreg", "space": "none", "cv.outer": 2, "cv.inner": 2}
    return lambda table, **settings: evaluate(table, **small | settings)


@pytest.fixture(scope="session")
def trained(patients, fit):
    return fit(patients(300, seed=0))
