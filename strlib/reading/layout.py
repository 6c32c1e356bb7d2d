"""A table's columns, the roles that they have been given, and the questions that are still open."""

from collections.abc import Sequence

from strlib.errors import first_few
from strlib.reading.columns import Column
from strlib.reading.names import is_called, plain
from strlib.reading.options import ROLES, Options

SIDES = ("text1", "text2")
TEXTS = (*SIDES, "text")
GROUPS = ("language", "split")  # Ids need be unique only within these.


class Layout:
    def __init__(self, columns: list[Column], options: Options) -> None:
        self.columns, self.options, self.spell = columns, options, options.spell
        self.roles: dict[str, Column] = {}
        self.settled: set[str] = set()  # Roles that have a column or a question, or must have none.
        self.questions: list[str] = []
        self.id_is_inferred = False

    @property
    def texts(self) -> list[Column]:
        return [self.roles[role] for role in TEXTS if role in self.roles]

    @property
    def free(self) -> list[Column]:
        return [column for column in self.columns if column not in self.roles.values()]

    def called(self, pattern: str) -> list[Column]:
        return [column for column in self.free if is_called(column.name, pattern)]

    def ask(self, problem: str, *roles: str) -> None:
        """Leave these roles open, for the user to name their columns."""
        self.questions.append(f"{problem}: pass {self.spell(*roles)}")
        self.settled.update(roles)

    def take(self, role: str, found: list[Column]) -> None:
        """Give a role that is still open to its only candidate."""
        if role not in self.settled and len(found) > 1:
            self.ask(f"the {role} could be in {listed(found)}", role)
        elif role not in self.settled and found:
            self.roles[role] = found[0]
            self.settled.add(role)

    def take_named(self, role: str, patterns: list[str]) -> None:
        for pattern in patterns:
            found = self.called(pattern)
            if role not in TEXTS:  # A nested key, such as "meta.id", may not be about the pair.
                found = [c for c in found if plain(c.name.rpartition(".")[0]) in ("", "pair")]
            self.take(role, found)

    def take_options(self) -> None:
        for role, option in ROLES.items():
            if (value := self.options.get(option, "")).lower() == "none":
                self.settled.update(TEXTS if role in TEXTS else [role])
            elif value:
                found = [column for column in self.free if str(column.position + 1) == value]
                found = found or [column for column in self.free if column.name == value]
                found = found or [
                    column for column in self.free if plain(column.name) == plain(value)
                ]
                if len(found) != 1:
                    choices = f"the name or the number of one of {listed(self.free)}"
                    self.ask(f"{value!r} must be {choices}", role)
                self.take(role, found)


def listed(columns: Sequence[Column]) -> str:
    return first_few(columns, len(columns), shown=12)[:300]
