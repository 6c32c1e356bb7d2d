"""The run as web pages that work offline."""

import html
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import jinja2

from strlib import corpora
from strlib.names import distinct_slugs
from strlib.runner.job import Job
from strlib.runner.plan import Plan
from strlib.runner.store import Finished, Outcome

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("strlib.runner"), autoescape=True, trim_blocks=True
)
TEMPLATES.globals["language_name"] = corpora.language_name
LINK = re.compile(r'<a href="(?![a-z]+:|#)([^"#]*)[^>]*>(.*?)</a>', re.DOTALL)


def notebook_page(job: Job, outcome: Outcome, with_pages: list[Job]) -> str:
    """Put a job's cells among the other pages of this run, and lead its links to their files."""
    slugs = distinct_slugs([other.language for other in with_pages if other.language] or [""])

    def url(target: Path | str) -> str:
        return quote(Path(os.path.relpath(target, job.page.parent)).as_posix())

    def pages_in(language: str) -> dict[str, str]:
        """A page of all languages is told the reader's own by the end of its address."""
        pages: dict[str, str] = {}
        for other in with_pages:
            if other.language in ("", language):
                ending = "" if other.language else f"#in-{slugs[language]}"
                pages.setdefault(other.notebook.name, url(other.page) + ending)
        return pages

    languages = [job.language] if job.language else list(slugs)
    targets = {f"{other.notebook.name}.ipynb": url(other.page) for other in reversed(with_pages)}
    targets |= {f"{name}.ipynb": page for name, page in pages_in(languages[0]).items()}
    targets |= {file: url(path) for file in outcome.files if (path := job.shown_at(file))}

    def relink(link: re.Match) -> str:
        target = targets.get(unquote(html.unescape(link[1])))
        return f'<a href="{target}">{link[2]}</a>' if target else link[2]

    return TEMPLATES.get_template("notebook.html.j2").render(
        title=str(job),
        job=job,
        url=url,
        failure=outcome.message,
        routes={slugs[language]: pages_in(language) for language in languages},
        siblings=[other for other in with_pages if other.notebook is job.notebook],
        cells=LINK.sub(relink, (outcome.folder / "notebook.html").read_text("utf-8")),
    )


def index_page(plan: Plan, finished: Finished, summary: Outcome, overview: dict[str, Any]) -> str:
    by_notebook = defaultdict(list)
    for job, outcome in finished:
        by_notebook[job.notebook.name].append((job, outcome))
    return TEMPLATES.get_template("index.html.j2").render(
        overview,
        title=f"Semantic textual relatedness: {corpora.folder_name(plan.corpus)}",
        plan=plan,
        finished=finished,
        skips=skips(plan, finished),
        notebooks=by_notebook.values(),
        files=summary.files,
    )


def failures(finished: Finished) -> list[str]:
    return [f"{job} failed: {o.message}" for job, o in finished if o.has_failed]


def skips(plan: Plan, finished: Finished) -> list[str]:
    grouped = defaultdict(list)
    for job, outcome in finished:
        if outcome.status == "skipped":
            grouped[job.notebook.name, outcome.message].append(job.part)
    lines = [f"Skipped {name}: {reason}" for name, reason in plan.skipped.items()]
    for (name, reason), parts in grouped.items():
        where = f" [{', '.join(parts)}]" if any(parts) else ""
        lines.append(f"Skipped {name}{where}: {reason}")
    return lines
