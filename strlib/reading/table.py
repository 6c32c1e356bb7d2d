"""Any supported file as a table whose rows all have their cells in the right columns."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from statistics import mode

from strlib.errors import StrlibError, check_choice
from strlib.reading.cells import is_number
from strlib.reading.delimited import hides_rows, open_delimited
from strlib.reading.header import find_header
from strlib.reading.layout import find_roles
from strlib.reading.names import Vocabulary, count_names, plain
from strlib.reading.records import open_json, open_parquet
from strlib.reading.source import Row, Source, filled, shown
from strlib.reading.workbook import open_workbook

ROLES = ("text1", "text2", "text", "score", "id")
OPTIONS = (*ROLES, "header", "separator", "quotes", "sheet", "encoding")
HEAD_ROWS = 1_000  # Rows that the layout is worked out from.
HEAD_SIZE = 5_000_000  # Fewer rows will do once they hold this many characters.
BATCH_SIZE = 200_000  # Characters in a batch: small enough to stay in the processor's cache.
UNREADABLE = (".xls", ".ods", ".numbers", ".xml", ".docx", ".pdf", ".zip", ".gz", ".bz2", ".xz")

Batch = tuple[list[int], list[list[str]]]  # The numbers of some rows, and their cells.


def _open(path: Path, count: Callable[[list[str]], int], options: dict[str, str]) -> Source:
    if not path.is_file():
        raise StrlibError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    suffix, encoding = path.suffix.lower(), options.get("encoding")
    try:
        with path.open("rb") as file:
            start = file.read(100)
    except OSError as error:
        raise StrlibError(f"cannot read {path}: {error.strerror}") from None
    if suffix in UNREADABLE:
        raise StrlibError(f"{path}: give a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file")
    if suffix == ".parquet" or start.startswith(b"PAR1\x15"):
        return open_parquet(path)
    if suffix == ".xlsx" or start.startswith(b"PK\x03\x04"):
        return open_workbook(path, count, options.get("sheet"))
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(rb'\[?\s*\{\s*"[^"]*"\s*:', start):
        return open_json(path, encoding)
    return open_delimited(path, count, encoding, options.get("separator"), options.get("quotes"))


class Table:
    """A file's column `names`, the column of each role in `roles`, and its rows in `batches`."""

    def __init__(self, path: str | Path, vocabulary: Vocabulary, options: dict[str, str]) -> None:
        for name in options:
            check_choice("option", name, OPTIONS)
        check_choice("--header", options.get("header", "yes"), ["yes", "no"])
        check_choice("--quotes", options.get("quotes", "csv"), ["csv", "literal"])
        if "text" in options and options.keys() & {"text1", "text2"}:
            raise StrlibError("pass either --text, or --text1 and --text2")
        self.options = options
        given = {role: options[role] for role in vocabulary if role in options}
        named = {plain(name) for name in given.values() if not name.isdecimal()} - {"none", ""}

        def count(cells: list[str]) -> int:
            """A name that the user gave is enough to mark the header."""
            matches = sum(plain(cell[:200]) in named for cell in cells if named)
            return count_names(cells, vocabulary) + 2 * matches

        self.source = source = _open(Path(path), count, options)
        self.header, self.head = source.names, self._first_rows()
        if self.head and source.names is None:
            self.header, self.head = find_header(source, self.head, count, options.get("header"))
        if not any(filled(cells) and cells != self.header for _, cells in self.head):
            raise StrlibError(f"{path} holds no rows of data")
        rows = [cells for _, cells in self.head]
        self.usual_width = mode(map(len, rows))
        self.names = self.header or [""] * self.usual_width
        if not source.separator:  # A sheet's rows end at their last value.
            self.names = self.names + [""] * (max(map(len, rows)) - len(self.names))
        self.roles: dict[str, int] = {}
        if vocabulary:
            self.roles = find_roles(source.path, self.names, rows, vocabulary, given)
        self.texts = [place for role, place in self.roles.items() if role.startswith("text")]

    def _first_rows(self) -> list[Row]:
        head, size = [], 0
        for number, cells in self.source.rows:
            if filled(cells) or self.source.names:
                head.append((number, cells))
                size += sum(map(len, cells))
            if len(head) == HEAD_ROWS or (size > HEAD_SIZE and len(head) > 10):
                break
        return head

    def batches(self) -> Iterator[Batch]:
        width, header, size = len(self.names), self.header, 0
        numbers: list[int] = []
        rows: list[list[str]] = []
        for number, cells in chain(self.head, self.source.rows):
            whole = "".join(cells)
            if not whole.strip():
                if self.source.names is None or "id" in self.roles:  # Else two empty texts.
                    continue
            elif cells == header:  # Files joined end to end repeat it.
                continue
            elif len(cells) != width:
                cells = self._fitted(number, cells)
            elif len(self.texts) == 2 and "\n" in whole:
                self._check_not_merged(number, cells)
            numbers.append(number)
            rows.append(cells)
            size += len(whole) + 10 * width
            if size > BATCH_SIZE:
                yield numbers, rows
                numbers, rows, size = [], [], 0
        if rows:
            yield numbers, rows

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        """Pad or cut a row of another width, unless its cells may have shifted."""
        width, separator = len(self.names), self.source.separator
        last_text, score = max(self.texts, default=0), self.roles.get("score", -1)
        advice = "is a cell missing, or a line broken in two?"
        if not separator:
            safe = self.header is not None or not filled(cells[width:])
            advice = "add a row of column names"
        elif len(cells) < width:
            # The score and notes may be left off. A number in a text's place is a score that moved.
            moved = len(cells) - 1 in self.texts and is_number(cells[-1])
            safe = len(cells) > max(last_text, not self.texts) and not moved
            safe &= score < len(cells) or score > last_text or not self.texts
        else:
            advice = f"put quotation marks around any cell that holds {separator!r}"
            # A shift would put a text under the score, where it is caught.
            guarded = score > last_text or len(cells) == self.usual_width
            safe = guarded and not filled(cells[width:])
            if self.header is None and separator == "\t" and self.texts:
                # Some corpora append a note on the origin of each text. A stray tab adds one cell.
                safe |= len(cells) == width + 2 or "text2" in self.options
                advice = "remove the stray tab, or pass --text1 and --text2 to ignore extra cells"
        if not safe:
            found = f"found {len(cells)} in {shown((separator or ',').join(cells))}"
            raise self.source.error(number, f"expected {width} cells, {found}; {advice}")
        return cells[:width] + [""] * (width - len(cells))

    def _check_not_merged(self, number: int, cells: list[str]) -> None:
        """Two stray quotation marks make valid CSV, in which one cell swallows rows."""
        separator, whole = self.source.separator, "".join(cells)
        # Commas are common in prose, so the evidence must be exact and include a number.
        exact = separator and whole.count(separator) == (len(cells) - 1) * whole.count("\n")
        exact = exact and any(map(is_number, cells))
        if exact and "quotes" not in self.options and hides_rows(cells, separator, len(cells)):
            raise self.source.error(
                number,
                "quotation marks join lines that look like separate rows; "
                "pass --quotes literal to keep them apart, or --quotes csv to join them",
            )
