"""A notebook file, as far as planning needs to know it."""

import ast
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from strlib.errors import StrlibError, check_choice
from strlib.files import NOTEBOOKS

Scalar = str | int | float | bool


@dataclass(frozen=True)
class Notebook:
    path: Path
    sources: list[str]
    defaults: dict[str, Scalar]  # Its parameters cell.

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            cells = json.loads(path.read_bytes())["cells"]
            tagged = [c for c in cells if "parameters" in c["metadata"].get("tags", [])]
            defaults = {
                line.targets[0].id: ast.literal_eval(line.value)  # type: ignore[attr-defined]
                for line in ast.parse("".join(tagged[0]["source"])).body
            }
        except (ValueError, LookupError, AttributeError, SyntaxError, TypeError) as error:
            raise StrlibError(
                f"{path} must be a notebook with a cell tagged `parameters` of plain assignments"
            ) from error
        return cls(path.resolve(), ["".join(cell["source"]) for cell in cells], defaults)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def per_language(self) -> bool:
        return "language" in self.defaults

    @property
    def reads_results(self) -> bool:
        """Whether it waits for the other notebooks' tables."""
        return "results" in self.defaults


def select(chosen: list[str]) -> list[Notebook]:
    """Bundled notebooks by name or number, or a user's by file or folder."""
    bundled = {path.stem: path for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
    numbers = {name.partition("_")[0]: name for name in bundled}
    paths = []
    for item in chosen or bundled:
        name = numbers.get(item.zfill(2), item)
        if name not in bundled and Path(item).exists():
            paths += sorted(Path(item).glob("*.ipynb")) if Path(item).is_dir() else [Path(item)]
        else:
            check_choice("notebook", name.removesuffix(".ipynb"), bundled)
            paths.append(bundled[name.removesuffix(".ipynb")])
    notebooks = {path.stem: Notebook.read(path) for path in paths}
    if len(notebooks) < len({path.resolve() for path in paths}) or not notebooks:
        raise StrlibError("--notebooks must name at least one notebook, and no two with one name")
    return list(notebooks.values())


def convert(name: str, text: str, notebooks: list[Notebook]) -> Scalar:
    """Read a value typed on the command line as the type of the parameter's default."""
    defaults = {key: value for notebook in notebooks for key, value in notebook.defaults.items()}
    check_choice("parameter", name, sorted(defaults))
    kind = type(defaults[name])
    truth = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    try:
        return truth[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError, TypeError):
        expected = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise StrlibError(f"the parameter {name} must be {expected}, not {text!r}") from None
