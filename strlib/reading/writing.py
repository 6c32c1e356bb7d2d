"""Write prediction files, as the organisers' scorer reads them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strlib.reading.cells import arrow, matches, rewritten, strings

# What a spreadsheet would run. Ids such as -7 or @ann are harmless, and stay as they are.
FORMULA = r"^(?:=|[-+@].*[(|!])"
NEEDS_QUOTES = '[,"\r\n]'


def as_text(cells: Any) -> Any:
    """A pandas column of strings in which no cell is a formula."""
    return cells.mask(cells.str.contains(FORMULA, na=False), "'" + cells)


def write_predictions(
    file: TextIO, batches: Iterable[tuple[Any, Mapping[str, np.ndarray]]]
) -> None:
    """Write batches of (ids, columns). Scores keep every digit: rounding would make false ties."""
    nothing, comma, newline = strings(["", ",", "\n"])
    for number, (ids, columns) in enumerate(batches):
        if number == 0:
            file.write(",".join(["PairID", *columns]) + "\n")
        ids = ids if isinstance(ids, pa.Array) else strings(list(ids))
        parts = [rewritten(ids, matches(ids, f"{FORMULA}|{NEEDS_QUOTES}"), _as_csv)]
        for scores in columns.values():
            whole = (scores == np.floor(scores)) & (np.abs(scores) < 1e9)
            point = strings(["", ".0"]).take(arrow(whole.view(np.uint8)))
            parts += [comma, arrow(scores.astype(float)).cast(pa.large_string()), point]
        rows = pc.binary_join_element_wise(*parts, newline, nothing)
        file.write(str(rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py() or 0], "utf-8"))


def _as_csv(cell: str) -> str:
    cell = "'" + cell if re.match(FORMULA, cell) else cell
    return '"' + cell.replace('"', '""') + '"' if re.search(NEEDS_QUOTES, cell) else cell
