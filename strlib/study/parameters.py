"""A notebook's parameters, checked."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from strlib import corpora
from strlib.errors import StrlibError, check_choice
from strlib.files import resolve
from strlib.names import slug
from strlib.stats import RESAMPLES

# Where a text lists several things, what parts them. A list or a dict will do as well.
SEPARATORS = {"languages": ",", "systems": ",", "submissions": ";", "read_options": ";"}


@dataclass
class Parameters:
    """Each notebook passes the ones that it declares. `docs/notebooks.md` explains them."""

    notebook: str
    corpus: str = "semrel"
    language: str = ""
    languages: str = ""
    split: str = ""
    system: str = "satlab"
    systems: str = ""
    submissions: str = ""
    neural: bool = False
    encoder: str = ""
    read_options: str = ""
    show_text: bool = False
    resamples: int = RESAMPLES
    seed: int = 0
    results: str = ""
    out: str = ""

    @classmethod
    def begin(cls, notebook: str, variables: Mapping[str, Any]) -> Self:
        """Take whichever parameters a notebook's `globals()` hold."""
        names = (field.name for field in fields(cls)[1:])
        return cls(notebook, **{name: variables[name] for name in names if name in variables})

    def __post_init__(self) -> None:
        for field in fields(self)[1:]:
            value = _as_scalar(field.name, getattr(self, field.name))
            # papermill passes `-p show_text false` as a string, and any such string is true.
            if type(value) is not (kind := type(field.default)):
                expected = {bool: "True or False", int: "a whole number", str: "text"}[kind]
                raise StrlibError(f"the parameter {field.name} must be {expected}, not {value!r}")
            setattr(self, field.name, value)
        if self.split:
            check_choice("split", self.split, corpora.SPLITS)
        if self.corpus not in corpora.BUILT_IN:
            self.corpus = str(resolve(self.corpus))
        self.folder = resolve(self.out or str(self._by_hand()))

    def _by_hand(self) -> Path:
        """Other parameters give another folder, so that no run overwrites a different one."""
        changed = {
            field.name: str(getattr(self, field.name))
            for field in fields(self)[3:]
            if getattr(self, field.name) != field.default
        }
        readable = [self.language, *(changed.get(name) for name in ("split", "system", "systems"))]
        name = slug("-".join(filter(None, readable)) or "all")[:60]
        name += f"-{zlib.crc32(repr(changed).encode()):08x}" if changed else ""
        return Path("runs", corpora.folder_name(self.corpus), "by_hand", self.notebook, name)


def _as_scalar(name: str, value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if name in SEPARATORS and isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    is_list = isinstance(value, list | tuple) and all(isinstance(v, str | Path) for v in value)
    if name in SEPARATORS and is_list:
        return SEPARATORS[name].join(map(str, value))
    return value
