"""Any source as a table whose rows all have their cells under the right columns."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strlib.errors import CellError, StrlibError
from strlib.reading.cells import (
    arrow,
    as_strings,
    filled,
    is_number,
    lengths,
    matches,
    normalised,
    shown,
    strings,
)
from strlib.reading.columns import HEAD_ROWS, Column
from strlib.reading.delimited import hides_rows
from strlib.reading.formats import open_source
from strlib.reading.header import Header, find_header
from strlib.reading.layout import Layout
from strlib.reading.names import count_names, plain
from strlib.reading.options import ROLES, Options
from strlib.reading.source import Absent, Block

Cells = tuple[np.ndarray, dict[Column, pa.Array]]  # Some rows' numbers, and their cells by column.


class Table(Layout):
    def __init__(self, origin: Any, options: Options, name: str, preamble: bool = False) -> None:
        """`name` is for a table in memory, and `preamble` as in `find_header`."""
        self.name, self.options = str(origin) if isinstance(origin, str | Path) else name, options
        self._open = partial(open_source, origin, options, self._count_names)
        with self.naming_faults():
            self.source = source = self._open()
            first: Block = next(source.blocks, ([], []))
            lines, body = first
            self._unread: Iterator[Block] | None = chain([first], source.blocks)
            if not isinstance(body, list):
                parts = (as_strings(column).to_pylist() for column in body[:HEAD_ROWS].columns)
                body = zip(*parts, strict=True)
            numbered = zip(lines, map(list, body), strict=False)
            head = list(islice((row for row in numbered if filled(row[1])), HEAD_ROWS))
            self.header = Header(0, source.names or [])
            if head and source.names is None:
                self.header = find_header(head, self._count_names, options.get("header"), preamble)
            rows = [
                cells
                for line, cells in head
                if line > self.header.line and cells != self.header.names
            ]
            if not rows:
                raise StrlibError("it holds no rows of data")
        self.usual_width = mode(map(len, rows))
        names = [re.sub(r"^Unnamed: 0$", "", name.strip()) for name in self.header.names]
        # A sheet's rows end at their last value.
        width = (
            len(names) or self.usual_width if source.separator else max(map(len, [names, *rows]))
        )
        columns = []
        for at, name in enumerate(names + [""] * (width - len(names))):
            cells = [row[at].strip() for row in rows if at < len(row)]
            is_index = any(names) and not name and any(cells) and (at == 0 or bool(source.names))
            columns.append(Column(cells, name, at, is_index))
        super().__init__(columns, options)
        if self.header.is_doubtful:
            self.questions.append(
                f"{source.unit} {self.header.line} could be column names or data: "
                f"pass {self.spell(header='yes')} or {self.spell(header='no')}"
            )

    def refuse(self, *faults: str) -> None:
        """Raise every open question, and any of these faults that is not empty, in one message."""
        if problems := [*self.questions, *filter(None, faults)]:
            raise StrlibError(f"{self.name}: {'. Also, '.join(problems)}")

    def _count_names(self, cells: list[str]) -> int:
        """A name that the user gave is enough to mark the header."""
        given = {plain(self.options.get(option, "")) for option in ROLES.values()} - {"none", ""}
        return count_names(cells) + 2 * sum(
            plain(cell[:200]) in given and not is_number(cell) for cell in cells if given
        )

    @contextmanager
    def naming_faults(self, lines: Any = ()) -> Iterator[None]:
        """Put the table's name before a message, and a cell's line."""
        try:
            yield
        except CellError as error:
            raise StrlibError(
                f"{self.name}, {self.source.unit} {lines[error.row]}: {error}"
            ) from None
        except (UnicodeError, pa.ArrowInvalid):
            raise StrlibError(f"{self.name}: it holds text that is not valid UTF-8") from None
        except StrlibError as error:
            raise StrlibError(f"{self.name}: {error}") from None

    def blocks(self, wanted: list[Column]) -> Iterator[Cells]:
        """The numbers of some rows of data, and their trimmed cells in these columns."""
        blocks, self._unread = self._unread or self._open().blocks, None
        while True:
            with self.naming_faults():
                if (block := next(blocks, None)) is None:
                    return
            start = np.searchsorted(block[0], self.header.line, "right")
            lines, body = np.array(block[0][start:]), block[1][start:]
            with self.naming_faults(lines):
                if isinstance(body, list):
                    self._check_rows(lines, body)
                cells = cache(partial(self._cells, body))
                kept = np.flatnonzero(~self._is_filler(cells))
                found = {column: cells(column) for column in wanted}
            if len(kept) < len(lines):
                found = {column: found[column].take(arrow(kept)) for column in wanted}
            if len(kept):
                yield lines[kept], found

    def as_strings(self) -> Any:
        """A pandas table of the named columns, in lower case, indexed by line."""
        import pandas as pd

        named = {column.name.lower(): column for column in self.columns if column.name}
        if len(named) < filled(self.header.names):
            raise StrlibError(f"{self.name}: two columns have one name")
        blocks = self.blocks(list(named.values()))
        return pd.concat(
            pd.DataFrame(
                {name: normalised(cells[named[name]]).to_pylist() for name in named}, lines
            )
            for lines, cells in blocks
        )

    def _cells(self, body: Any, column: Column) -> pa.Array:
        if not isinstance(body, list):
            return pc.utf8_trim_whitespace(
                as_strings(body.column(column.position), column in self.roles.values())
            )
        cells = list(map(itemgetter(column.position), body))
        if (
            self.source.names
            and column in self.texts
            and Absent in (kinds := list(map(type, cells)))
        ):
            raise CellError(kinds.index(Absent), "this record lacks one of the two texts")
        return pc.utf8_trim_whitespace(strings(cells))

    def _is_filler(self, cells: Any) -> np.ndarray:
        """Blank rows, and the header again. In a single column, a blank keeps its place."""
        columns = [column for column in self.columns if not column.is_index]
        is_blank = np.full(len(cells(columns[0])), len(columns) > 1)
        is_header = np.full(
            len(is_blank), any(column.name and not is_number(column.name) for column in columns)
        )
        # The first is nearly always enough to tell that a block has neither.
        for column in columns:
            if is_blank.any() or is_header.any():
                is_blank &= lengths(cells(column)) == 0
                is_header &= matches(cells(column), f'^[\ufeff"]*{re.escape(column.name)}"?$')
        return is_blank | is_header

    def _check_rows(self, lines: np.ndarray, rows: list[Any]) -> None:
        """Pad short rows. Refuse those whose cells may have moved, or that may be several rows."""
        width, separator = len(self.columns), self.source.separator
        if separator and len(self.texts) == 2 and "quotes" not in self.options:
            for at in np.flatnonzero(np.diff(lines, append=0) != 1).tolist():
                # Two stray quotation marks make valid CSV, in which one cell swallows rows.
                cells = rows[at]
                counts = {
                    line.count(separator) for line in separator.join(cells).split("\n") if line
                }
                # Commas are common in prose too, but there a space follows them, and no score does.
                is_prose = f"{separator} " in "".join(cells) and not (
                    self.source.is_padded or any(map(is_number, cells))
                )
                if counts == {width - 1} and not is_prose and hides_rows(cells, separator, width):
                    raise CellError(
                        at,
                        "quotation marks join lines that look like separate rows; pass "
                        f"{self.spell(quotes='literal')} to keep them apart, "
                        f"or {self.spell(quotes='csv')} to join them",
                    )
        for at in np.flatnonzero(np.fromiter(map(len, rows), int) != width).tolist():
            if filled(rows[at]) and (advice := self._why_shifted(rows[at])):
                found = f"found {len(rows[at])} in {shown((separator or ',').join(rows[at]))}"
                raise CellError(at, f"expected {width} cells, {found}; {advice}")
            rows[at] += ("",) * (width - len(rows[at]))

    def _why_shifted(self, cells: list[str]) -> str:
        """Advice for a row of another width, or nothing if it can safely be padded or cut."""
        separator = self.source.separator
        width, texts = len(self.columns), [column.position for column in self.texts]
        score = self.roles["score"].position if "score" in self.roles else -1
        score_is_last = not texts or score > max(texts)
        if not separator:
            return (
                "add a row of column names"
                if filled(cells[width:]) and not self.header.names
                else ""
            )
        if len(cells) < width:
            # The score and notes may be left off. A number in a text's place is a score that moved.
            moved = len(cells) - 1 in texts and is_number(cells[-1])
            is_safe = (
                len(cells) > max(texts, default=0)
                and not moved
                and (score < len(cells) or score_is_last)
            )
            return "" if is_safe else f"mend the row, or pass {self.spell(separator='MARK')}"
        # A shift would put a text under the score, where it is caught.
        if not filled(cells[width:]) and (score_is_last or len(cells) == self.usual_width):
            return ""
        if self.header.names or separator != "\t" or not texts:
            return f"put quotation marks around any cell that holds {separator!r}"
        # Some corpora append a note on the origin of each text. A stray tab adds one cell.
        if len(cells) == width + 2 or "text2" in self.options:
            return ""
        return f"remove the stray tab, or pass {self.spell('text1', 'text2')} to ignore extra cells"
