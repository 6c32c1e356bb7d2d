"""What every format is turned into: numbered rows of strings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import chain
from pathlib import Path

from strlib.errors import MAX_TEXT_LENGTH, StrlibError

Row = tuple[int, list[str]]  # Where it starts in the file, and its cells.

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
MAX_LINE_LENGTH = 16 * MAX_TEXT_LENGTH  # Room for two texts in which JSON escapes every letter.
TOO_LONG = f"a text is longer than the limit of {MAX_TEXT_LENGTH:,} characters"


class Absent(str):
    """The cell of a key that a record lacks: blank, but not the same as an empty text."""


ABSENT = Absent()


@dataclass
class Source:
    path: Path
    rows: Iterator[Row]
    unit: str = "line"  # What the numbers of the rows count.
    names: list[str] | None = None  # Set by formats that keep column names apart from rows.
    separator: str = ""  # Set by formats in which a stray separator can shift cells.

    def error(self, number: int, problem: str) -> StrlibError:
        return StrlibError(f"{self.path}, {self.unit} {number}: {problem}")


def read_blocks(path: Path, encoding: str | None, limit: int = MAX_LINE_LENGTH) -> Iterator[str]:
    """A text file in blocks of whole lines, whatever their line ends."""
    try:
        with path.open(encoding=encoding or "utf-8") as file:
            block, number = file.read(2**16).removeprefix("\ufeff"), 1
            if "\0" in block[:2]:  # English in UTF-16 is valid UTF-8, half of it nulls.
                raise UnicodeError
            while block:
                number += block.count("\n")
                if len(rest := file.readline(limit)) == limit:
                    raise StrlibError(f"{path}, line {number}: {TOO_LONG}")
                yield block + rest
                block, number = file.read(2**16), number + 1
    except UnicodeError:
        raise StrlibError(
            f"{path} is not {encoding or 'UTF-8'} text; save it as UTF-8, "
            "or pass its --encoding, such as cp1252 or utf-16"
        ) from None
    except LookupError:
        raise StrlibError(f"unknown --encoding {encoding!r}; try cp1252 or utf-16") from None


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(map(StringIO, blocks))


def as_cell(value: object) -> str:
    if isinstance(value, list):  # Two texts in a list are read like SemRel's two-line cell.
        return "\n".join(map(as_cell, value))
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def shown(cell: str) -> str:
    """A cell as a one-line message quotes it."""
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")
