"""DataFrames, and the formats that are read into one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nestling.data.cells.table import Table, make_table
from nestling.data.limits import check_bytes, check_shape
from nestling.data.spec import DatasetSpec
from nestling.errors import missing_extra


def frame_table(frame: pd.DataFrame, spec: DatasetSpec) -> Table:
    """A named index comes first among the columns, since the patient id is often there."""
    check_shape(*frame.shape)
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    names = [str(name) for name in frame.columns]
    nominal = {str(name) for name, dtype in frame.dtypes.items() if dtype == "category"}
    cells = [_cells(series) for _, series in frame.items()]
    table = make_table(names, cells, np.arange(1, len(frame) + 1), spec, nominal)
    indexes = [replace(column, is_index=True) for column in table.columns[: len(levels)]]
    return replace(table, columns=(*indexes, *table.columns[len(levels) :]))


def _cells(series: pd.Series) -> pa.Array:
    if series.dtype.kind in "iuf":
        cells = pa.array(series)
    else:
        cells = pa.array(series.astype(str), pa.string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        return file.read().to_pandas()


def read_spss(path: Path) -> pd.DataFrame:
    try:
        import pyreadstat
    except ImportError as error:
        raise missing_extra("Reading SPSS files", "spss") from error

    _, about = pyreadstat.read_sav(path, metadataonly=True)
    check_shape(about.number_rows or 0, about.number_columns or 0)
    return pyreadstat.read_sav(path, apply_value_formats=True, formats_as_category=False)[0]


def read_stata(path: Path) -> pd.DataFrame:
    frame = pd.read_stata(path)
    # A label on one code, such as 999 for "not asked", does not make a measurement nominal.
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
