"""From the strings of a column to clean texts and numbers."""

import math
import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from strlib.errors import MAX_TEXT_LENGTH, StrlibError
from strlib.reading.source import TOO_LONG, shown

NUMBER = re.compile(r"[-+−]?(\d+([.,．٫]\d*)?|[.,．٫]\d+)([eE][-+]?\d+)?")
PLAIN_SIGNS = str.maketrans("−,．٫", "-...")  # float() reads the digits of any script already.
MISSING = frozenset(["", "na", "n/a", "nan", "null", "none", "<na>"])  # As scores, never as texts.


class CellError(StrlibError):
    """A fault at one place in a column. The caller knows the file and the line."""

    def __init__(self, place: int, problem: str) -> None:
        super().__init__(problem)
        self.place = place


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def numbers(cells: Sequence[str], advice: str = "") -> NDArray[np.float64]:
    try:
        values = np.fromiter(map(float, cells), np.float64, len(cells))
        if np.isfinite(values).all() and "_" not in "".join(cells):  # float("1_0") is 10.
            return values
    except ValueError:
        pass
    values = np.full(len(cells), np.nan)
    for place, cell in enumerate(cells):
        if is_number(cell):
            values[place] = float(cell.strip().translate(PLAIN_SIGNS))
        if not math.isfinite(values[place]) and not is_missing(cell):
            raise CellError(place, f"{shown(cell)} is not a number{advice}")
    return values


def parse_numbers(cells: pd.Series) -> pd.Series:
    """A column of `read_table` as floats: a comma is a decimal mark, and a blank is NaN."""
    try:
        return pd.Series(numbers(cells.tolist()), cells.index, name=cells.name)
    except CellError as error:
        where = cells.attrs.get("where", "row")
        raise StrlibError(f"{where} {cells.index[error.place]}: {error}") from None


def clean(cells: Sequence[str]) -> list[str]:
    """Trimmed and NFC-normalised, so that texts which look the same are the same."""
    return [normalize("NFC", cell.strip()) for cell in cells]


def strings(cleaned: list[str]) -> pa.Array:
    try:
        array = pa.array(map(str.encode, cleaned), pa.large_binary(), size=len(cleaned))
    except UnicodeEncodeError as error:
        problem = "a \\u escape stands for half a character"
        raise CellError(cleaned.index(error.object), problem) from None
    if array.nbytes > MAX_TEXT_LENGTH and len(longest := max(cleaned, key=len)) > MAX_TEXT_LENGTH:
        raise CellError(cleaned.index(longest), TOO_LONG)
    return array.view(pa.large_string())


def split_texts(cells: Sequence[str]) -> tuple[list[str], list[str]]:
    firsts, seconds = [], []
    for place, cell in enumerate(cells):
        parts = cell.strip().split("\n")
        if len(parts) != 2:
            parts = two_texts(cell)
        if not parts:
            raise CellError(
                place,
                f"{shown(cell)} is not two texts split by one line break or tab; "
                "if the texts have a column each, pass --text1 and --text2",
            )
        firsts.append(parts[0])
        seconds.append(parts[1])
    return firsts, seconds


def two_texts(cell: str) -> list[str]:
    """The two texts that share a cell, or nothing if it holds fewer or more."""
    for mark in ("\n", "\t", "\\n"):
        parts = [part for part in cell.split(mark) if part.strip()]
        if len(parts) > 1:
            return parts if len(parts) == 2 else []
    return []
