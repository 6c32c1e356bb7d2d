"""Parquet, and tables in memory. An index without a name becomes a last column without one."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from strlib.errors import StrlibError
from strlib.reading.cells import arrow, as_cell, strings
from strlib.reading.source import Block, Source, unpacked


def open_parquet(path: Path) -> Source:
    from pyarrow.parquet import ParquetFile

    def blocks() -> Iterator[Block]:
        with unpacked(path) as (opened, _):
            try:
                file, done = ParquetFile(opened, buffer_size=2**20, pre_buffer=False), 0
                indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
                for batch in file.iter_batches(8192, use_threads=False):
                    table = _flat(pa.Table.from_batches([batch]))
                    rows = np.arange(done, done + len(batch))
                    for index in indexes:
                        if isinstance(index, dict):  # Of a range, pandas keeps only the ends.
                            labels = arrow(index["start"] + index["step"] * rows)
                            table = table.append_column(index["name"] or "", labels)
                    yield rows + 1, table
                    done += len(batch)
            except (pa.ArrowException, OSError):
                raise StrlibError("it is damaged, or is not a Parquet file") from None

    first: Block = next(rest := blocks(), ([], pa.table({})))
    names = [re.sub("__index_level_0__", "", name) for name in first[1].column_names]
    return Source(chain([first], rest), names=names)


def open_in_memory(data: Any) -> Source:
    """A table of pandas, polars or pyarrow; or scores alone, in a Series, an array or a list."""
    import pandas as pd

    def column(values: pd.Series) -> pa.Array:
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # Its cells are of several types.
            return strings(values.astype(object).where(values.notna(), "").map(as_cell))

    if is_column(data):
        frame = pd.Series(data).to_frame("score")  # It makes a masked value NaN.
        data = frame if isinstance(data, pd.Series) else pa.table({"score": column(frame["score"])})
    if isinstance(data, pd.DataFrame):
        levels = [name for name in data.index.names if name is not None and name not in data]
        index = data.index.to_frame(index=False)
        named = [*data.items(), *index[levels].items()]
        if len(levels) < data.index.nlevels:
            labels = data.index.droplevel(levels)
            named.append(("", labels.map(str) if labels.nlevels > 1 else labels))
        data = pa.table(
            [column(pd.Series(values)) for _, values in named], [str(name) for name, _ in named]
        )
    if not hasattr(data, "__arrow_c_stream__"):
        raise StrlibError("give a file, a table with named columns, or one score for each pair")
    table = _flat(pa.table(data))
    return Source(iter([(np.arange(len(table)) + 1, table)]), names=table.column_names)


def is_column(data: Any) -> bool:
    return isinstance(data, list | tuple) or len(getattr(data, "shape", ())) == 1


def _flat(table: pa.Table) -> pa.Table:
    return _flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table
