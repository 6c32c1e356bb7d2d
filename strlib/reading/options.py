"""Reading options, and how a message advises one in the caller's own terms."""

import shlex
from collections.abc import Mapping
from typing import Any

from strlib.errors import StrlibError, check_choice

# The option that names each role's column.
ROLES = {role: role for role in ("text1", "text2", "text", "score", "id")}
ROLES |= {"language": "language_column", "split": "split_column"}
NAMES = (*ROLES.values(), "header", "separator", "quotes", "sheet", "encoding")
CHOICES = {"header": ("yes", "no"), "quotes": ("csv", "literal")}

# How options are spelled: each one, what stands between two, and what stands around them all.
COMMAND_LINE = "--{flag} {quoted}", " ", "{}"
KEYWORDS = "{name}={value!r}", ", ", "{}"
READ_OPTIONS = "{name!r}: {value!r}", ", ", "read_options={{{}}}"
READ_FIRST = "{name}={value!r}", ", ", "strlib.read_pairs(..., {})"


class Options(dict[str, str]):
    """Those that start with `pred_` are for predictions. A copy keeps the original's spelling."""

    def __init__(
        self,
        given: Mapping[str, Any] | None,
        spelling: tuple[str, ...] = KEYWORDS,
        prefix: str = "",
    ) -> None:
        self.spelling = getattr(given, "spelling", spelling)
        self.prefix = getattr(given, "prefix", prefix)
        for name, value in (given or {}).items():
            check_choice("option", name.removeprefix("pred_"), NAMES)
            if value not in (None, ""):
                self[name] = str(value)
        for name in CHOICES.keys() & self:
            check_choice(f"value for {name}:", self[name], CHOICES[name])
        if "text" in self and self.keys() & {"text1", "text2"}:
            raise StrlibError(
                f"pass either {self.spell('text')}, or {self.spell('text1', 'text2')}"
            )

    def of_predictions(self) -> "Options":
        own = {name.removeprefix("pred_"): self[name] for name in self if name.startswith("pred_")}
        return Options(own, self.spelling, "pred_")

    def spell(self, *roles: str, **values: object) -> str:
        """These options as the caller would write them, who must choose a column for `roles`."""
        each, between, around = self.spelling
        spelled = []
        for role, given in (dict.fromkeys(roles, "COLUMN") | values).items():
            name, value = self.prefix + ROLES.get(role, role), str(given)
            flag = name.replace("_", "-")
            spelled.append(
                each.format(name=name, value=value, flag=flag, quoted=shlex.quote(value))
            )
        return around.format(between.join(spelled))
