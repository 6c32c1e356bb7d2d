"""Where a table starts, and whether its first row holds names or data."""

import re
from collections.abc import Callable
from statistics import mode
from typing import NamedTuple

from strlib.reading.cells import filled, is_missing, is_number
from strlib.reading.columns import Column
from strlib.reading.source import Row

NAME = re.compile(r"(?=.{1,30}$)(\S+ ){0,2}\S*[^\s.?!。！？।።؟]")  # Short, and not a sentence.


class Header(NamedTuple):
    line: int  # The last one above the data.
    names: list[str]  # Empty if there is no header.
    is_doubtful: bool = False


def find_header(
    head: list[Row], count_names: Callable[[list[str]], int], answer: str | None, preamble: bool
) -> Header:
    """`head` is the first rows that are not blank, and `answer` the user's yes or no.

    With `preamble`, lone cells above the data are skipped: the join will notice a lost row.
    """
    lines, rows = zip(*head, strict=True)
    usual = mode(map(filled, reversed(rows)))

    def is_set_apart(at: int) -> bool:
        """Does a blank row come before this one?"""
        return at > 0 and lines[at] > lines[at - 1] + 1 + "".join(rows[at - 1]).count("\n")

    def evidence(cells: list[str]) -> int:
        """One known name is enough in a full row of short cells. A number speaks for data."""
        count = count_names(cells) - 2 * any(map(is_number, cells))
        is_full = filled(cells[1:]) >= usual - 1  # pandas leaves its index unnamed.
        return count if count > 1 or (is_full and is_short(cells)) else 0

    counts = [evidence(cells) for cells in rows[:50]]
    best = counts.index(max(counts))
    if answer != "no" and counts[best] > 0:
        # Above the header come titles, which are narrower or set apart, and perhaps group names.
        full = [cells for cells in rows[:best] if filled(cells) >= filled(rows[best])]
        groups = len(full) == 1 and is_short(full[0]) and not any(map(is_number, full[0]))
        if not full or counts[best] > 1:
            return Header(*head[best], bool(full) and not (answer or groups or is_set_apart(best)))

    # Titles are narrow. So is the header of one column, beside an index that pandas left unnamed.
    is_wide = [2 * filled(cells) > usual or filled(cells[1:]) == usual - 1 for cells in rows]
    start = is_wide.index(True)
    if answer != "no" and start and len(rows[start - 1]) == 1 and not is_set_apart(start):
        # A line typed above the data may split its names by another separator.
        names = re.split(r"[\s;|,]+", rows[start - 1][0].strip())
        data_follows = any(map(is_number, rows[start])) or not is_short(rows[start])
        if len(names) == len(rows[start]) and (answer or data_follows):
            return Header(lines[start - 1], names)
        if answer and Column(rows[start]).has_fractions:
            return Header(lines[start - 1], [""] * len(rows[start]))
    holds_names = answer == "yes" if answer else _holds_names(rows[start], rows[start + 1 :])
    if holds_names is not False:
        return Header(*head[start], holds_names is None)
    titles = all(filled(cells) == 1 for cells in rows[:start]) and (preamble or is_set_apart(start))
    comments = all(cells[0].startswith("#") for cells in rows[:start])
    return Header(lines[start] - 1 if start and (titles or comments) else 0, [])


def _holds_names(first: list[str], rows: tuple[list[str], ...]) -> bool | None:
    """Is this first row a header, although we know none of its names? None if it may be."""
    names = [cell.strip() for cell in first if cell.strip()]
    if len(first) > 1 and names == list(map(str, range(len(names)))):
        return True  # pandas numbers the columns that have no name.
    if not rows or any(map(is_number, names)):
        return False
    unlike = like = 0  # Cells that are unlike the numbers or codes below them, and like them.
    for at, name in enumerate(first):
        below = Column([cells[at].strip() for cells in rows if at < len(cells)])
        is_index = at == 0 and below.could_be_ids  # pandas gives it no name.
        if (is_index or not is_missing(name)) and (below.is_numeric or below.is_codes):
            is_like = Column([name.strip()]).is_codes and not below.is_numeric
            unlike, like = unlike + (not is_like), like + is_like
    are_short, over_words = is_short(first), 2 * sum(map(is_short, rows)) >= len(rows)
    if not unlike and (over_words or not are_short):
        return False
    is_sure = unlike and are_short and not like and (not over_words or len(names) - unlike < 2)
    return True if is_sure else None


def is_short(cells: list[str]) -> bool:
    """Does this row hold single words and codes, as a header does, rather than sentences?"""
    return all(NAME.fullmatch(cell.strip()) for cell in cells if cell.strip())
