"""What every format becomes, numbered rows of strings, and how a file's text is got."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from strlib.errors import MAX_TEXT_LENGTH, StrlibError, first_few
from strlib.reading.options import Options

Row = tuple[int, list[str]]  # Where it starts in the file, and its cells.
Block = tuple[Any, Any]  # Some rows' numbers, and their cells: in lists, or in Arrow.

BLOCK_SIZE = 2**21  # Characters.
MAX_LINE_LENGTH = 24 * MAX_TEXT_LENGTH  # For two texts in which JSON escapes every letter.
MAX_EXPANSION = 200  # Of a packed file that unpacks to more than two such lines.
NO_TABLE = re.compile(r"(^|/)(\.|~\$|__MACOSX|readme|licen[cs]e|$)", re.IGNORECASE)


class Source(NamedTuple):
    blocks: Iterator[Block]
    unit: str = "row"  # What the numbers of the rows count.
    names: list[str] | None = None  # If the format keeps them apart. An index's is empty.
    separator: str = ""  # If a stray one can shift cells.
    is_padded: bool = False  # Whether a space follows the separator, as it does a comma in prose.


class Absent(str):
    """The empty cell of a record that lacks a key."""


def in_blocks(rows: Iterable[Row]) -> Iterator[Block]:
    """One row in 16 is enough to tell their size."""
    lines, block, size = [], [], 0
    for line, cells in rows:
        lines.append(line)
        block.append(tuple(cells))  # Unlike lists, these cost the garbage collector nothing.
        if not len(block) % 16 and (size := size + 16 * len("".join(cells)) + 500) > BLOCK_SIZE:
            yield lines, block
            lines, block, size = [], [], 0
    if block:
        yield lines, block


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Any, str]]:
    """The open file, or the one inside it, and the name that it has there."""
    try:
        with path.open("rb") as file:
            if file.peek(2).startswith(b"\x1f\x8b"):
                yield gzip.GzipFile(fileobj=file), path.name.lower().removesuffix(".gz")
            elif path.suffix.lower() == ".zip":
                archive = ZipFile(file)
                names = [name for name in archive.namelist() if not NO_TABLE.search(name)]
                if len(names) != 1:
                    listed = first_few(names, len(names)) or "no table"
                    raise StrlibError(f"it holds {listed}; unpack it, and name one file")
                yield archive.open(names[0]), names[0].lower()
            else:
                yield file, path.name.lower()
    except (OSError, EOFError, BadZipFile, zlib.error, RuntimeError) as error:
        raise StrlibError(f"cannot read it: {getattr(error, 'strerror', '') or error}") from None


def read_lines(path: Path, options: Options) -> Iterator[str]:
    """Each ends in \\n. Files that were joined end to end may each have left a byte-order mark."""
    encoding = options.get("encoding", "UTF-8")
    try:
        with unpacked(path) as (file, _):
            text = io.TextIOWrapper(file, encoding)
            if "encoding" not in options and b"\0" in file.peek(2)[:2]:
                raise UnicodeError  # English in UTF-16 is valid UTF-8, half of it nulls.
            lines = iter(partial(text.readline, MAX_LINE_LENGTH), "")
            yield from map(str.removeprefix, lines, repeat("\ufeff"))
    except (UnicodeError, LookupError):
        raise StrlibError(
            f"it is not {encoding} text; save it as UTF-8, or pass its encoding, "
            f"as in {options.spell(encoding='cp1252')} or {options.spell(encoding='utf-16')}"
        ) from None
