"""Excel workbooks as rows of strings."""

import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from strlib.errors import StrlibError, first_few
from strlib.reading.source import Row, Source, as_cell, filled, in_blocks, unpacked


def open_workbook(path: Path, count: Callable[[list[str]], int], sheet: str | None) -> Source:
    return Source(path, in_blocks(_workbook_rows(path, count, sheet)), "row")


def _workbook_rows(
    path: Path, count: Callable[[list[str]], int], sheet: str | None
) -> Iterator[Row]:
    from openpyxl import load_workbook

    # openpyxl goes by the ending of a name, but takes an open file as it is.
    with unpacked(path) as (file, _), unpacked(path) as (again, _):
        try:
            with warnings.catch_warnings(action="ignore"):  # About styles, which we do not read.
                book = load_workbook(file, read_only=True)

            def results(title: str) -> Iterator[Any]:
                with warnings.catch_warnings(action="ignore"):
                    computed = load_workbook(again, read_only=True, data_only=True)[title]
                computed.reset_dimensions()
                yield from computed.iter_rows()

            titles = [page.title for page in book.worksheets]
            if sheet is None:
                chosen = _likeliest_sheets(book, count)
            else:
                chosen = [title for title in titles if title.casefold() == sheet.casefold()]
                chosen = chosen or [t for n, t in enumerate(titles, 1) if str(n) == sheet]
            if len(chosen) != 1:
                listed = first_few(chosen or titles, len(chosen or titles))
                raise StrlibError(f"{path}: pass --sheet with one of {listed}")
            yield from _sheet_rows(book[chosen[0]], enumerate(results(chosen[0]), 1))
        except StrlibError:
            raise
        except Exception as error:  # A broken workbook fails in any of zip, XML or openpyxl.
            raise StrlibError(f"{path} is damaged, or is not an xlsx workbook") from error


def _likeliest_sheets(book: Any, count: Callable[[list[str]], int]) -> list[str]:
    """Sheets that name their columns come first; then tables; notes and hidden sheets last."""
    ranks = {}
    for page in book.worksheets:
        head = [cells for _, cells in islice(_sheet_rows(page, iter([])), 50)]
        width = max(map(filled, head), default=0)
        named = any(count(cells) > 1 for cells in head)
        ranks[page.title] = page.sheet_state == "visible" and width > 0, named, width > 1
    return [title for title, rank in ranks.items() if rank == max(ranks.values())]


def _sheet_rows(page: Any, results: Iterator[tuple[int, Any]]) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    page.reset_dimensions()  # Some programs record too small a size, which would drop rows.
    for number, row in enumerate(page.iter_rows(), 1):
        if any(cell.data_type == "f" for cell in row):
            # A formula gives its saved result. Without one, it is a text that starts with "=".
            saved = next((cells for place, cells in results if place == number), row)
            row = [
                cell if result.value is None and result.data_type == "n" else result
                for cell, result in zip(row, saved, strict=True)
            ]
        yield number, [unescape(as_cell(cell.value)) for cell in row]
