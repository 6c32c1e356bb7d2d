"""Any supported file as a table whose rows all have their cells in the right columns."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strlib.errors import StrlibError, check_choice
from strlib.reading.cells import flags, is_number, lengths, shown, strings
from strlib.reading.columns import HEAD_ROWS, is_numeric, is_run
from strlib.reading.delimited import hides_rows, open_delimited
from strlib.reading.header import find_header
from strlib.reading.layout import TEXTS, Layout
from strlib.reading.names import INCIDENTAL, PAIRS, Vocabulary, count_names, mentions, plain
from strlib.reading.records import open_json, open_parquet
from strlib.reading.source import ABSENT, Row, Rows, Source, filled, unpacked
from strlib.reading.workbook import open_workbook

OPTIONS = (*PAIRS, "header", "separator", "quotes", "sheet", "encoding")
HEAD_SIZE = 5_000_000  # Fewer rows will do once they hold this many characters.
UNREADABLE = (".xls", ".ods", ".numbers", ".xml", ".docx", ".pdf", ".tar", ".tgz", ".bz2", ".xz")

Origin = str | Path | Callable[[], Source]
Options = Mapping[str, str | int | None]


def _open(path: Path, count: Callable[[list[str]], int], options: dict[str, str]) -> Source:
    if not path.is_file():
        raise StrlibError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    with unpacked(path) as (file, suffix):
        start = file.read(100)
    if suffix in UNREADABLE:
        raise StrlibError(f"{path}: give a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file")
    if suffix == ".parquet" or start.startswith(b"PAR1\x15"):
        return open_parquet(path)
    if suffix == ".xlsx" or start.startswith(b"PK\x03\x04"):
        return open_workbook(path, count, options.get("sheet"))
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(rb'\[?\s*\{\s*"[^"]*"\s*:', start):
        return open_json(path, options.get("encoding"))
    return open_delimited(path, count, options)


class Table:
    """A file's `header`, its `layout` once `arrange` has run, and its rows in `batches`."""

    def __init__(
        self, origin: Origin, vocabulary: Vocabulary, given: Options, preamble: bool = False
    ) -> None:
        self.options = options = {k: str(v) for k, v in given.items() if v not in (None, "")}
        for name in options:
            check_choice("option", name, OPTIONS)
        check_choice("--header", options.get("header", "yes"), ["yes", "no"])
        check_choice("--quotes", options.get("quotes", "csv"), ["csv", "literal"])
        if "text" in options and options.keys() & {"text1", "text2"}:
            raise StrlibError("pass either --text, or --text1 and --text2")
        named = {plain(options[role]) for role in PAIRS if role in options} - {"none", ""}
        named = {name for name in named if not name.isdecimal()}

        def count(cells: list[str]) -> int:
            """A name that the user gave is enough to mark the header."""
            matches = sum(plain(cell[:200]) in named for cell in cells if named)
            return count_names(cells, vocabulary) + 2 * matches

        self.source = source = origin() if callable(origin) else _open(Path(origin), count, options)
        source.path = source.path if callable(origin) else origin
        self.last_line = 0
        self.blocks = self._filled_blocks()
        self.header, self.header_line = source.names, 0
        self.head = first = self._first_rows()
        if first and source.names is None:
            header, self.head = find_header(source, first, count, options.get("header"), preamble)
            self.header_line, self.header = header or (0, None)
        if not any(filled(cells) and cells != self.header for _, cells in self.head):
            raise StrlibError(f"{source.path} holds no rows of data")
        # Where rows count by their place, blank lines do too, but not those under a title.
        titled = self.header is None and self.head[0] is not first[0]
        self.first_line = self.head[0][0] if titled else self.header_line + 1
        rows = [["" if cell == ABSENT else cell for cell in cells] for _, cells in self.head]
        self.usual_width = mode(map(len, rows))
        names = self.header or [""] * self.usual_width
        if not source.separator:  # A sheet's rows end at their last value.
            names = names + [""] * (max(map(len, rows)) - len(names))
        self.layout = Layout(names, [cells for cells in rows if cells != self.header], options)
        self.roles: dict[str, int] = {}
        self.texts: list[int] = []

    def arrange(self, find_roles: Callable[[Layout], None]) -> None:
        try:
            find_roles(layout := self.layout)
        except StrlibError as error:
            found = f"the columns are {layout.listed(range(len(layout.names)))}"
            if len(layout.names) == 1:
                found = "there is only one column; if there should be more, pass --separator"
            raise StrlibError(f"{self.source.path}: {error} ({found})") from None
        self.roles = {role: place for role, place in layout.roles.items() if place is not None}
        self.texts = [self.roles[role] for role in TEXTS if role in self.roles]

    def check_decimal_commas(self, score: int) -> None:
        """A bare 0,9 between commas is a whole score, and digits in the column after it."""
        layout, after = self.layout, [*self.layout.cells, []][score + 1]
        if self.source.separator != "," or "score" in self.options or not is_numeric(after):
            return
        if score + 1 not in layout.free() and (not layout.id_is_inferred or is_run(after)):
            return
        whole = all(re.fullmatch(r"-?\d*", cell) for cell in layout.cells[score] + after)
        expected = f"{INCIDENTAL}|{PAIRS['score'][0]}|id|num|number|no|annotator|rater|votes"
        if whole and not mentions(layout.names[score + 1], expected):
            raise StrlibError(
                f"{self.source.path}: decimal commas may have split the scores into the columns "
                f"{layout.listed([score, score + 1])}; write them with points, "
                f"or pass --score {score + 1} if they are whole numbers"
            )

    def _filled_blocks(self) -> Iterator[Rows]:
        for rows in self.source.blocks:
            self.last_line = int(rows.lines.max(initial=self.last_line))
            yield rows if self.source.names else rows.select(rows.sizes() > 0)

    def _first_rows(self) -> list[Row]:
        head, size, seen = list[Row](), 0, []
        while len(head) < HEAD_ROWS and (size < HEAD_SIZE or len(head) < 10):
            if (rows := next(self.blocks, None)) is None:
                break
            seen.append(rows)
            first = rows.select(slice(HEAD_ROWS - len(head)))
            head += [row for row in first if filled(row[1]) or self.source.names]
            size += first.sizes().sum()
        self.blocks = chain(seen, self.blocks)
        return head

    def batches(self, places: list[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        """The numbers of some rows, and their trimmed cells in these columns."""
        name = strings([self.layout.names[places[0]]])[0]
        for rows in self.blocks:
            rows = rows.select(rows.lines >= self.head[0][0])
            columns = [pc.utf8_trim_whitespace(rows.column(place)) for place in places]
            # Python looks only at the rows that may be blank, a header, shifted or merged.
            odd = (lengths(columns[0]) == 0) | flags(pc.equal(columns[0], name))
            odd |= (rows.widths != len(self.layout.names)) | (rows.tall & (len(self.texts) == 2))
            kept = ~odd
            kept[odd] = [self._is_data(number, cells) for number, cells in rows.select(odd)]
            if not kept.all():
                rows = rows.select(kept)
                columns = [pc.utf8_trim_whitespace(rows.column(place)) for place in places]
            if kept.any():
                yield rows.lines, columns

    def whole(self, places: list[int]) -> tuple[np.ndarray, list[pa.Array]]:
        lines, columns = zip(*self.batches(places), strict=True)
        return np.concatenate(lines), list(map(pa.concat_arrays, zip(*columns, strict=True)))

    def _is_data(self, number: int, cells: list[str]) -> bool:
        if not filled([cell for cell in cells if cell != ABSENT]):
            return self.source.names is not None and "id" not in self.roles  # Two empty texts.
        if cells == self.header:  # Files joined end to end repeat it.
            return False
        if len(cells) != len(self.layout.names):
            self._check_not_shifted(number, cells)
        if len(self.texts) == 2 and self.source.separator and "quotes" not in self.options:
            self._check_not_merged(number, cells)
        return True

    def _check_not_shifted(self, number: int, cells: list[str]) -> None:
        """A row of another width is padded or cut, unless its cells may have moved."""
        width, separator = len(self.layout.names), self.source.separator
        last_text, score = max(self.texts, default=0), self.roles.get("score", -1)
        advice = "is a cell missing, or a line broken in two?"
        if not separator:
            safe = self.header is not None or not filled(cells[width:])
            advice = "add a row of column names"
        elif len(cells) < width:
            # The score and notes may be left off. A number in a text's place is a score that moved.
            moved = len(cells) - 1 in self.texts and is_number(cells[-1])
            safe = len(cells) > last_text and not moved
            safe &= score < len(cells) or score > last_text or not self.texts
        else:
            advice = f"put quotation marks around any cell that holds {separator!r}"
            # A shift would put a text under the score, where it is caught.
            guarded = score > last_text or len(cells) == self.usual_width or not self.texts
            safe = guarded and not filled(cells[width:])
            if self.header is None and separator == "\t" and self.texts:
                # Some corpora append a note on the origin of each text. A stray tab adds one cell.
                safe |= len(cells) == width + 2 or "text2" in self.options
                advice = "remove the stray tab, or pass --text1 and --text2 to ignore extra cells"
        if not safe:
            found = f"found {len(cells)} in {shown((separator or ',').join(cells))}"
            raise self.source.error(number, f"expected {width} cells, {found}; {advice}")

    def _check_not_merged(self, number: int, cells: list[str]) -> None:
        """Two stray quotation marks make valid CSV, in which one cell swallows rows."""
        separator, width = self.source.separator, len(self.layout.names)
        lines = separator.join(cells).split("\n")
        exact = {line.count(separator) + 1 for line in lines if line} == {width}
        # Commas are common in prose too, but there a space follows them, and no score does.
        padded = any(cell.startswith(" ") for cell in cells)
        telling = any(map(is_number, cells)) or padded or f"{separator} " not in "".join(cells)
        if exact and telling and hides_rows(cells, separator, width):
            raise self.source.error(
                number,
                "quotation marks join lines that look like separate rows; "
                "pass --quotes literal to keep them apart, or --quotes csv to join them",
            )

    def account(self, rows: int) -> str:
        """What was taken, in one line."""
        layout, unit = self.layout, self.source.unit
        header = f"header on {unit} {self.header_line}" if self.header_line else "no header found"
        parts = [f"{rows:,} rows", "named columns" if self.source.names else header]
        taken = {"texts": self.texts} | {
            role: [self.roles[role]] if role in self.roles else [] for role in ("score", "id")
        }
        for role, places in taken.items():
            parts.append(f"{role} in {layout.described(places)}" if places else f"no {role}")
        if passed := [place for place, cells in layout.free().items() if is_numeric(cells)]:
            parts.append(f"numeric columns passed over: {layout.listed(passed)}")
        return f"{self.source.path}: {'; '.join(parts)}"
