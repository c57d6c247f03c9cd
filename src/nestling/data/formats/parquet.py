"""Parquet files."""

from pathlib import Path

import pyarrow.parquet

from nestling.data.cells.frames import frame_table
from nestling.data.cells.table import Table
from nestling.data.limits import check_bytes, check_shape


def read_parquet(path: Path, decimal: str | None) -> Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        return frame_table(file.read().to_pandas(), decimal)
