"""From the strings of a column to clean texts and numbers, a whole Arrow array at a time.

pyarrow imports pandas to convert a Python value or a NumPy array, which takes longer than reading
most files. The first functions here go through buffers instead.
"""

import math
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strlib.errors import MAX_TEXT_LENGTH, StrlibError

NUMBER = re.compile(r"[-+−]?(\d+([.,．٫]\d*)?|[.,．٫]\d+)([eE][-+]?\d+)?")
PLAIN_SIGNS = str.maketrans("−,．٫", "-...")  # float() reads the digits of any script already.
MISSING = frozenset(["", "na", "n/a", "nan", "null", "none", "<na>"])  # As scores, never as texts.
TOO_LONG = f"a text is longer than the limit of {MAX_TEXT_LENGTH:,} characters"
WORTH_COMPILING = 5_000_000  # Bytes in a column, below which importing the kernel would not pay.


class CellError(StrlibError):
    """A fault at one place in a column. The caller knows the file and the line."""

    def __init__(self, place: int, problem: str) -> None:
        super().__init__(problem)
        self.place = place


def arrow(values: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def cut(data: bytes, offsets: np.ndarray) -> pa.Array:
    """The strings between these offsets into UTF-8, without a copy."""
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, data)))


def strings(cells: Sequence[str]) -> pa.Array:
    encoded = list(map(str.encode, cells))
    return cut(b"".join(encoded), np.cumsum([0, *map(len, encoded)]))


def flags(booleans: pa.Array) -> np.ndarray:
    return np.from_dlpack(booleans.cast(pa.uint8())).astype(bool)


def lengths(cells: pa.Array) -> np.ndarray:
    return np.from_dlpack(pc.binary_length(cells))


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(cells, pattern))


def rewritten(cells: pa.Array, chosen: np.ndarray, rewrite: Callable[[str], str]) -> pa.Array:
    """The column with its chosen cells passed through a Python function."""
    if not chosen.any():
        return cells
    new = strings(list(map(rewrite, cells.take(arrow(np.flatnonzero(chosen))).to_pylist())))
    places = np.where(chosen, len(cells) + np.cumsum(chosen) - 1, np.arange(len(cells)))
    return pa.concat_arrays([cells, new]).take(arrow(places))


def normalised(cells: pa.Array) -> pa.Array:
    """In NFC, so that texts which look the same are the same."""
    foreign = ~flags(pc.string_is_ascii(cells))
    worth = WORTH_COMPILING // 20 if "strlib.utf8" in sys.modules else WORTH_COMPILING
    if lengths(cells)[foreign].sum() < worth:
        return rewritten(cells, foreign, partial(normalize, "NFC"))
    from strlib.utf8 import nfc

    return nfc(cells)


def shown(cell: str) -> str:
    """A cell as a one-line message quotes it."""
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def numbers(cells: pa.Array, advice: str = "") -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        if np.isfinite(values := np.from_dlpack(cells.cast(pa.float64()))).all():
            return values
    values = np.full(len(cells), np.nan)
    for place, cell in enumerate(cells.to_pylist()):
        if is_number(cell):
            values[place] = float(cell.strip().translate(PLAIN_SIGNS))
        if not math.isfinite(values[place]) and not is_missing(cell):
            raise CellError(place, f"{shown(cell)} is not a number{advice}")
    return values


def two_texts(cell: str) -> list[str]:
    """The two texts that share a cell, or nothing if it holds fewer or more."""
    for mark in ("\n", "\t", "\\n"):
        parts = [part.strip() for part in cell.split(mark) if part.strip()]
        if len(parts) > 1:
            return parts if len(parts) == 2 else []
    return []


def split_texts(cells: pa.Array) -> list[pa.Array]:
    """The first and the second texts of trimmed cells that hold both."""
    parts = pc.split_pattern(cells, "\n")
    if (unusual := np.from_dlpack(pc.list_value_length(parts)) != 2).any():
        parts = pc.split_pattern(rewritten(cells, unusual, lambda c: "\n".join(two_texts(c))), "\n")
    if (faulty := np.from_dlpack(pc.list_value_length(parts)) != 2).any():
        raise CellError(
            place := int(faulty.argmax()),
            f"{shown(cells[place].as_py())} is not two texts split by one line break or tab; "
            "if the texts have a column each, pass --text1 and --text2",
        )
    texts = pc.utf8_trim_whitespace(parts.flatten())
    return [texts.take(arrow(np.arange(side, len(texts), 2))) for side in (0, 1)]
