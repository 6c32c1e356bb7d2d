"""Pairs, gold scores and plain tables as pandas tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from strlib.errors import StrlibError
from strlib.reading.cells import CellError, normalised, numbers, shown, strings
from strlib.reading.columns import distinct_numbers
from strlib.reading.source import ABSENT, Rows, Source, as_cell
from strlib.reading.stream import Batch, Pairs, blanked, together
from strlib.reading.table import Table

Option = str | int | None


def read_pairs(
    path: str | Path,
    *,
    text1: Option = None,
    text2: Option = None,
    text: Option = None,
    score: Option = None,
    id: Option = None,
    header: str | None = None,
    separator: str | None = None,
    quotes: str | None = None,
    sheet: Option = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read pair_id, text1, text2 and score (NaN if unlabelled) from any supported file.

    Where the file leaves a doubt, `text1`, `text2`, `text`, `score` and `id` name a column by its
    header or its number from 1. The result's `attrs["read"]` says what was taken.
    """
    columns = {"text1": text1, "text2": text2, "text": text, "score": score, "id": id}
    form = {"header": header, "separator": separator, "quotes": quotes, "encoding": encoding}
    return whole(Pairs(path, {**columns, **form, "sheet": sheet})).reset_index(drop=True)


def read_gold(path: str | Path, **options: Any) -> pd.DataFrame:
    """As `read_pairs`, but the texts may be absent. A blank line is then an unscored pair."""
    frame = whole(pairs := Pairs(path, options, needs_texts=False))
    table = pairs.table
    if len(table.layout.names) == 1 and not table.texts and "id" not in table.roles:
        frame = frame.reindex(range(table.first_line, table.last_line + 1))
        frame["pair_id"] = pd.RangeIndex(1, len(frame) + 1).astype("str")
        frame.attrs["read"] = table.account(len(frame))
    return frame.reset_index(drop=True)


def read_frame(frame: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """A table in memory as `read_pairs` would read it, with its `language` and `split`."""
    if "pair_id" not in frame and not frame.index.equals(pd.RangeIndex(len(frame))):
        name = str(frame.index.name or "row index")  # Predictions may have been saved with it.
        frame = frame if name in frame else frame.assign(**{name: frame.index.to_flat_index()})
    kept, ours = ["language", "split"], ["text1", "text2", "score"]
    if as_it_is := set(ours) <= set(frame.columns) and not any(options.values()):
        # Several languages or splits in one table may each count their pairs from 1.
        options = {name: name for name in ours} | {"id": "none" if "pair_id" in frame else None}
        kept += ["text1", "text2", "pair_id"]

    def cells(column: pd.Series) -> pa.Array:
        if not isinstance(column.dtype, pd.StringDtype):  # As objects, floats keep every digit.
            column = column.astype(object).map(as_cell, na_action="ignore").astype("str")
        return pa.chunked_array(pa.array(column.fillna(ABSENT), pa.large_string())).combine_chunks()

    blocks = [Rows.of_columns([cells(column) for _, column in frame.items()])] if frame.size else []
    names = list(map(str, frame.columns))
    pairs = whole(Pairs(lambda: Source("the table", iter(blocks), "row", names), options))
    for name in frame.columns.intersection(kept):
        pairs[name] = frame[name].astype("str").array[pairs.index - 1]
    if as_it_is and "pair_id" in frame:
        pairs.attrs = frame.attrs | {"read": f"the table: {len(pairs):,} rows, taken as they are"}
    return pairs.reset_index(drop=True)


def stream_pairs(path: str | Path, **options: Any) -> Iterator[pd.DataFrame]:
    """The rows of `read_pairs` in batches. A late fault is raised after earlier batches."""
    for batch in (pairs := Pairs(path, options)):
        yield _frame(batch).set_axis(range(pairs.count - len(batch.ids), pairs.count))


def whole(pairs: Pairs) -> pd.DataFrame:
    """All the pairs, indexed by line. `attrs` carry what `join_predictions` needs to know."""
    frame, table, layout = _frame(together(pairs)), pairs.table, pairs.table.layout
    frame.attrs = {"read": pairs.account(), "ids": "absent", "unused": {}}
    if "id" in table.roles:
        frame.attrs["ids"] = "inferred" if layout.id_is_inferred else "named"
        frame.attrs["id_column"] = str(layout.label(table.roles["id"]))
    for place, cells in layout.free().items() if "id" not in table.options else []:
        # Of each unused column, the range of its numbers if they could number the rows anew.
        values = distinct_numbers(cells)
        if not values or values != list(range(values[0], values[0] + len(values))):
            span = [min(values), max(values)] if values else []
            frame.attrs["unused"][str(layout.label(place))] = span
    return frame


def _frame(batch: Batch) -> pd.DataFrame:
    texts = dict(zip(["text1", "text2"], map(normalised, batch.texts), strict=False))
    frame = pa.table({"pair_id": batch.ids, **texts}).to_pandas(use_threads=False).astype("str")
    return frame.assign(score=batch.scores).set_axis(batch.lines)


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """Read any table as trimmed strings under lower-case names, indexed by line."""
    table = Table(path, {}, {"header": "yes"} | options)
    names = [name.lower() for name in table.layout.names]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise StrlibError(f"{path}: two columns are called {shown(twice[0])}")
    lines, columns = table.whole(list(range(len(names))))
    cleaned = [normalised(blanked(column)).to_pylist() for column in columns]
    frame = pd.DataFrame(
        {n: c for n, c in zip(names, cleaned, strict=True) if n}, lines, dtype="str"
    )
    frame.attrs["where"] = f"{path}, {table.source.unit}"
    return frame


def parse_numbers(cells: pd.Series) -> pd.Series:
    """A column of `read_table` as floats: a comma is a decimal mark, and a blank is NaN."""
    try:
        return pd.Series(numbers(strings(cells.tolist())), cells.index, name=cells.name, copy=True)
    except CellError as error:
        where = cells.attrs.get("where", "row")
        raise StrlibError(f"{where} {cells.index[error.place]}: {error}") from None
