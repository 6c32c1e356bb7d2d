"""Excel workbooks."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from strlib.errors import StrlibError, first_few
from strlib.reading.cells import as_cell, filled
from strlib.reading.options import Options
from strlib.reading.source import Row, Source, in_blocks, unpacked


def open_workbook(path: Path, options: Options, count_names: Callable[[list[str]], int]) -> Source:
    def likeness(title: str) -> tuple[bool, ...]:
        """Sheets that name their columns come first; then tables; notes and hidden sheets last."""
        head = [cells for _, cells in islice(_rows(book, book, title), 50)]
        width = max(map(filled, head), default=0)
        is_visible = book.wb[title].sheet_state == "visible"
        return is_visible and width > 0, any(count_names(cells) > 1 for cells in head), width > 1

    # openpyxl goes by the ending of a name, but takes an open file as it is.
    with unpacked(path) as (file, _):
        try:
            book, results = _book(file, data_only=False), _book(file, data_only=True)
            titles, wanted = [sheet.title for sheet in book.wb.worksheets], options.get("sheet")
            if wanted:
                chosen = [title for title in titles if title.casefold() == wanted.casefold()]
                chosen = chosen or [title for n, title in enumerate(titles, 1) if str(n) == wanted]
            else:
                best = max(map(likeness, titles))
                chosen = [title for title in titles if likeness(title) == best]
            if len(chosen) == 1:
                rows = dict(_rows(book, results, *chosen))
                return Source(in_blocks(_unmerged(book, rows, *chosen)))
        except Exception as error:  # A broken workbook fails in any of zip, XML or openpyxl.
            raise StrlibError("it is damaged, or is not an xlsx workbook") from error
    listed = first_few(chosen or titles, len(chosen or titles))
    raise StrlibError(f"pass {options.spell(sheet='NAME')} with one of {listed}")


def _book(file: Any, data_only: bool) -> Any:
    from openpyxl.reader.excel import ExcelReader

    book = ExcelReader(file, read_only=True, data_only=data_only)
    with warnings.catch_warnings(action="ignore"):  # About styles, which we do not read.
        book.read()
    for sheet in book.wb.worksheets:
        sheet.reset_dimensions()  # Some programs record too small a size, which would drop rows.
    return book


def _rows(book: Any, results: Any, title: str) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    saved = enumerate(results.wb[title].rows, 1)
    for number, row in enumerate(book.wb[title].rows, 1):
        if any(cell.data_type == "f" for cell in row):
            # A formula gives its saved result. Without one, it is a text that starts with "=".
            own = next(cells for at, cells in saved if at == number)
            row = [
                cell if result.value is None and result.data_type == "n" else result
                for cell, result in zip(row, own, strict=True)
            ]
        yield number, [unescape(as_cell(cell.value)) for cell in row]


def _unmerged(book: Any, table: dict[int, list[str]], title: str) -> Iterable[Row]:
    """A merged cell gives its value to every row that it covers. A read-only sheet lists none."""
    from openpyxl.utils import range_boundaries

    (part,) = (link.target for sheet, link in book.parser.find_sheets() if sheet.name == title)
    for area in re.findall(rb'mergeCell ref="(.*?)"', book.archive.read(part)):
        column, top, _, bottom = range_boundaries(area.decode())
        for number in range(top, min(bottom, len(table)) + 1):
            table[number] += [""] * (column - len(table[number]))
            table[number][column - 1] = table[top][column - 1]
    return table.items()
