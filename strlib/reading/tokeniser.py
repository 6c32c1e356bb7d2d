"""Split delimited text into cells, by operations on whole blocks of bytes.

pyarrow's own reader drops stray quotation marks without a word, and does not know a row's line.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strlib.errors import MAX_TEXT_LENGTH, StrlibError
from strlib.reading.cells import TOO_LONG, CellError, arrow, cut
from strlib.reading.source import Rows

QUOTE, NEWLINE, SPACE = b'"\n '
STAND_IN = "\x1f"  # For a separator of several bytes.
UNCLOSED = (
    "a quotation mark opens a cell but does not close it; "
    "correct it, or pass --quotes literal if such marks are part of the text"
)


def split_rows(path: Path, blocks: Iterator[bytes], separator: str, quotes: bool) -> Iterator[Rows]:
    line, rest = 1, b""  # `rest` is a row whose quoted cell goes on in the next block.
    mark = separator if separator.isascii() else STAND_IN
    for block in blocks:
        text = rest + (block if mark == separator else block.replace(separator.encode(), b"\x1f"))
        try:
            rows, line, rest = _split(text, ord(mark), quotes, line)
        except CellError as error:
            line += text.count(b"\n", 0, error.place)
            raise StrlibError(f"{path}, line {line}: {error}") from None
        if len(rest.decode()) > 3 * MAX_TEXT_LENGTH:
            raise StrlibError(f"{path}, line {line}: {TOO_LONG}, or {UNCLOSED}")
        if mark != separator:
            rows.cells = pc.replace_substring(rows.cells, mark, separator)
        if len(rows.lines):
            yield rows
    if rest:
        raise StrlibError(f"{path}, line {line}: {UNCLOSED}")


def _split(text: bytes, separator: int, quotes: bool, line: int) -> tuple[Rows, int, bytes]:
    """The whole rows of this text, the number of the line after them, and what is left."""
    data = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero((data == separator) | (data == NEWLINE))
    newlines = ends[data[ends] == NEWLINE]
    marks = np.flatnonzero(data == QUOTE) if quotes and QUOTE in text else ends[:0]
    bounds = _enclosing(data, marks, separator)
    # A separator ends a cell if an even number of enclosing marks come before it.
    between = np.diff(np.searchsorted(ends, bounds), prepend=0, append=len(ends))
    ends = ends[np.repeat(np.arange(len(between)) % 2 == 0, between)]
    starts = np.append(0, ends + 1)[:-1]
    if separator == SPACE:  # Spaces may line the columns up.
        kept = (ends > starts) | (data[ends] == NEWLINE)
        starts, ends = starts[kept], ends[kept]

    firsts = np.append(0, np.flatnonzero(data[ends] == NEWLINE) + 1)  # The first cell of each row.
    row_ends = np.append(-1, ends[firsts[1:] - 1])
    lines = line + np.searchsorted(newlines, row_ends, side="right")
    opens, closes = bounds[: len(bounds) // 2 * 2].reshape(-1, 2).T
    whole = closes < row_ends[-1]
    enclosed, opens, closes = np.searchsorted(ends, opens[whole]), opens[whole], closes[whole]
    starts[enclosed], ends[enclosed] = opens + 1, closes

    # Cells alternate with what lies between them, so the text itself can be the array's buffer.
    cells = cut(text, np.append([0, 0], np.column_stack([starts, ends])))
    places = 2 * np.arange(len(ends)) + 2
    escaped = enclosed[np.searchsorted(marks, closes) - np.searchsorted(marks, opens) > 1]
    if len(escaped):
        plain = pc.replace_substring(cells.take(arrow(places[escaped])), '""', '"')
        places[escaped] = len(cells) + np.arange(len(escaped))
        cells = pa.concat_arrays([cells, plain])
    rows = Rows(lines[:-1], np.diff(firsts), firsts[:-1], places, cells, np.diff(lines) > 1)
    return rows, int(lines[-1]), text[row_ends[-1] + 1 :]


def _enclosing(data: np.ndarray, marks: np.ndarray, separator: int) -> np.ndarray:
    """Of the quotation marks at these places, those that open and close cells, in turn."""

    def at_edge(places: np.ndarray, step: int) -> np.ndarray:
        places = places + step  # Before the first byte comes the last, which is a line end.
        padded = np.flatnonzero((data[places] == SPACE) & (separator != SPACE))
        while len(padded):
            places[padded] += step
            padded = padded[data[places[padded]] == SPACE]
        return (data[places] == separator) | (data[places] == NEWLINE)

    # An even run of marks changes nothing. An odd run at the start of a cell opens or closes it,
    # and any other odd run leaves us outside: it either closes a cell or is part of a bare text.
    firsts = marks[np.diff(marks, prepend=-2) > 1]
    lasts = marks[np.diff(marks, append=len(data) + 1) > 1]
    odd, leading = (lasts - firsts) % 2 == 0, at_edge(firsts, -1)
    turns = np.cumsum(odd & leading)
    inside = (turns - np.maximum.accumulate(np.where(odd & ~leading, turns, 0))) % 2 == 1
    was_inside = np.append(False, inside)[:-1]
    opens = leading & ~was_inside
    opened, closed = firsts[opens], lasts[(opens | was_inside) & ~inside]
    if (early := ~at_edge(closed, 1)).any():
        raise CellError(opened[early.argmax()], UNCLOSED)
    return np.sort(np.append(opened, closed))
