"""Pairs, predictions and plain tables, checked row by row."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from strlib.errors import StrlibError
from strlib.reading.cells import CellError, clean, numbers, split_texts, strings
from strlib.reading.names import PAIRS, PREDICTIONS, Vocabulary, columns_called
from strlib.reading.source import ABSENT, shown
from strlib.reading.table import Table

Cells = dict[str, list[str]]  # Some rows' cells for each role.
Columns = dict[str, pa.Array | np.ndarray]
BATCHES_PER_FRAME = 25  # About 25,000 pairs of sentences.
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def read_pairs(
    path: str | Path,
    *,
    text1: str | int | None = None,
    text2: str | int | None = None,
    text: str | int | None = None,
    score: str | int | None = None,
    id: str | int | None = None,
    header: str | int | None = None,
    separator: str | int | None = None,
    quotes: str | int | None = None,
    sheet: str | int | None = None,
    encoding: str | int | None = None,
) -> pd.DataFrame:
    """Read pair_id, text1, text2 and score (NaN if unlabelled) from any supported file.

    Where the file leaves a doubt, `text1`, `text2`, `text`, `score` and `id` name a column by its
    header or its number from 1. `attrs["read"]` says what was taken.
    """
    options = {"text1": text1, "text2": text2, "text": text, "score": score, "id": id}
    options |= {"header": header, "separator": separator, "quotes": quotes}
    options |= {"sheet": sheet, "encoding": encoding}
    frame = pd.concat(stream_pairs(path, **options), ignore_index=True)
    frame.attrs["read"] = f"{path}: {len(frame):,} rows"
    return frame


def read_gold(path: str | Path, **options: str | int | None) -> pd.DataFrame:
    """Read gold scores as `read_pairs` does."""
    return read_pairs(path, **options)


def read_frame(frame: pd.DataFrame, **options: str | int | None) -> pd.DataFrame:
    """A table in memory, in the shape that `read_pairs` gives."""
    if absent := {"text1", "text2", "score"}.difference(frame.columns):
        raise StrlibError(f"the table lacks the columns {', '.join(sorted(absent))}")
    ids = frame["pair_id"] if "pair_id" in frame else range(1, len(frame) + 1)
    kept = frame.filter(["text1", "text2", "score", "language", "split"]).reset_index(drop=True)
    kept.insert(0, "pair_id", list(map(str, ids)))
    kept.attrs = {"read": f"the table: {len(frame):,} rows"}
    return kept


def stream_pairs(path: str | Path, **options: str | int | None) -> Iterator[pd.DataFrame]:
    """The rows of `read_pairs` in batches. A late fault is raised after earlier batches."""
    batches, start = _batches(path, PAIRS, _given(options), _pairs), 0
    while group := list(islice(batches, BATCHES_PER_FRAME)):
        frame = pa.Table.from_batches(group).combine_chunks().to_pandas(use_threads=False)
        yield frame.set_axis(range(start, start + len(frame)))
        start += len(frame)


def read_predictions(path: str | Path, **options: str | int | None) -> pd.Series:
    """Read predicted scores, indexed by pair id."""
    table = pa.Table.from_batches(_batches(path, PREDICTIONS, _given(options), _predictions))
    return table.to_pandas(use_threads=False).set_index("pair_id")["score"]


def read_table(path: str | Path, **options: str | int | None) -> pd.DataFrame:
    """Read any table as trimmed strings under lower-case names, indexed by line."""
    table = Table(path, {}, {"header": "yes"} | _given(options))
    lines, rows = ([*chain(*parts)] for parts in zip(*table.batches(), strict=True))
    columns = {}
    for place, name in enumerate(name.strip().lower() for name in table.names):
        if name in columns:
            raise StrlibError(f"{path}: two columns are called {shown(name)}")
        if name:
            columns[name] = clean([row[place] for row in rows])
    frame = pd.DataFrame(columns, index=lines, dtype="str")
    frame.attrs["where"] = f"{path}, {table.source.unit}"
    return frame


def _given(options: dict[str, str | int | None]) -> dict[str, str]:
    return {name: str(value) for name, value in options.items() if value not in (None, "")}


def _pairs(cells: Cells) -> Columns:
    texts = split_texts(cells["text"]) if "text" in cells else (cells["text1"], cells["text2"])
    if "" in texts[0] or "" in texts[1]:
        _check_empty_texts(cells["id"], *texts)
    advice = "; correct the score, or pass --score with another column or 'none'"
    score = numbers(cells["score"], advice) if "score" in cells else np.full(len(texts[0]), np.nan)
    return {"text1": strings(clean(texts[0])), "text2": strings(clean(texts[1])), "score": score}


def _check_empty_texts(ids: Sequence[str], firsts: Sequence[str], seconds: Sequence[str]) -> None:
    """An empty text is allowed, but not in a row that is no pair at all."""
    for place, (pair_id, first, second) in enumerate(zip(ids, firsts, seconds, strict=True)):
        if first is ABSENT or second is ABSENT:
            raise CellError(place, "this record lacks one of the two texts")
        if not (first and second):
            _check_not_total(place, first or second or pair_id)


def _check_not_total(place: int, label: str) -> None:
    if TOTAL.fullmatch(label.strip()):
        raise CellError(place, f"{shown(label)} looks like a summary of the rows; remove it")


def _predictions(cells: Cells) -> Columns:
    scores = numbers(cells["score"])
    if (missing := np.isnan(scores)).any():
        place = int(missing.argmax())
        raise CellError(place, f"the prediction for {shown(cells['id'][place])} is missing")
    _check_not_total(len(scores) - 1, cells["id"][-1])
    return {"score": scores}


def _batches(
    path: str | Path,
    vocabulary: Vocabulary,
    options: dict[str, str],
    convert: Callable[[Cells], Columns],
) -> Iterator[pa.RecordBatch]:
    def reopen() -> Table:
        return Table(path, vocabulary, options)

    table = reopen()
    if _numbered_by_origin(table) and _first_repeat(reopen()):
        del table.roles["id"]
    seen, count = _SeenIds(reopen), 0
    for lines, rows in table.batches():
        cells = {role: list(map(itemgetter(place), rows)) for role, place in table.roles.items()}
        places, count = range(count + 1, count + len(rows) + 1), count + len(rows)
        cells["id"] = ids = clean(cells["id"]) if "id" in cells else list(map(str, places))
        try:
            columns = {"pair_id": strings(ids), **convert(cells)}
            if "" in ids:
                raise CellError(ids.index(""), "the id is blank; fill it in, or pass --id none")
        except CellError as error:
            first = table.header is None and places[error.place] == 1
            advice = "; if this row holds column names, pass --header yes" if first else ""
            raise table.source.error(lines[error.place], f"{error}{advice}") from None
        if "id" in table.roles:
            seen.add(ids)
        yield pa.record_batch(columns)
    seen.check()


def _numbered_by_origin(table: Table) -> bool:
    """Corpora drawn from several files may keep each pair's number within its own file."""
    if "id" in table.options or table.roles.get("id") not in columns_called(table.names, "id"):
        return False
    return bool(table.texts and columns_called(table.names, "file(name)?"))


class _SeenIds:
    """Finds a repeated id in eight bytes a row: by hash first, then in the file to be sure."""

    def __init__(self, reopen: Callable[[], Table]) -> None:
        self.reopen = reopen
        self.hashes = array("q")
        self.checked = 0

    def add(self, ids: list[str]) -> None:
        self.hashes.extend(map(hash, ids))
        if len(self.hashes) > 2 * self.checked:  # At each doubling: early, and still cheap.
            self.check()

    def check(self) -> None:
        hashes, self.checked = np.frombuffer(self.hashes, np.int64), len(self.hashes)
        hashes.sort()
        suspects = set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
        if suspects and (error := _first_repeat(self.reopen(), suspects)):
            raise error


def _first_repeat(table: Table, suspects: set[int] | None = None) -> StrlibError | None:
    first_lines: dict[str, int] = {}
    for lines, rows in table.batches():
        ids = clean([row[table.roles["id"]] for row in rows])
        for line, pair_id in zip(lines, ids, strict=True):
            if pair_id in first_lines:
                earlier = f"{table.source.unit} {first_lines[pair_id]}"
                advice = ", or pass --id with another column or 'none'" if table.texts else ""
                problem = f"the id {shown(pair_id)} is also on {earlier}; make it unique{advice}"
                return table.source.error(line, problem)
            if suspects is None or hash(pair_id) in suspects:
                first_lines[pair_id] = line
    return None
