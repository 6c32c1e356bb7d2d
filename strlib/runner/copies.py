"""Copies of the notebooks for people: to edit, or to hand out."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from strlib.files import NOTEBOOKS, write_text

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
FOR_PEOPLE = ("answer", "check", "solution")  # The tags of cells that a run does not execute.


def has_tag(cell: NotebookNode, *tags: str) -> bool:
    return any(tag in cell.metadata.get("tags", []) for tag in tags)


def copy_out(
    folder: Path, solutions: bool = True, sample: bool = False
) -> tuple[list[Path], list[Path]]:
    """Copy the notebooks into a folder. Returns those written, and those already there."""
    written: list[Path] = []
    kept: list[Path] = []
    for source in sorted(NOTEBOOKS.glob("*.ipynb")):
        target = folder / source.name
        if target.exists() or target.is_symlink():
            kept.append(target)
            continue
        notebook = nbformat.read(source, 4)
        notebook.cells = [c for c in notebook.cells if solutions or not has_tag(c, "solution")]
        for cell in notebook.cells:
            if cell.cell_type == "markdown":  # The manual does not lie beside a copy.
                cell.source = re.sub(r"\[([^][]+)\]\(\.\./(.+?)\)", r"\1 (`\2`)", cell.source)
            elif sample or has_tag(cell, *FOR_PEOPLE):
                cell.outputs, cell.execution_count = [], None
            if sample:
                cell.source = cell.source.replace(
                    'corpus = "semrel"  # or "sample"', 'corpus = "sample"  # or "semrel"'
                )
        write_text(target, nbformat.writes(notebook) + "\n")
        written.append(target)
    return written, kept


def with_plain_metadata(notebook: NotebookNode) -> NotebookNode:
    """Drop the times, paths and versions that running it has added."""
    notebook.metadata.pop("papermill", None)
    notebook.metadata.update(kernelspec=KERNEL, language_info={"name": "python"})
    notebook.cells = [c for c in notebook.cells if not has_tag(c, "papermill-error-cell-tag")]
    for cell in notebook.cells:
        if has_tag(cell, *FOR_PEOPLE):
            cell.metadata.tags.remove("skip-execution")
        own = cell.metadata.items()
        cell.metadata = {k: v for k, v in own if v != [] and k not in ("papermill", "execution")}
    return notebook
