"""Errors that a user can put right. The command line prints them as one line."""

from collections.abc import Collection, Iterable
from itertools import islice

MAX_TEXT_LENGTH = 1_000_000  # Characters in one text: about two novels.


class StrlibError(ValueError):
    """Bad input or a missing requirement. The message names the cause and the remedy."""


class NotApplicable(StrlibError):
    """Nothing is wrong, but this material cannot answer the question, so a run skips it."""


def check_choice(kind: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise StrlibError(f"unknown {kind} {value!r}; choose from: {', '.join(choices)}")


def first_few(items: Iterable[object], total: int, shown: int = 5) -> str:
    """Name some items in a message without flooding it."""
    named = ", ".join(map(repr, islice(items, shown)))
    return named if total <= shown else f"{named} and {total - shown:,} more"
