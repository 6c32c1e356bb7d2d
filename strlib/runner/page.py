"""An executed notebook as HTML that opens with its findings, and folds its code away."""

from functools import cache

from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from strlib.runner.copies import has_tag
from strlib.runner.report import TEMPLATES


def failed_cell(notebook: NotebookNode, message: str) -> NotebookNode | None:
    """The cell that reported a system's failure, or else the last one that ran."""
    ran = [cell for cell in notebook.cells if cell.get("execution_count")]
    for cell in ran:
        if any(message.partition(": ")[0] in each.get("text", "") for each in cell.outputs):
            return cell
    return ran[-1] if ran else None


def cells_as_html(notebook: NotebookNode, failed: NotebookNode | None) -> str:
    parameters, findings, solutions = ("parameters", "injected-parameters"), "findings", "solution"
    cells = [cell for cell in notebook.cells if not has_tag(cell, findings, *parameters)]
    title = ""
    if cells and cells[0].cell_type == "markdown" and cells[0].source.startswith("# "):
        title, _, introduction = cells[0].source.partition("\n")
        cells[0] = NotebookNode(cells[0] | {"source": introduction})
    return TEMPLATES.get_template("cells.html.j2").render(
        title=title,
        findings=[cell for cell in notebook.cells if has_tag(cell, findings)],
        cells=[(cell, has_tag(cell, solutions)) for cell in cells],
        parameters=[cell for cell in notebook.cells if has_tag(cell, *parameters)],
        failed=failed,
        has_tag=has_tag,
        markdown=_markdown,
        python=_python,
    )


def _markdown(source: str, attachments: dict | None = None) -> str:
    renderer = IPythonRenderer(escape=False, attachments=attachments, exclude_anchor_links=True)
    return MarkdownWithMath(renderer=renderer).render(source)


@cache  # Every language runs the same cells.
def _python(source: str) -> str:
    return highlight(source, PythonLexer(), HtmlFormatter())
