"""What the first cells of a column show it to hold."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from strlib.reading.cells import is_missing, is_number

HEAD_ROWS = 1_000  # Rows that the roles are worked out from.
WHOLE = r"-?[0-9]{1,15}(\.0*)?|[0-9]\.[0-9]+e\+[01][0-9]"  # NumPy writes the last.


@dataclass(eq=False)
class Column:
    cells: list[str]
    name: str = ""
    position: int = 0
    is_index: bool = False  # The labels of pandas' rows, which have no name.

    def __repr__(self) -> str:
        if self.is_index:
            return "the index"
        return repr(self.name) if self.name else f"column {self.option}"

    @property
    def option(self) -> str:
        """How an option names it."""
        return self.name or str(self.position + 1)

    @property
    def key(self) -> str:
        """Its name in a frame, where the roles have theirs too."""
        return str(self.position)

    def mostly(self, test: str | Callable[[str], object]) -> bool:
        """Do most of its values pass this test, or match this pattern whole?"""
        passes = re.compile(test, re.DOTALL).fullmatch if isinstance(test, str) else test
        return 2 * sum(bool(passes(cell)) for cell in self.values) > len(self.values)

    @cached_property
    def values(self) -> list[str]:
        return [cell for cell in self.cells if not is_missing(cell)][:200]

    @cached_property
    def is_numeric(self) -> bool:
        return self.mostly(is_number)

    @cached_property
    def has_fractions(self) -> bool:
        return any(is_number(cell) and not cell.lstrip("-").isdecimal() for cell in self.cells)

    @property
    def is_varied(self) -> bool:
        return 2 * len(set(self.cells)) > len(self.cells)

    @cached_property
    def is_tokens(self) -> bool:
        return self.mostly(r"[-#./:0-9A-Z_a-z]+")

    @property
    def is_codes(self) -> bool:
        """Such as p17 and ENG-test-0042, or numbers."""
        return self.is_tokens and self.mostly(r"\D*\d.*")

    @cached_property
    def distinct_numbers(self) -> list[float]:
        """Its values, if they are whole numbers that are all different."""
        if not all(map(re.compile(WHOLE).fullmatch, self.cells)):
            return []
        values = list(map(float, self.cells))
        are_distinct = len(set(values)) == len(values)
        return values if are_distinct and all(map(float.is_integer, values)) else []

    @property
    def counts_rows(self) -> bool:
        """Unlike ratings, these are many whole numbers that never repeat, or a few in a run."""
        values = self.distinct_numbers
        is_run = len(values) > 2 and max(values) - min(values) == len(values) - 1
        return len(values) > 30 or (is_run and (len(values) > 6 or values == sorted(values)))

    @property
    def is_plain_index(self) -> bool:
        """The 0, 1, 2... that pandas gives to any table, and that tells nothing."""
        return self.is_index and self.distinct_numbers == list(range(len(self.cells)))

    @property
    def could_be_ids(self) -> bool:
        return self.is_codes and self.is_varied and not self.has_fractions

    @property
    def could_be_scores(self) -> bool:
        """Fractions, or whole numbers on a scale up to 100, but not years, codes or row numbers."""
        ratings = (
            re.fullmatch(r"-?([1-9]?\d|100)", cell) for cell in self.cells if is_number(cell)
        )
        return self.is_numeric and (self.has_fractions or (all(ratings) and not self.counts_rows))
