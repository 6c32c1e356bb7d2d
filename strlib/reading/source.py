"""What every format is turned into: numbered rows of strings."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from strlib.errors import MAX_TEXT_LENGTH, StrlibError

Row = tuple[int, list[str]]  # Where it starts in the file, and its cells.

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


def read_lines(path: Path, encoding: str | None, limit: int = MAX_LINE_LENGTH) -> Iterator[str]:
    """The lines of a text file, whatever their line ends."""
    try:
        with path.open(encoding=encoding or "utf-8") as file:
            line, number = file.readline(limit).removeprefix("\ufeff"), 1
            if "\0" in line[:2]:
                raise UnicodeError
            while line:
                if len(line) == limit:
                    raise StrlibError(f"{path}, line {number}: {TOO_LONG}")
                yield line
                line, number = file.readline(limit), number + 1
    except UnicodeError:
        raise StrlibError(
            f"{path} is not {encoding or 'UTF-8'} text; save it as UTF-8, "
            "or pass its --encoding, such as cp1252 or utf-16"
        ) from None
    except LookupError:
        raise StrlibError(f"unknown --encoding {encoding!r}; try cp1252 or utf-16") from None


def as_cell(value: object) -> str:
    if isinstance(value, list):  # Two texts in a list are read like SemRel's two-line cell.
        return "\n".join(map(as_cell, value))
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def shown(cell: str) -> str:
    """A cell as a one-line message quotes it."""
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")
