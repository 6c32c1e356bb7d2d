"""A notebook's parameters, checked."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from strlib import corpora
from strlib.errors import check_choice, check_type
from strlib.files import resolve
from strlib.names import assignments, listed, shortened, slug
from strlib.stats import RESAMPLES


@dataclass
class Parameters:
    """Each notebook passes the ones that it declares. `docs/notebooks.md` explains them."""

    notebook: str
    corpus: str = "semrel"
    language: str = ""
    languages: list[str] = field(default_factory=list)
    split: str = ""
    system: str = "satlab"
    systems: list[str] = field(default_factory=list)
    submissions: dict[str, str] = field(default_factory=dict)
    neural: bool = False
    encoder: str = ""
    read_options: dict[str, str] = field(default_factory=dict)
    show_text: bool = False
    resamples: int = RESAMPLES
    seed: int = 0
    results: str = ""
    out: str = ""

    @classmethod
    def begin(cls, notebook: str, variables: Mapping[str, Any]) -> Self:
        """Take whichever parameters a notebook's `globals()` hold."""
        names = (each.name for each in fields(cls)[1:])
        return cls(notebook, **{name: variables[name] for name in names if name in variables})

    def __post_init__(self) -> None:
        self._changed = {}
        for each in fields(self)[1:]:
            default = each.default_factory() if callable(each.default_factory) else each.default
            value = getattr(self, each.name)
            # A list or a dict may be written as a text.
            if isinstance(default, list | dict) and isinstance(value, str | list | tuple | dict):
                value = listed(value) if isinstance(default, list) else assignments(value)
            value = str(value) if isinstance(value, Path) else value
            check_type(f"the parameter {each.name}", value, default)
            setattr(self, each.name, value)
            if value != default and each.name not in ("corpus", "language"):
                self._changed[each.name] = value
        if self.split:
            check_choice("split", self.split, corpora.SPLITS)
        if self.corpus not in corpora.BUILT_IN:
            self.corpus = str(resolve(self.corpus))
        self.folder = resolve(self.out or str(self._by_hand()))

    def _by_hand(self) -> Path:
        """Other parameters give another folder, so that no run overwrites a different one."""
        changed = self._changed
        readable = [self.language, self.split, changed.get("system"), *self.systems]
        name = shortened(slug("-".join(filter(None, readable)) or "all"))
        name += f"-{zlib.crc32(repr(changed).encode()):08x}" if changed else ""
        return Path("runs", corpora.folder_name(self.corpus), "by_hand", self.notebook, name)
