"""A notebook file, as far as planning needs to know it."""

import ast
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from strlib.errors import StrlibError, check_choice
from strlib.files import NOTEBOOKS
from strlib.names import listed

TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Notebook:
    path: Path
    sources: list[tuple[str, list[str]]]  # Each cell's text and tags.
    defaults: dict[str, Any]  # Its parameters cell.
    metadata: dict[str, Any]  # What it tells the runner: needs, figures and publish_with.
    is_bundled: bool  # One of ours, whose code nobody has changed. We know what it reads.

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            whole = json.loads(path.read_bytes())
            cells = [("".join(c["source"]), c["metadata"].get("tags", [])) for c in whole["cells"]]
            parameters, *_ = (source for source, tags in cells if "parameters" in tags)
            defaults = {
                line.targets[0].id: ast.literal_eval(line.value)  # type: ignore[attr-defined]
                for line in ast.parse(parameters).body
            }
            metadata = dict(whole["metadata"].get("strlib", {}))
        except (ValueError, LookupError, AttributeError, SyntaxError, TypeError) as error:
            raise StrlibError(
                f"{path} must be a notebook with a cell tagged `parameters` of plain assignments"
            ) from error
        path = path.resolve()
        is_as_published = metadata.get("code") == code_digest(path, whole)
        return cls(path, cells, defaults, metadata, path.parent == NOTEBOOKS and is_as_published)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def question(self) -> str:
        first_line = self.sources[0][0].partition("\n")[0]
        return first_line.lstrip("# ") if first_line.startswith("#") else self.name


def code_digest(path: Path, notebook: dict[str, Any]) -> str:
    """Of a notebook's name and its code, apart from the parameters."""
    code = [
        "".join(cell["source"])
        for cell in notebook["cells"]
        if cell["cell_type"] == "code" and "parameters" not in cell["metadata"].get("tags", [])
    ]
    return hashlib.sha256(json.dumps([path.name, code]).encode()).hexdigest()[:12]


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
    notebooks = {path.stem.casefold(): Notebook.read(path) for path in paths}
    if len(notebooks) < len({path.resolve() for path in paths}) or not notebooks:
        raise StrlibError("--notebooks must name at least one notebook, and no two with one name")
    return list(notebooks.values())


def convert(name: str, text: str, default: object) -> Any:
    """Read a value from the command line as the type of the parameter's default."""
    if isinstance(default, list):
        return [convert(name, item, default[0] if default else "") for item in listed(text)]
    kind: Any = str if default is None else type(default)
    try:
        return TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError, TypeError):
        expected = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise StrlibError(f"the parameter {name} must be {expected}, not {text!r}") from None
