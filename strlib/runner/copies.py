"""Copies of the notebooks for people: to edit, to hand out, or to commit."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode

from strlib.files import NOTEBOOKS, write_text


def has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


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
            if sample and cell.cell_type == "code":  # The outputs were SemRel's.
                cell.outputs, cell.execution_count = [], None
                cell.source = cell.source.replace(
                    'corpus = "semrel"  # or "sample"', 'corpus = "sample"  # or "semrel"'
                )
        write_text(target, nbformat.writes(notebook) + "\n")
        written.append(target)
    return written, kept


def for_publishing(executed: Path) -> str:
    """An executed notebook without whatever differs from run to run, or names this machine."""
    notebook = nbformat.read(executed, 4)
    # papermill's cell would override a reader's edits to the parameters above it.
    notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "injected-parameters")]
    notebook.metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python"},
    }
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
    for count, cell in enumerate((c for c in notebook.cells if c.cell_type == "code"), start=1):
        cell.execution_count = count
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    return nbformat.writes(nbformat.from_dict(notebook)) + "\n"
