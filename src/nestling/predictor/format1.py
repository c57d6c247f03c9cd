"""Models of format 1, which kept no ranges. Their scaler's moments give a looser guard."""

import math
from typing import Any

from nestling.data.cells.gaps import MISSING


def upgrade(old: dict[str, Any]) -> dict[str, Any]:
    levels, encoder = old["levels"], old["pipeline"]["encode"]
    scaler = getattr(encoder, "named_transformers_", {"numeric": encoder})["numeric"][-1]
    scaled = [name for name in old["features"] if len(levels.get(name, ())) in (0, 2)]
    inputs = []
    for name in old["used"]:
        # How many gaps there were is unknown, so an empty column is noted and never refused.
        usual: dict[str, Any] = {"gap_share": 1.0}
        if own := levels.get(name, ()):
            usual["shares"] = dict.fromkeys(map(float, range(len(own))), 1 / len(own))
            usual["is_two_valued"] = len(own) == 2
        else:
            at = scaled.index(name)
            usual |= _from_moments(scaler.mean_[at], scaler.var_[at], scaler.n_samples_seen_)
        inputs.append(
            {
                "name": name,
                "usual": usual,
                "levels": own,
                "unit": old["units"].get(name, (1.0, 0.0)),
                "markers": frozenset(old["markers"].get(name, ())) - MISSING,
                "value_labels": {},
            }
        )
    same = ("pipeline", "centre", "inverse_spread", "rule", "used", "classes", "features")
    new: dict[str, Any] = {
        "class_values": old["classes"],
        "class_codes": {},
        "inputs": inputs,
        "decimal": None,
    }
    return {name: old[name] for name in same} | new


def _from_moments(mean: float, variance: float, n_rows: int) -> dict[str, Any]:
    if 0 < mean < 1 and math.isclose(variance, mean * (1 - mean), rel_tol=1e-9):
        return {"shares": {0.0: 1 - mean, 1.0: mean}, "is_two_valued": True, "low": 0, "high": 1}
    # No value among n lies more than the root of n standard deviations from their mean.
    reach = math.sqrt(variance) * max(math.sqrt(n_rows), 10)
    low, high = mean - reach, mean + reach
    return {"mean": mean, "low": low, "high": high, "floor": low, "ceiling": high}
