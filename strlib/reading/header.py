"""Where a table starts, and whether its first row holds names or data."""

import re
from collections.abc import Callable
from statistics import mode

from strlib.reading.cells import is_missing, is_number
from strlib.reading.columns import counts_rows, has_digits, has_fractions, is_numeric
from strlib.reading.source import Row, Source, filled

NAME = re.compile(r"(?=.{1,30}$)(\S+ ){0,2}\S*[^\s.?!。！？।።؟]")  # Short, and not a sentence.


def find_header(
    source: Source,
    head: list[Row],
    count_names: Callable[[list[str]], int],
    header: str | None,
    preamble: bool,
) -> tuple[Row | None, list[Row]]:
    """The row of column names, if there is one, and the rows of data among these first rows.

    With `preamble`, lone cells above the data are skipped: the join will notice a lost row.
    """
    rows = [cells for _, cells in head]
    usual = mode(map(filled, reversed(rows)))

    def set_apart(place: int) -> bool:
        """Does a blank row come before this one?"""
        height = 1 + "".join(rows[place - 1]).count("\n") * bool(source.separator)
        return place > 0 and head[place][0] > head[place - 1][0] + height

    def evidence(cells: list[str]) -> int:
        """One known name is enough in a full row of short cells. A number speaks for data."""
        count = count_names(cells) - 2 * any(map(is_number, cells))
        full = filled(cells[1:]) >= usual - 1  # pandas leaves its index unnamed.
        return count if count > 1 or (full and _is_short([cells])) else 0

    counts = [evidence(cells) for cells in rows[:50]]
    best = counts.index(max(counts))
    if header != "no" and counts[best] > 0:
        # Above the header come titles, which are narrower or set apart, and perhaps group names.
        full = [cells for cells in rows[:best] if filled(cells) >= filled(rows[best])]
        groups = len(full) == 1 and _is_short(full) and not any(map(is_number, full[0]))
        if not full or (counts[best] > 1 and (header or groups or set_apart(best))):
            return head[best], head[best + 1 :]
        if counts[best] > 1:
            problem = "column names below what looks like data; pass --header yes or no"
            raise source.error(head[best][0], problem)

    # Titles are narrow. So is the header of one column, beside an index that pandas left unnamed.
    wide = [2 * filled(cells) > usual or filled(cells[1:]) == usual - 1 for cells in rows]
    start = wide.index(True)
    if header != "no" and start and len(rows[start - 1]) == 1 and not set_apart(start):
        # A line typed above the data may split its names by another separator.
        names = re.split(r"[\s;|,]+", rows[start - 1][0].strip())
        data_follows = any(map(is_number, rows[start])) or not _is_short([rows[start]])
        if len(names) == len(rows[start]) and (header or data_follows):
            return (head[start - 1][0], names), head[start:]
        if header and has_fractions(rows[start]):
            problem = "these names are not split as the rows are; correct them"
            raise source.error(head[start - 1][0], problem)
    if header == "yes" or (header is None and _holds_names(source, head[start:])):
        return head[start], head[start + 1 :]
    titles = all(filled(cells) == 1 for cells in rows[:start])
    comments = all(cells[0].startswith("#") for cells in rows[:start])
    return None, head[start:] if comments or (titles and (preamble or set_apart(start))) else head


def _holds_names(source: Source, head: list[Row]) -> bool:
    """Is this first row a header, although we know none of its names?"""
    (number, first), rows = head[0], [cells for _, cells in head[1:]]
    names = [cell.strip() for cell in first if cell.strip()]
    if len(first) > 1 and names == [str(place) for place in range(len(names))]:
        return True  # pandas numbers the columns that have no name.
    if not rows or any(map(is_number, names)):
        return False
    differ = alike = 0  # Cells that are unlike the numbers or codes below them, and like them.
    for place, name in enumerate(first):
        below = [cells[place].strip() for cells in rows if place < len(cells)]
        is_index = place == 0 and counts_rows(below)  # pandas gives it no name.
        if (is_index or not is_missing(name)) and (is_numeric(below) or has_digits(below)):
            same = has_digits([name.strip()]) and not is_numeric(below)
            differ, alike = differ + (not same), alike + same
    short, over_words = all(map(NAME.fullmatch, names)), _is_short(rows)
    if not differ and (over_words or not short):
        return False
    if differ and short and not alike and (not over_words or len(names) - differ < 2):
        return True
    raise source.error(number, "this could be column names or data; pass --header yes or no")


def _is_short(rows: list[list[str]]) -> bool:
    """Do these rows hold single words and codes, as a header does, rather than sentences?"""
    short = [all(NAME.fullmatch(cell.strip()) for cell in cells if cell.strip()) for cells in rows]
    return 2 * sum(short) >= len(rows)
