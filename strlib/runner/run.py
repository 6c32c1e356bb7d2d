"""Carry out a plan."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm

from strlib.errors import StrlibError, first_few
from strlib.runner import folder, report
from strlib.runner.fingerprint import Fingerprints
from strlib.runner.plan import Plan, Request
from strlib.runner.store import Finished, Outcome, Store
from strlib.sharing import Sentences


def run(plan: Plan, request: Request) -> Finished:
    """Run every job that has changed, then write the run's folder and print its scores."""
    store, keys = Store(plan.out), Fingerprints(plan)
    own = {
        job.notebook.path: job.notebook.sources for job in plan.jobs if not job.notebook.is_bundled
    }
    if own and not plan.values["show_text"]:
        sentences = Sentences(plan.material)
        for path, sources in own.items():
            if sentences.are_in(source for source, _ in sources):
                raise StrlibError(
                    f"{path} quotes the corpus in a cell, so its page would show text"
                )
    with store.claimed():
        print(*(f"Read {read_note}" for read_note in plan.read_notes), sep="\n", file=sys.stderr)
        folder.record(store, folder.written(store))  # While the originals that tell are all there.
        finished, executed = _recall_or_execute(plan, request, store, keys)
        key = keys.of_summary(finished)
        if request.force or not (summary := store.recall(key)):
            from strlib.runner.summary import summarise

            summary = summarise(plan, finished, store.scratch)
            keys.check_unchanged()
            store.keep(key, summary)
        overview = json.loads((summary.folder / "summary.json").read_bytes())
        kept = folder.lay_out(store, _contents(plan, finished, summary, overview))
        if not plan.values["show_text"]:
            store.forget_text()

    if "printed" in overview:
        print(overview["printed"])
    counts = f"{executed} executed, {len(finished) - executed} unchanged"
    lines = [*overview["left_out"], *report.skips(plan, finished), *kept]
    print(*lines, f"{counts}. Open {plan.out / 'index.html'}", sep="\n", flush=True)
    for line in report.failures(finished):
        print(line, file=sys.stderr)
    if not plan.values["show_text"]:
        _check_all_is_ours(store)
    return finished


def _recall_or_execute(
    plan: Plan, request: Request, store: Store, keys: Fingerprints
) -> tuple[Finished, int]:
    """Each job with its outcome, and how many had to be executed."""
    outcomes: dict[str, Outcome] = {}
    executed, execute_all = 0, None
    with ExitStack() as stack, tqdm(total=len(plan.jobs), unit="notebook", disable=None) as bar:
        for waits in (False, True):  # A notebook that takes `results` waits for the others' tables.
            before = [(job, outcomes[str(job)]) for job in plan.jobs if str(job) in outcomes]
            jobs = [job for job in plan.jobs if ("results" in job.values) == waits]
            key = {str(job): keys.of_job(job, before) for job in jobs}
            for job in jobs:
                earlier = not (request.force or job.runs_users_code) and store.recall(key[str(job)])
                if earlier and (earlier.is_without_text or plan.values["show_text"]):
                    outcomes[str(job)] = earlier
                    bar.update()
            if not (pending := [job for job in jobs if str(job) not in outcomes]):
                continue
            # These are slow to import, and an unchanged rerun needs none of them.
            from strlib.runner.execute import start_workers
            from strlib.runner.scrubbing import scrub
            from strlib.runner.summary import merge_tables

            execute_all = execute_all or start_workers(plan, request, pending, store.scratch, stack)
            merge_tables(before, store.scratch)
            executed += len(pending)
            # Those that run once cover every language and take longest, so they go first.
            for job, notebook, outcome in execute_all(sorted(pending, key=lambda j: bool(j.part))):
                keys.check_unchanged()
                scrub(plan, job, notebook, outcome)
                outcomes[str(job)] = store.keep(key[str(job)], outcome)
                bar.set_postfix_str(str(job), refresh=False)
                bar.update()
    return [(job, outcomes[str(job)]) for job in plan.jobs], executed


def _contents(
    plan: Plan, finished: Finished, summary: Outcome, overview: dict[str, Any]
) -> dict[Path, bytes]:
    """Every file that the run's folder shows."""
    files = {Path(name): (summary.folder / name).read_bytes() for name in summary.files}
    del files[Path("summary.json")]
    with_pages = [job for job, outcome in finished if "notebook.html" in outcome.files]
    for job, outcome in finished:
        for name in outcome.files:
            if name == "notebook.html":
                files[job.page] = report.notebook_page(job, outcome, with_pages).encode()
            elif target := job.shown_at(name):
                files[target] = (outcome.folder / name).read_bytes()
    files[Path("index.html")] = report.index_page(plan, finished, summary, overview).encode()
    return files


def _check_all_is_ours(store: Store) -> None:
    """A hidden folder is looked into, since Jupyter's checkpoints keep a notebook's outputs."""
    ours = {store.out / name for name, _ in folder.written(store)}
    files = (
        path for path in store.out.rglob("*") if not (path.is_dir() or path.name.startswith("."))
    )
    if others := sorted(
        str(path) for path in files if path not in ours and store.root not in path.parents
    ):
        raise StrlibError(
            "the folder is not safe to share, "
            f"since this run did not write {first_few(others, len(others), 20)}. "
            "A run deletes no file of yours: move it out, or look into it, before you share"
        )
