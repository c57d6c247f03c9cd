"""A DataFrame as a table of cells."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from nestling.data.cells.table import Table, make_table
from nestling.data.limits import check_shape

_VALUE_TYPES = {
    "integer": int,
    "floating": float,
    "mixed-integer-float": float,
    "boolean": bool,
    "string": str,
}


def frame_table(frame: pd.DataFrame, decimal: str | None) -> Table:
    """A named index comes first among the columns, since the patient id is often there."""
    check_shape(*frame.shape)
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    values = [_plain(series) for _, series in frame.items()]
    names, lines = list(map(str, frame.columns)), np.arange(1, len(frame) + 1)
    table = make_table(names, list(map(_cells, values)), lines, decimal)
    columns = (
        replace(
            column,
            nominal=dtype == "category",
            is_index=position < len(levels),
            value_type=_VALUE_TYPES.get(pd.api.types.infer_dtype(values[position])),
        )
        for position, (column, dtype) in enumerate(zip(table.columns, frame.dtypes, strict=True))
    )
    return replace(table, columns=tuple(columns))


def _plain(series: pd.Series) -> pd.Series:
    if isinstance(series.dtype, pd.SparseDtype):
        return series.sparse.to_dense()
    if series.dtype != "category":
        return series
    kinds = pd.array(series.cat.categories.to_numpy())
    return pd.Series(kinds.take(series.cat.codes.to_numpy(), allow_fill=True))


def _cells(series: pd.Series) -> pa.Array:
    if series.dtype.kind not in "iuf":
        cells = pa.array(series.astype(str), pa.string())
    elif (cells := pa.array(series)).type == pa.float16():
        cells = pa.array(series.to_numpy(np.float16).astype(str).astype(float), from_pandas=True)
    elif cells.type == pa.float32():
        # Widening would turn 7.05 into 7.0500002. Its shortest text is what was typed.
        cells = cells.cast(pa.string()).cast(pa.float64())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
