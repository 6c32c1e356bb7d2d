"""Run a notebook's cells in this process, as a reader would in JupyterLab."""

import ast
import re

import matplotlib.pyplot as plt
import nbformat
from IPython.core.displaypub import CapturingDisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from strlib.files import NOTEBOOKS
from strlib.runner.copies import FOR_PEOPLE, has_tag


def notebook(number):
    (path,) = NOTEBOOKS.glob(f"{number}_*.ipynb")
    return path


def run_here(path, skip=(), own_system=None, **parameters):
    """The variables that it leaves, with each check run again after its solution.

    `sections` gives what each heading's code cells showed, as Markdown or else as a type's name.
    """
    shell, shown = InteractiveShell.instance(), []
    shell.display_pub = CapturingDisplayPublisher()
    variables, sections, headings, check = {}, {}, [], None
    try:
        for cell in nbformat.read(path, 4).cells:
            if cell.cell_type == "markdown":
                headings += re.findall("(?m)^#+ (.*)", cell.source)
            elif not has_tag(cell, *skip):
                is_replaced = own_system and has_tag(cell, "your-system")
                run_cell(own_system if is_replaced else cell.source, variables)
                check = cell.source if has_tag(cell, "check") else check
                if has_tag(cell, "solution"):
                    exec(check, variables)
                if has_tag(cell, "parameters"):
                    variables |= {k: v for k, v in parameters.items() if k in variables}
                new = shell.display_pub.outputs[len(shown) :]
                shown += new
                if not has_tag(cell, *FOR_PEOPLE):
                    sections.setdefault(headings[-1], []).extend(map(as_words, new))
    finally:
        InteractiveShell.clear_instance()
        plt.close("all")
    return variables | {"sections": sections}


def run_cell(source, variables):
    """As in a notebook, the value of a last expression is shown."""
    tree = ast.parse(source)
    last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
    exec(ast.unparse(tree), variables)
    if last and (value := eval(ast.unparse(last), variables)) is not None:
        display(value)


def as_words(output):
    data = output["data"]
    return data.get("text/markdown") or data.get("text/html") or data["text/plain"]
