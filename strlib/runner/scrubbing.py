"""Make what a job wrote fit to pass on: with no path of this machine and, if asked, no text."""

import re
import sys
from collections.abc import Callable
from typing import Any

import nbformat
from nbformat import NotebookNode

from strlib.files import digest, write_text
from strlib.runner.copies import has_tag, with_plain_metadata
from strlib.runner.job import Job
from strlib.runner.page import cells_as_html, failed_cell
from strlib.runner.plan import Plan
from strlib.runner.store import Outcome
from strlib.sharing import ALLOWED_FILES

WITHHELD = "(withheld, since this run shows no text)"
ADVICE = (
    "Withheld, since this run shows no text. Only what Study and its helpers show or save is kept."
)


def scrub(plan: Plan, job: Job, notebook: NotebookNode, outcome: Outcome) -> None:
    """Write the notebook and its HTML into the outcome's folder, and clean what is there."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    has_warned = any(output.get("name") == "stderr" for output in outputs)
    is_trusted = not (outcome.has_failed or has_warned or job.runs_users_code)
    outcome.is_without_text = not plan.values["show_text"] or (
        is_trusted and not job.values.get("show_text")
    )
    failed = failed_cell(notebook, outcome.message) if outcome.has_failed else None
    for cell in with_plain_metadata(notebook).cells:
        if has_tag(cell, "injected-parameters"):
            cell.source = job.parameters_cell(plan.out)
        elif "outputs" in cell:
            cell.outputs = [_without_paths(plan, output) for output in _joined(cell.outputs)]
    if not (is_trusted or plan.values["show_text"]):
        _withhold(job, notebook, outcome)
    for table in [*outcome.folder.glob("*.csv"), *outcome.folder.glob("results/*.*")]:
        if table.suffix in (".csv", ".tex"):
            text = table.read_bytes().decode(errors="surrogateescape")
            table.write_bytes(plan.paths.cut_named(text).encode(errors="surrogateescape"))
    outcome.message = plan.paths.cut_any(outcome.message)
    if outcome.status != "skipped":
        write_text(outcome.folder / "notebook.ipynb", nbformat.writes(notebook) + "\n")
        write_text(outcome.folder / "notebook.html", cells_as_html(notebook, failed))


def _joined(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Printed text arrives in pieces, and a progress bar keeps only its last state."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if joined and output.output_type == "stream" and output.name == joined[-1].get("name"):
            joined[-1].text = re.sub(r"(?m)^.*\r(?=[^\n])", "", joined[-1].text + output.text)
        else:
            joined.append(output)
    return joined


def _without_paths(plan: Plan, output: NotebookNode) -> NotebookNode:
    """In data, a path may be an id or part of a text, so only the run's own are cut."""
    is_data = output.get("data", {}).keys() - {"text/plain"}
    cut = plan.paths.cut_named if is_data else plan.paths.cut_any
    return nbformat.from_dict(_cleaned(output, cut))


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    """Every text in an output, without a terminal's colours."""
    if isinstance(value, dict):
        images = ("image/png", "image/jpeg")
        return {
            key: each if key in images else _cleaned(each, clean) for key, each in value.items()
        }
    if isinstance(value, list):
        return [_cleaned(item, clean) for item in value]
    return clean(re.sub(r"\x1b\[[0-9;]*m", "", value)) if isinstance(value, str) else value


def _withhold(job: Job, notebook: NotebookNode, outcome: Outcome) -> None:
    """Users' code may show anything, and an error or a warning may quote a text or its score."""
    is_ours = job.notebook.is_bundled
    if outcome.has_failed or (outcome.message and not is_ours):
        print(f"{job}, not saved in the report: {outcome.message}", file=sys.stderr)
        places = re.findall(
            r"(?m)^(?:cell \d+: \w+|.* failed (?:at .*? )?with \w+)(?=:)", outcome.message
        )
        outcome.message = f"{'; '.join(places)} {WITHHELD}".strip()
    for cell in notebook.cells:
        for number, output in enumerate(cell.get("outputs", [])):
            is_allowed = "strlib" in output.get("metadata", {})
            # What a user's system displays has no mark of ours, and no execution count.
            if is_ours and (output.output_type == "execute_result" or not job.runs_users_code):
                is_allowed |= output.get("name", output.output_type) not in ("error", "stderr")
            if not is_allowed:
                text = WITHHELD if is_ours else ADVICE
                cell.outputs[number] = nbformat.v4.new_output("stream", name="stderr", text=text)
    if not is_ours:
        notebook.metadata.pop("widgets", None)
        record = outcome.folder / ALLOWED_FILES
        allowed = record.read_text().split() if record.exists() else []
        for path in list(outcome.folder.rglob("*")):
            if path.is_file() and digest(path) not in allowed:
                path.unlink()
                if path != record:
                    print(f"{job}, {path.name}: {ADVICE}", file=sys.stderr)
