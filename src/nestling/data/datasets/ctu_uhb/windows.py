"""Cut a record into windows, and describe each as a row."""

from collections.abc import Iterator

import numpy as np

from nestling.data.datasets.ctu_uhb.figo import figo_features
from nestling.data.datasets.ctu_uhb.records import Record
from nestling.data.datasets.ctu_uhb.scaling import scaling_features
from nestling.data.datasets.ctu_uhb.trace import EPOCHS_A_MINUTE, MINUTE, clean, epoch_means
from nestling.data.datasets.ctu_uhb.variability import band_energies, variability_features
from nestling.errors import NestlingError

WINDOW = 20 * MINUTE
STEP = 5 * MINUTE
MAX_LOSS = 0.75


def features(window: np.ndarray) -> dict[str, float]:
    return (
        figo_features(window)
        | variability_features(window)
        | band_energies(window)
        | scaling_features(window)
    )


# Every row has every column, even in a table where no window is usable.
_BLANK = dict.fromkeys(features(np.zeros(WINDOW)), np.nan)


def rows(record: Record) -> Iterator[dict[str, object]]:
    """Every whole window, latest first.

    A window with too much loss keeps its row, with blank features: leaving out the births that
    are hard to monitor would flatter a model.
    """
    if len(record.first_stage) < WINDOW:
        raise NestlingError(
            f"Record {record.name} has under {WINDOW // MINUTE} minutes of the first stage of "
            "labour. Remove it."
        )
    trace = clean(record.first_stage)
    for segment, end in enumerate(range(len(trace), WINDOW - 1, -STEP), 1):
        window = trace[end - WINDOW : end]
        loss = np.isnan(window).mean()
        # Enough samples are of no use if they are all scattered.
        unbroken = np.sum(~np.isnan(np.diff(epoch_means(window)))) >= EPOCHS_A_MINUTE
        yield {
            "record": record.name,
            "segment": segment,
            "pH": record.ph,
            "gestational_age": record.gestational_age,
            "signal_loss": loss,
            **(features(window) if loss <= MAX_LOSS and unbroken else _BLANK),
        }
