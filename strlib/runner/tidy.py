"""Make what a job wrote fit to pass on: with no path of this machine and, if asked, no text."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any

import nbformat
from nbformat import NotebookNode

from strlib.files import write_text
from strlib.runner.copies import has_tag, with_plain_metadata
from strlib.runner.job import Job
from strlib.runner.page import cells_as_html
from strlib.runner.plan import Plan
from strlib.runner.sentences import Sentences
from strlib.runner.store import Outcome

WITHHELD = "(left out, since this run shows no text)"


def tidy(
    plan: Plan, sentences: Sentences, job: Job, notebook: NotebookNode, outcome: Outcome
) -> None:
    """Write the notebook and its HTML into the outcome's folder, and clean what is there."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    has_warned = any(output.get("name") == "stderr" for output in outputs)
    is_trusted = not (outcome.status == "failed" or has_warned or job.runs_users_code)
    never_shows_text = is_trusted and not job.values.get("show_text")
    outcome.is_without_text = never_shows_text or not plan.values["show_text"]
    for cell in with_plain_metadata(notebook).cells:
        if has_tag(cell, "injected-parameters"):
            cell.source = job.parameters_cell(plan.out)
        elif "outputs" in cell:
            cell.outputs = nbformat.from_dict(_cleaned(_joined(cell.outputs), plan.remove_paths))
    for table in [*outcome.folder.glob("*.csv"), *outcome.folder.glob("results/*.*")]:
        if table.suffix in (".csv", ".tex"):
            text = table.read_bytes().decode(errors="surrogateescape")
            table.write_bytes(plan.remove_paths(text).encode(errors="surrogateescape"))
    if not (is_trusted or plan.values["show_text"]):
        _withhold_text(sentences, job, notebook, outcome)
    outcome.message = plan.remove_paths(outcome.message)
    if outcome.status != "skipped":
        write_text(outcome.folder / "notebook.ipynb", nbformat.writes(notebook) + "\n")
        write_text(outcome.folder / "notebook.html", cells_as_html(notebook))


def _joined(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Printed text arrives in pieces, and a progress bar keeps only its last state."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if joined and output.output_type == "stream" and output.name == joined[-1].get("name"):
            joined[-1].text = re.sub(r"(?m)^.*\r(?=[^\n])", "", joined[-1].text + output.text)
        else:
            joined.append(output)
    return joined


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    """Every text in a cell's outputs, without a terminal's colours."""
    if isinstance(value, dict):
        images = ("image/png", "image/jpeg")
        return {k: v if k in images else _cleaned(v, clean) for k, v in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, clean) for item in value]
    return clean(re.sub(r"\x1b\[[0-9;]*m", "", value)) if isinstance(value, str) else value


def _withhold_text(
    sentences: Sentences, job: Job, notebook: NotebookNode, outcome: Outcome
) -> None:
    """Users' code may show anything, and an error or a warning may quote a text or its score."""
    if outcome.status == "failed":
        print(f"{job}, not saved in the report: {outcome.message}", file=sys.stderr)
        outcome.message = re.sub(r"^(cell \d+: \w+: ).*", rf"\1{WITHHELD}", outcome.message)
    elif sentences.are_in(outcome.message):
        outcome.message = WITHHELD
    is_users_system = job.notebook.is_bundled and job.runs_users_code
    unplanned = ["error", "stderr", "stdout"] if is_users_system else ["error", "stderr"]
    for cell in notebook.cells:
        for number, output in enumerate(cell.get("outputs", [])):
            is_unplanned = output.get("name", output.output_type) in unplanned
            if is_unplanned or sentences.are_in(json.dumps(output, ensure_ascii=False)):
                cell.outputs[number] = nbformat.v4.new_output(
                    "stream", name="stderr", text=WITHHELD
                )
    for path in outcome.folder.rglob("*"):
        if outcome.status != "failed" and sentences.are_in_file(path):
            outcome.status = "failed"
            outcome.message = f"it saves {path.name}, which holds the corpus's text"
