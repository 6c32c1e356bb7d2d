"""From the strings of a column to texts and numbers, a whole Arrow array at a time.

pyarrow imports pandas to convert a Python value or a NumPy array, which takes longer than reading
most files. The first functions here go through buffers instead.
"""

import ast
import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strlib.errors import MAX_TEXT_LENGTH, CellError

NUMBER = re.compile(r"[-+−]?(\d+([.,．٫]\d*)?|[.,．٫]\d+)([eE][-+]?\d+)?")
PLAIN_SIGNS = str.maketrans("−,．٫", "-...")  # float() reads the digits of any script already.
MISSING = frozenset(["", "na", "n/a", "nan", "null", "none", "<na>"])  # As scores, never as texts.
LIST = r"""^[\[(]\s*['"]"""  # How a list of texts begins, in Python or in JSON.
TOO_LONG = f"a text is longer than the limit of {MAX_TEXT_LENGTH:,} characters"


def arrow(values: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def strings(cells: Iterable[str]) -> pa.Array:
    encoded = list(map(str.encode, cells))
    offsets = np.fromiter(map(len, [b"", *encoded]), np.int64).cumsum()
    return pa.LargeStringArray.from_buffers(
        len(encoded), *map(pa.py_buffer, (offsets, b"".join(encoded)))
    )


def lengths(cells: pa.Array) -> np.ndarray:
    return np.from_dlpack(pc.binary_length(cells))


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return np.from_dlpack(pc.match_substring_regex(cells, pattern).cast(pa.uint8())) > 0


def as_cell(value: object) -> str:
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def as_strings(column: pa.ChunkedArray, is_needed: bool = False) -> pa.Array:
    """An Arrow column of any type. A number keeps every digit, and a null is an empty cell."""
    if pa.types.is_binary(column.type) and not is_needed:  # It may hold pictures, say.
        with suppress(pa.ArrowInvalid):
            return as_strings(column, is_needed=True)
        return strings([""] * len(column))
    column.validate(full=True)  # Parquet's reader does not look at the bytes of a string.
    with suppress(pa.ArrowNotImplementedError):  # Lists and categories may have no cast.
        if not (pa.types.is_boolean(column.type) or isinstance(column.type, pa.BaseExtensionType)):
            return column.cast(pa.large_string()).fill_null(strings([""])[0]).combine_chunks()
    return strings(map(as_cell, column.to_pylist()))


def normalised(cells: pa.Array) -> pa.Array:
    """In NFC, so that texts which look the same are the same."""
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return cells
    from strlib.utf8 import nfc  # Only here, since it loads numba.

    return nfc(cells)


def shown(cell: str) -> str:
    """A cell as a one-line message quotes it."""
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def numbers(cells: pa.Array, advice: str = "") -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        if np.isfinite(values := np.from_dlpack(cells.cast(pa.float64()))).all():
            return values
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells.to_pylist()):
        if is_number(cell):
            values[row] = float(cell.translate(PLAIN_SIGNS))
        if not math.isfinite(values[row]) and not is_missing(cell):
            raise CellError(row, f"{shown(cell)} is not a number{advice}")
    return values


def two_texts(cell: str) -> list[str]:
    """The two texts that share a cell, or nothing if it holds fewer or more."""
    if re.match(LIST, cell):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                parts = list(map(str.strip, parse(cell)))
                return parts if len(parts) == 2 else []
    for mark in ("\n", "\t", "\\n"):
        parts = [part.strip() for part in cell.split(mark) if part.strip()]
        if len(parts) > 1:
            return parts if len(parts) == 2 else []
    return []


def split_texts(cells: pa.Array, advice: str) -> list[pa.Array]:
    """The first and the second texts of trimmed cells that hold both."""
    if matches(cells, r"^[^\n]+\n[^\n]+$").all() and not matches(cells, LIST).any():
        texts = pc.utf8_trim_whitespace(pc.split_pattern(cells, "\n").flatten())
        return [texts.take(arrow(np.arange(side, len(texts), 2))) for side in (0, 1)]
    pairs = list(map(two_texts, cells.to_pylist()))
    if not all(pairs):
        row = pairs.index([])
        problem = f"{shown(cells[row].as_py())} is not two texts split by one line break or tab"
        raise CellError(row, problem + advice)
    return list(map(strings, zip(*pairs, strict=True)))
