"""A job is one notebook with one set of parameters."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os.path import exists, expanduser
from pathlib import Path
from typing import Any

from strlib import corpora, systems
from strlib.errors import StrlibError
from strlib.names import listed, parse_call
from strlib.runner.notebook import Notebook
from strlib.runner.places import as_code

NOT_PATHS = {"language", "languages", "split", "read_options", "results", "out"}
NAMING_SYSTEMS = ("systems", "system", "baseline")


@dataclass(frozen=True)
class Job:
    notebook: Notebook
    part: str  # A language, with the system where there are several; empty if it runs once.
    parameters: dict[str, Any]
    teams: Collection[str]  # The names of the run's submissions.

    def __str__(self) -> str:
        return f"{self.notebook.name} [{self.part}]" if self.part else self.notebook.name

    @property
    def language(self) -> str:
        return self.parameters.get("language", "")

    @property
    def values(self) -> dict[str, Any]:
        return self.notebook.defaults | self.parameters

    @cached_property
    def systems(self) -> list[str]:
        """The systems that its parameters name. A submission is not one."""
        named = [name for name in systems.SYSTEMS if self.values.get(name) is True]  # A switch.
        for parameter in NAMING_SYSTEMS:
            named += listed(self.values.get(parameter) or "") if self.notebook.is_bundled else []
        return [name for name in named if name not in self.teams]

    @property
    def runs_users_code(self) -> bool:
        return not (self.notebook.is_bundled and all(map(systems.is_built_in, self.systems)))

    @cached_property
    def paths(self) -> list[str]:
        """The files and folders that its parameters name, as they are spelled there."""
        named = [self.values[name] for name in self.values.keys() - NOT_PATHS]
        words = {*_words(named)} - {*corpora.BUILT_IN, *systems.SYSTEMS}
        return sorted(word for word in words if exists(expanduser(word)))  # noqa: PTH111

    @property
    def page(self) -> Path:
        return Path("notebooks", f"{Path(self.notebook.name, self.part)}.html")

    def shown_at(self, file: str) -> Path | None:
        """Where one of its files appears in the run's folder."""
        path = Path(file)
        if file in ("notebook.ipynb", "notebook.html"):
            return self.page.with_suffix(path.suffix)
        if path.parts[:2] == ("results", "predictions"):
            return path
        if path.parts[0] in ("figures", "results"):
            return Path(path.parts[0], self.notebook.name, self.part, *path.parts[1:])
        return None

    def parameters_cell(self, out: Path) -> str:
        """Its parameters, as they serve someone who opens the executed notebook in a run."""
        working, beside = str(Path.cwd()), str(self.notebook.path.parent)
        folder = out / self.page.parent
        paths = [path for path in self.paths if Path(path).is_absolute()]
        lines = [
            "# This run's parameters",
            "import os, sys",
            "from strlib.runner.places import place",
        ]
        if self.runs_users_code or paths != self.paths:
            lines.append(f"os.chdir({as_code(working, [working], folder)})")
        if not self.notebook.is_bundled:
            lines.append(f"sys.path.insert(0, {as_code(beside, [beside], folder)})")
        paths += [self.parameters[name] for name in self.parameters.keys() & {"out", "results"}]
        lines += [f"{n} = {as_code(value, paths, folder)}" for n, value in self.parameters.items()]
        return "\n".join(lines)


def is_merged(file: str) -> bool:
    """A job that scores systems also leaves their predictions, and why it left any out."""
    return is_table(file) or file in ("evaluated.csv", "left_out.csv")


def is_table(file: str) -> bool:
    return bool(re.fullmatch(r"results/[^/]+\.csv", file))


def _words(value: Any) -> Iterator[str]:
    """Each text in a parameter and, of a name with settings, the name and those."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _words(item)
    elif isinstance(value, str):
        yield value
        with suppress(StrlibError):
            name, settings = parse_call(value)
            yield from [name, *_words(settings)]
