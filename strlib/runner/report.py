"""The run as web pages that work offline."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import jinja2

from strlib import corpora
from strlib.runner import tables
from strlib.runner.collect import Finished, shown_at
from strlib.runner.plan import Job, Plan
from strlib.runner.store import Outcome

TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("strlib.runner"), autoescape=True)
KEY_FIGURES = {
    "scores",
    "forest",
    "ranks",
    "profiles_B",
    "ablation_heat_map",
    "length",
    "replication",
}
_exporting = Lock()  # An exporter keeps state while it works.


def notebook_page(path: Path, job: Job) -> str:
    with _exporting:
        body, _ = _exporter().from_filename(str(path))
    index = "../" * len(job.place.parts) + "index.html"
    return TEMPLATES.get_template("page.html.j2").render(title=str(job), index=index, notebook=body)


@cache
def _exporter() -> Any:
    from nbconvert import HTMLExporter

    # The default template loads its scripts from the internet; "basic" is the cells alone.
    return HTMLExporter(template_name="basic")


def index_page(plan: Plan, finished: Finished) -> str:
    entries = [_entry(job, outcome) for job, outcome in finished]
    scores = tables.read(plan.out / "results", "scores")
    headline = tables.headline(scores, intervals=True) if len(scores) else None
    once = [entry for entry in entries if not entry["language"]]
    featured = once + [entry for entry in entries if entry["language"] == plan.languages[0]]
    return TEMPLATES.get_template("index.html.j2").render(
        title=f"Semantic textual relatedness: {corpora.folder_name(plan.corpus)}",
        corpus=plan.corpus,
        headline=headline,
        note="" if headline is None else tables.dev_note(headline),
        problems=failures(finished),
        skips=skips(plan, finished),
        entries=entries,
        once=once,
        columns=list(dict.fromkeys(e["notebook"] for e in entries if e["language"])),
        languages={language: corpora.language_name(language) for language in plan.languages},
        figures=[entry | {"figure": figure} for entry in featured for figure in entry["figures"]],
        tables=sorted(path.name for path in (plan.out / "results").glob("*.*")),
    )


def failures(finished: Finished) -> list[str]:
    return [f"{job} failed: {o.message}" for job, o in finished if o.status == "failed"]


def skips(plan: Plan, finished: Finished) -> list[str]:
    grouped = defaultdict(list)
    for job, outcome in finished:
        if outcome.status == "skipped":
            grouped[job.notebook.name, outcome.message].append(job.part)
    lines = [f"Skipped {name}: {reason}" for name, reason in plan.skipped.items()]
    for (name, reason), parts in grouped.items():
        lines.append(f"Skipped {name}" + f" [{', '.join(parts)}]" * any(parts) + f": {reason}")
    return lines


def _entry(job: Job, outcome: Outcome) -> dict[str, Any]:
    shown = [path for file in outcome.files if (path := shown_at(job, file))]
    return {
        "notebook": job.notebook.name,
        "question": job.notebook.sources[0].partition("\n")[0].lstrip("# "),
        "language": job.parameters.get("language"),
        "system": job.parameters.get("system"),
        "status": outcome.status,
        "message": outcome.message,
        "page": next((path.as_posix() for path in shown if path.suffix == ".html"), None),
        "figures": [p.as_posix() for p in shown if p.suffix == ".png" and p.stem in KEY_FIGURES],
    }
