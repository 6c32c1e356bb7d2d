"""`make publish`: a complete SemRel run into notebooks/, figures/ and data/results/.

Given the numbers of some notebooks, it renews only their outputs and figures.
"""

import os
import shutil
import sys
from pathlib import Path

import nbformat

from strlib.errors import StrlibError
from strlib.evaluation.contenders import find_submissions
from strlib.files import BUNDLED, NOTEBOOKS, replacing, resolve, write_text
from strlib.registry import SYSTEMS
from strlib.runner.copies import has_tag
from strlib.runner.folder import written
from strlib.runner.notebook import code_digest
from strlib.runner.plan import Plan, Request, job, plan
from strlib.runner.report import failures
from strlib.runner.run import run
from strlib.runner.store import Finished, Store


def mark_as_ours(path: Path) -> None:
    """Record a notebook's code in it, so that a run can tell it from a user's copy or edit."""
    notebook = nbformat.read(path, 4)
    notebook.metadata.setdefault("strlib", {})["code"] = code_digest(path, notebook)
    write_text(path, nbformat.writes(notebook) + "\n")


def for_publishing(executed: Path) -> str:
    """An executed notebook without whatever differs from run to run."""
    notebook = nbformat.read(executed, 4)
    # papermill's cell would override a reader's edits to the parameters above it.
    notebook.cells = [cell for cell in notebook.cells if not has_tag(cell, "injected-parameters")]
    for count, cell in enumerate((c for c in notebook.cells if c.get("execution_count")), start=1):
        cell.execution_count = count
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    return nbformat.writes(notebook) + "\n"


def publish(out: Path, finished: Finished, repository: Path, is_whole: bool = True) -> None:
    """Each notebook is published for the language and system in its own parameters cell."""
    if failures(finished):
        raise StrlibError("nothing was published, because a notebook failed")
    if not all(outcome.is_without_text for _, outcome in finished):
        raise StrlibError("nothing was published, because the run shows the corpus's text")
    for each, outcome in finished:
        if outcome.status == "done" and each.part == each.notebook.defaults.get("language", ""):
            text = for_publishing(outcome.folder / "notebook.ipynb")
            write_text(repository / "notebooks" / each.notebook.path.name, text)
    homes = {"figures": repository, "results": repository / "data"}
    stale = [home / name for name, home in homes.items()]
    if not is_whole:
        homes = {f"figures/{each.notebook.name}": repository for each, _ in finished}
        stale = [repository / name for name in homes]
    for folder in stale:
        shutil.rmtree(folder, ignore_errors=True)
    for file in (Path(name) for name, _ in written(Store(out))):
        # PDFs and each job's own tables would double the repository's size; any run makes them.
        is_joined = file.parent == Path("results") or file.is_relative_to("results/predictions")
        is_wanted = file.suffix == ".png" or is_joined
        for name, home in homes.items():
            if is_wanted and file.is_relative_to(name):
                with replacing(home / file) as scratch:
                    shutil.copyfile(out / file, scratch)


def plan_to_publish(request: Request) -> Plan:
    """Only some notebooks take YSP's predictions: elsewhere YSP is among the published teams."""
    if not (folder := os.environ.get("STRLIB_YSP_SUBMISSION")):
        raise StrlibError(
            "set STRLIB_YSP_SUBMISSION to a folder of YSP's own predictions, "
            "or publishing would delete the results that need them"
        )
    extras: dict[str, dict] = {"ysp_submission": {"submissions": {"YSP": str(resolve(folder))}}}
    teams = find_submissions({"YSP": folder})  # It refuses a folder that holds none.
    extras |= {name: {name: True} for name in SYSTEMS}
    whole = plan(request)
    whole.teams = teams
    del whole.values["languages"]  # Each notebook is published as its own parameters cell has it.
    jobs, whole.jobs = whole.jobs, []
    for each in jobs:
        if each.notebook.defaults.get("corpus", "semrel") == request.corpus:
            own = {n: v for n, v in each.parameters.items() if n in ("language", "system")}
            for wanted in each.notebook.metadata.get("publish_with", []):
                own |= extras.get(wanted, {})
            whole.jobs.append(job(whole, each.notebook, each.part, **own))
    return whole


def main(numbers: list[str]) -> None:
    """Notebooks that are set to the sample run on it, and add nothing to figures or results."""
    finished, out = [], BUNDLED / "runs" / "publish"
    for path in NOTEBOOKS.glob("*.ipynb"):
        mark_as_ours(path)
    for corpus, folder in {"semrel": out, "sample": out.with_name("publish-sample")}.items():
        request = Request(
            corpus, notebooks=numbers, neural=True, parameters={"show_text": "false"}, out=folder
        )
        finished += run(plan_to_publish(request), request)
    publish(out, finished, BUNDLED, is_whole=not numbers)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except StrlibError as error:
        sys.exit(f"strlib: {error}")
