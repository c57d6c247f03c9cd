"""How far one patient's risk moves between the outer models that never saw them."""

import numpy as np
import pandas as pd

from nestling.predictions import Predictions
from nestling.results import Steadiness


def risks_by_row(tested: Predictions) -> pd.DataFrame:
    """For each row that was tested more than once: `mean`, `low`, `high` and `changed`.

    The risk is the event's probability or, with more than two classes, that of the row's own class.
    """
    is_binary = tested.probabilities.shape[1] == 2
    risk = tested.probabilities[np.arange(len(tested.row)), 1 if is_binary else tested.label]
    table = pd.DataFrame({"risk": risk, "predicted": tested.predicted}).groupby(tested.row)
    found = table["risk"].agg(mean="mean", low="min", high="max")
    found["changed"] = table["predicted"].min() != table["predicted"].max()
    return found[table.size() > 1]


def steadiness(tested: Predictions) -> Steadiness | None:
    if not tested.probabilities.size:
        return None
    risks = risks_by_row(tested)
    if risks.empty:
        return None
    median, high = np.quantile(risks["high"] - risks["low"], [0.5, 0.9])
    return Steadiness(median_range=median, high_range=high, changed=risks["changed"].mean())
