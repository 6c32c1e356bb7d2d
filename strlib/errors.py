"""Errors that a user can put right. The command line prints them as one line."""

from collections.abc import Collection, Iterable
from importlib.util import find_spec
from itertools import combinations, islice
from typing import Any

MAX_TEXT_LENGTH = 1_000_000  # Characters in one text: about two novels.


class StrlibError(ValueError):
    """Bad input or a missing requirement. The message names the cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of the calls that led here."""
        return [f"{type(self).__name__}: {self}"]


class NotApplicable(StrlibError):
    """Nothing is wrong, but this material cannot answer the question, so a run skips it."""


class CellError(StrlibError):
    """A fault in one row of a column. The reader adds the file and the line."""

    def __init__(self, row: Any, problem: str) -> None:
        super().__init__(problem)
        self.row = int(row)


def check_choice(kind: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise StrlibError(f"unknown {kind} {value!r}; choose from: {', '.join(choices)}")


def check_type(name: str, value: object, default: object) -> None:
    """Hold a setting to the type of its default: the text "False" would be true."""
    kinds = {
        bool: "True or False",
        int: "a whole number",
        str: "a text",
        list: "a list",
        dict: "a dict",
    }
    if type(value) is not type(default):
        raise StrlibError(f"{name} must be {kinds[type(default)]}, not {value!r}")


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise StrlibError(f'this needs the {extra} extra: pip install ".[{extra}]"')


def first_few(items: Iterable[object], total: int, shown: int = 5) -> str:
    """Name some items in a message without flooding it."""
    named = ", ".join(map(repr, islice(items, shown)))
    return named if total <= shown else f"{named} and {total - shown:,} more"


def check_aligned(**columns: object) -> None:
    """Values are matched by position, so two Series with one index must be in one order."""
    indexes: dict[str, Any] = {
        name: index
        for name, column in columns.items()
        if hasattr(index := getattr(column, "index", None), "equals")
    }
    for (one, first), (two, second) in combinations(indexes.items(), 2):
        if len(first) == len(second) and not first.equals(second) and first.isin(second).all():
            raise StrlibError(
                f"{one} and {two} hold the same index in different orders; put them in one order "
                f"with {one}.reindex({two}.index), or match by position with .to_numpy()"
            )
