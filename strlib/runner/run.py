"""Carry out a plan."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm

from strlib.errors import StrlibError
from strlib.runner import folder, report
from strlib.runner.fingerprint import Fingerprints
from strlib.runner.job import is_table
from strlib.runner.plan import Plan, Request
from strlib.runner.sentences import Sentences
from strlib.runner.store import Finished, Outcome, Store


def run(plan: Plan, request: Request) -> Finished:
    """Run every job that has changed, then write the run's folder and print its scores."""
    store, sentences, keys = Store(plan.out), Sentences(plan), Fingerprints(plan)
    for own in {job.notebook.path: job.notebook for job in plan.jobs}.values():
        if not (plan.values["show_text"] or own.is_bundled) and sentences.are_in(str(own.sources)):
            raise StrlibError(
                f"{own.path} quotes the corpus in a cell, so its page would show text"
            )
    with store.claimed():
        print(*(f"Read {account}" for account in plan.accounts), sep="\n", file=sys.stderr)
        folder.record(store, folder.written(store))  # While the originals that tell are all there.
        finished, executed = _recall_or_execute(plan, request, store, keys, sentences)
        key = keys.of_summary(finished)
        if request.force or not (summary := store.recall(key)):
            from strlib.runner.summary import summarise

            summary = store.keep(key, summarise(plan, finished, store.scratch))
        said = json.loads((summary.folder / "summary.json").read_bytes())
        kept = folder.lay_out(store, _contents(plan, finished, summary, said))
        if not plan.values["show_text"]:
            store.forget_text()

    if "printed" in said:
        print(said["printed"])
        if plan.corpus == "sample":
            print("The sample is model-labelled: these are not results.")
    counts = f"{executed} executed, {len(finished) - executed} unchanged"
    lines = [*said["left_out"], *report.skips(plan, finished), *kept]
    print(*lines, f"{counts}. Open {plan.out / 'index.html'}", sep="\n", flush=True)
    for line in report.failures(finished):
        print(line, file=sys.stderr)
    if not plan.values["show_text"]:
        _check_no_text_is_left(store, sentences)
    return finished


def _recall_or_execute(
    plan: Plan, request: Request, store: Store, keys: Fingerprints, sentences: Sentences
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
            from strlib.runner.summary import merge_tables
            from strlib.runner.tidy import tidy

            execute_all = execute_all or start_workers(request, pending, store.scratch, stack)
            merge_tables(before, store.scratch)
            executed += len(pending)
            # Those that run once cover every language and take longest, so they go first.
            for job, notebook, outcome in execute_all(sorted(pending, key=lambda j: bool(j.part))):
                tidy(plan, sentences, job, notebook, outcome)
                outcomes[str(job)] = store.keep(key[str(job)], outcome)
                bar.set_postfix_str(str(job), refresh=False)
                bar.update()
    return [(job, outcomes[str(job)]) for job in plan.jobs], executed


def _contents(
    plan: Plan, finished: Finished, summary: Outcome, said: dict[str, Any]
) -> dict[Path, bytes]:
    """Every file that the run's folder shows."""
    files = {Path(name): (summary.folder / name).read_bytes() for name in summary.files}
    del files[Path("summary.json")]
    with_pages = [job for job, outcome in finished if "notebook.html" in outcome.files]
    for job, outcome in finished:
        for name in outcome.files:
            if name == "notebook.html":
                files[job.page] = report.notebook_page(job, outcome, with_pages).encode()
            elif (target := job.shown_at(name)) and not is_table(name):
                files[target] = (outcome.folder / name).read_bytes()
    return files | {Path("index.html"): report.index_page(plan, finished, summary, said).encode()}


def _check_no_text_is_left(store: Store, sentences: Sentences) -> None:
    ours = {store.out / name for name, _ in folder.written(store)}
    others = (p for p in store.out.rglob("*") if p not in ours and store.root not in p.parents)
    if holding := sorted(map(str, filter(sentences.are_in_file, others))):
        raise StrlibError(
            f"the corpus's text is still in {', '.join(holding)}. "
            "A run deletes no file of yours: clear or move it before you share the folder"
        )
