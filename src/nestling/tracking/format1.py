"""A job's result of format 1, which had a field for each step and one way to fill and scale."""

from typing import Any

import numpy as np

from nestling.predictions import Predictions
from nestling.settings import OFF, PLAIN_CODING


def upgrade(fields: dict[str, Any], tested: Predictions) -> dict[str, Any]:
    method = dict(fields["method"])
    ranges = dict(method["space"])
    method["space"] = {"name": ranges.pop("name"), "steps": {k: v for k, v in ranges.items() if v}}
    method["steps"] = {
        "impute": PLAIN_CODING["impute"],
        "transform": OFF,
        "scale": PLAIN_CODING["scale"],
        "prefilter": OFF,
        "resample": method.pop("resample"),
        "reduce": method.pop("reduce"),
    }
    return fields | {
        "method": method,
        "tested_digest": tested.digest,
        "n_predictions": round(np.sum(fields["matrix"]) * method["cv"]["repeats"]),
        "variance_factor": 1 + len(np.unique(tested.row)) / fields["data"]["n_rows"],
    }
