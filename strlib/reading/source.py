"""A file's bytes, and what every format is turned into: numbered rows of strings."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa

from strlib.errors import MAX_TEXT_LENGTH, StrlibError, first_few
from strlib.reading.cells import TOO_LONG, arrow, cut, lengths, strings

Row = tuple[int, list[str]]  # Where it starts in the file, and its cells.

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
PACKED = (".gz", ".zip")
BLOCK_SIZE = 2**22
MAX_LINE_LENGTH = 24 * MAX_TEXT_LENGTH  # Bytes for two texts in which JSON escapes every letter.
MAX_EXPANSION = 200  # Of a packed file that unpacks to more than two such lines.
ABSENT = "\0absent"  # Stands for a key that a record lacks, which is not the same as an empty text.


@dataclass
class Rows:
    """Some rows of a table. Their cells lie in any order in one array, whose first is empty."""

    lines: np.ndarray
    widths: np.ndarray
    starts: np.ndarray  # Where each row begins in `places`.
    places: np.ndarray  # Where each cell is in `cells`, row after row.
    cells: pa.Array
    tall: np.ndarray  # Whether quotation marks carry the row over several lines.

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        widths = np.array([len(cells) for _, cells in rows])
        cells = strings(["", *chain.from_iterable(cells for _, cells in rows)])
        lines, places = np.array([line for line, _ in rows]), np.arange(1, len(cells))
        return cls(
            lines, widths, widths.cumsum() - widths, places, cells, np.zeros_like(widths) > 0
        )

    @classmethod
    def of_columns(cls, columns: list[pa.Array], first_line: int = 1) -> Self:
        cells, rows = pa.concat_arrays([strings([""]), *columns]), np.arange(len(columns[0]))
        places = np.arange(1, len(cells)).reshape(len(columns), len(rows)).T.ravel()
        widths = np.full_like(rows, len(columns))
        return cls(first_line + rows, widths, rows * widths, places, cells, rows < 0)

    def select(self, chosen: np.ndarray | slice) -> Self:
        by_row = ("lines", "widths", "starts", "tall")
        return replace(self, **{name: getattr(self, name)[chosen] for name in by_row})

    def column(self, place: int) -> pa.Array:
        places = self.places.take(self.starts + place, mode="clip")
        return self.cells.take(arrow(np.where(place < self.widths, places, 0)))

    def sizes(self) -> np.ndarray:
        totals = np.append(0, lengths(self.cells)[self.places].cumsum())
        return totals[self.starts + self.widths] - totals[self.starts]

    def __iter__(self) -> Iterator[Row]:
        shifts = np.repeat(self.starts - self.widths.cumsum() + self.widths, self.widths)
        places = self.places[shifts + np.arange(len(shifts))]
        cells = iter(self.cells.take(arrow(places)).to_pylist())
        for line, width in zip(self.lines.tolist(), self.widths.tolist(), strict=True):
            yield line, list(islice(cells, width))


@dataclass
class Source:
    path: str | Path
    blocks: Iterator[Rows]
    unit: str = "line"  # What the numbers of the rows count.
    names: list[str] | None = None  # Set by formats that keep column names apart from rows.
    separator: str = ""  # Set by formats in which a stray separator can shift cells.

    def error(self, number: int, problem: str) -> StrlibError:
        return StrlibError(f"{self.path}, {self.unit} {number}: {problem}")


def in_blocks(rows: Iterable[Row]) -> Iterator[Rows]:
    block, size = [], 0
    for number, cells in rows:
        block.append((number, cells or [""]))
        size += sum(map(len, cells)) + 20 * len(cells) + 20
        if size > BLOCK_SIZE:
            yield Rows.of(block)
            block, size = [], 0
    if block:
        yield Rows.of(block)


def table_name(path: Path) -> str:
    """A file's name without the suffixes of its format and its packing; empty if it is no table."""
    bare = path.with_suffix("") if path.suffix.lower() in PACKED else path
    if bare.suffix.lower() in SUFFIXES:
        return bare.stem
    return bare.name if bare != path and not bare.suffix else ""


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Any, str]]:
    """The open file, or the one inside it, and the suffix of its format."""
    try:
        with path.open("rb") as file:
            if file.peek(2).startswith(b"\x1f\x8b"):
                yield (
                    gzip.GzipFile(fileobj=file),
                    Path(path.name.lower().removesuffix(".gz")).suffix,
                )
            elif path.suffix.lower() == ".zip":
                archive, aside = (
                    ZipFile(file),
                    re.compile(r"(^|/)(\.|__MACOSX|readme|licen|$)", re.I),
                )
                names = [name for name in archive.namelist() if not aside.search(name)]
                if len(names) != 1:
                    listed = first_few(names, len(names)) or "no table"
                    raise StrlibError(f"{path} holds {listed}; unpack it, and name one file")
                yield archive.open(names[0]), Path(names[0]).suffix.lower()
            else:
                yield file, path.suffix.lower()
    except (OSError, EOFError, BadZipFile, zlib.error, RuntimeError) as error:
        raise StrlibError(
            f"cannot read {path}: {getattr(error, 'strerror', '') or error}"
        ) from None


def read_blocks(path: Path, encoding: str | None, whole_lines: bool = True) -> Iterator[bytes]:
    """A text file as valid UTF-8, in blocks that end with a line. Every line ends with \\n."""
    room, line, rest = max(MAX_EXPANSION * path.stat().st_size, 2 * MAX_LINE_LENGTH), 1, b""
    try:
        with unpacked(path) as (file, _):
            text = io.TextIOWrapper(file, encoding) if encoding else None
            read = (lambda size: text.read(size).encode()) if text else file.read
            start = read(2**16).removeprefix(codecs.BOM_UTF8)  # Short, for those who only peek.
            if b"\0" in start[:2]:  # English in UTF-16 is valid UTF-8, half of it nulls.
                raise UnicodeError
            for more in chain([start], iter(lambda: read(BLOCK_SIZE), b""), [b""]):
                block = rest + more
                end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -2)) + 1 if more else len(block)
                block, rest, room = _with_newlines(block[:end]), block[end:], room - len(more)
                cut(block, np.array([0, len(block)])).validate(full=True)
                line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                if whole_lines and len(rest) > MAX_LINE_LENGTH:
                    raise StrlibError(f"{path}, line {line}: {TOO_LONG}")
                if room < 0:
                    raise StrlibError(f"{path} expands over {MAX_EXPANSION} times; unpack it first")
                if block:
                    yield block if block.endswith(b"\n") else block + b"\n"
    except (UnicodeError, pa.ArrowInvalid):
        raise StrlibError(
            f"{path} is not {encoding or 'UTF-8'} text; save it as UTF-8, "
            "or pass --encoding with its encoding, such as cp1252 or utf-16"
        ) from None
    except LookupError:
        raise StrlibError(f"unknown --encoding {encoding!r}; try cp1252 or utf-16") from None


def _with_newlines(block: bytes) -> bytes:
    if b"\r" not in block:
        return block
    data = np.frombuffer(block, np.uint8)
    if ((data[:-1] == ord("\r")) > (data[1:] == ord("\n"))).any():
        return re.sub(rb"\r\r?\n|\r", b"\n", block)
    return block.replace(b"\r", b"")  # Windows' line ends, far quicker than the pattern.


def read_lines(path: Path, encoding: str | None, whole_lines: bool = True) -> Iterator[str]:
    blocks = read_blocks(path, encoding, whole_lines)
    return map(bytes.decode, chain.from_iterable(map(io.BytesIO, blocks)))


def as_cell(value: object) -> str:
    if isinstance(value, list):  # Two texts in a list are read like SemRel's two-line cell.
        return "\n".join(map(as_cell, value))
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
