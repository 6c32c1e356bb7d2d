"""What the first cells of a column show it to hold."""

import re
from collections.abc import Callable

from strlib.reading.cells import is_missing, is_number

HEAD_ROWS = 1_000  # Rows that the layout is worked out from.
WHOLE = re.compile(r"-?[0-9]{1,15}(\.0*)?|[0-9]\.[0-9]+e\+[01][0-9]")  # NumPy writes the last.


def mostly(cells: list[str], test: Callable[[str], object]) -> bool:
    present = [cell for cell in cells[:200] if cell] or [cell for cell in cells if cell]
    return 2 * sum(bool(test(cell)) for cell in present) > len(present)


def is_numeric(cells: list[str]) -> bool:
    return mostly([cell for cell in cells if not is_missing(cell)], is_number)


def has_fractions(cells: list[str]) -> bool:
    return any(is_number(cell) and not cell.strip().lstrip("-").isdecimal() for cell in cells)


def is_varied(cells: list[str]) -> bool:
    return 2 * len(set(cells)) > len(cells)


def is_tokens(cells: list[str]) -> bool:
    return mostly(cells, re.compile(r"[-#./:\w]+", re.ASCII).fullmatch)


def has_digits(cells: list[str]) -> bool:
    """As codes such as p17 and ENG-test-0042 do."""
    return is_tokens(cells) and mostly(cells, re.compile(r"\d").search)


def could_be_ids(cells: list[str]) -> bool:
    return has_digits(cells) and is_varied(cells) and not has_fractions(cells)


def distinct_numbers(cells: list[str]) -> list[int]:
    """The column's values, if they are whole numbers that are all different."""
    values = list(map(float, cells)) if all(map(WHOLE.fullmatch, cells)) else []
    whole = all(map(float.is_integer, values)) and len(set(values)) == len(values)
    return list(map(int, values)) if whole else []


def is_run(cells: list[str]) -> bool:
    """Are these consecutive numbers, in any order?"""
    values = distinct_numbers(cells)
    return len(values) > 2 and max(values) - min(values) == len(values) - 1


def counts_rows(cells: list[str]) -> bool:
    """Ratings repeat, so many whole numbers that never do, or a few in a run, are no ratings."""
    values = distinct_numbers(cells)
    return len(values) > 30 or (is_run(cells) and (len(values) > 6 or values == sorted(values)))


def could_be_scores(cells: list[str]) -> bool:
    """Fractions, or whole numbers on a scale up to 100, but not years, codes or row numbers."""
    rating = re.compile(r"-?([1-9]?\d|100)").fullmatch
    whole = all(rating(cell) for cell in cells if is_number(cell)) and not counts_rows(cells)
    return is_numeric(cells) and (has_fractions(cells) or whole)
