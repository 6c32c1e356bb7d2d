"""A notebook's parameters, checked."""

import os
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from IPython import get_ipython

from strlib import corpora
from strlib.errors import check_choice, check_type
from strlib.files import resolve
from strlib.names import assignments, listed, shortened, slug
from strlib.stats import RESAMPLES

INJECTED = "# Parameters\n"  # How papermill begins its cell.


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
    metric: str = "spearman"

    @classmethod
    def begin(cls, notebook: str, variables: Mapping[str, Any]) -> Self:
        """Take whichever parameters a notebook's `globals()` hold."""
        names = (each.name for each in fields(cls)[1:])
        return cls(notebook, **{name: variables[name] for name in names if name in variables})

    def __post_init__(self) -> None:
        self._changed: dict[str, Any] = {}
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
        self._refuse_undeclared()
        if self.split:
            check_choice("split", self.split, corpora.SPLITS)
        if self.corpus not in corpora.BUILT_IN:
            self.corpus = str(resolve(self.corpus))
        self.folder = resolve(self.out or str(self._by_hand()))

    def _refuse_undeclared(self) -> None:
        """papermill hands over any name, also one that the notebook never passes on to us."""
        declared: set[str] = set()
        for cell in _cells_run():
            names = set(re.findall(r"(?m)^(\w+) = ", cell))
            if cell.startswith(INJECTED):
                for name in sorted(names - declared):
                    if name in vars(self) and not (
                        name in self._changed or getattr(self, name) == _variables()[name]
                    ):
                        check_choice("parameter", name, sorted(declared))
            declared |= names

    def _by_hand(self) -> Path:
        """Other parameters, or a copy of the notebook, give another folder."""
        changed, opened = dict(self._changed), os.environ.get("JPY_SESSION_NAME", "")
        if "system" in changed and not opened.endswith(".ipynb"):
            changed["code"] = _cells_run()  # Outside JupyterLab, nothing else tells copies apart.
        readable = [self.language, self.split, changed.get("system"), *self.systems]
        name = shortened(slug("-".join(filter(None, readable)) or "all"))
        name += f"-{zlib.crc32(repr(changed).encode()):08x}" if changed else ""
        notebook = slug(Path(opened).stem) if opened.endswith(".ipynb") else self.notebook
        return Path("runs", corpora.folder_name(self.corpus), "by_hand", notebook, name)


def _variables() -> dict[str, Any]:
    return shell.user_ns if (shell := get_ipython()) else {}


def _cells_run() -> list[str]:
    return _variables().get("_ih", [])
