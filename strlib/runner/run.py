"""Carry out a plan."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import joblib
from tqdm import tqdm

from strlib.errors import StrlibError, require
from strlib.files import write_text
from strlib.runner import report, tables
from strlib.runner.collect import Finished, lay_out, merge_tables
from strlib.runner.fingerprint import fingerprints
from strlib.runner.plan import Job, Plan
from strlib.runner.request import Request
from strlib.runner.store import Outcome, Store


def run(plan: Plan, request: Request) -> Finished:
    """Run every job that has changed, then write the run's folder and print its scores."""
    store = Store(plan.out / ".jobs")
    outcomes: dict[str, Outcome] = {}
    executed = 0

    def finished() -> Finished:
        return [(job, outcomes[str(job)]) for job in plan.jobs if str(job) in outcomes]

    with store.claimed(), tqdm(total=len(plan.jobs), unit="notebook", disable=None) as progress:
        for waits in (False, True):
            jobs = [job for job in plan.jobs if job.notebook.reads_results == waits]
            if waits and jobs:
                merge_tables(store, finished())
            pending = []
            for job, key in zip(jobs, fingerprints(plan, jobs), strict=True):
                if not request.force and (earlier := store.recall(job, key)):
                    outcomes[str(job)] = earlier
                    progress.update()
                else:
                    pending.append((job, key))
            executed += len(pending)
            for job, outcome in _execute_all(pending, store, request):
                outcomes[str(job)] = outcome
                progress.set_postfix_str(str(job), refresh=False)
                progress.update()
        lay_out(store, finished())
        write_text(plan.out / "index.html", report.index_page(plan, finished()))
    _summarise(plan, finished(), executed)
    return finished()


def _execute_all(
    pending: list[tuple[Job, str]], store: Store, request: Request
) -> Iterator[tuple[Job, Outcome]]:
    if not pending:
        return
    from strlib.runner.execute import (
        execute,
    )  # papermill is slow to import, and a rerun needs none.

    cores = joblib.cpu_count()
    # The work happens in kernel processes, so threads are enough to drive them.
    backend, workers = "threading", min(request.jobs or cores, len(pending))
    threads = max(cores // workers, 1)
    with ExitStack() as stack:
        if request.dask:
            stack.enter_context(_dask_client(request.dask))
            backend, workers, threads = "dask", request.jobs or len(pending), 1
        stack.enter_context(joblib.parallel_config(backend))
        # With one worker joblib would use this thread, where a notebook would swallow Ctrl-C.
        parallel = joblib.Parallel(
            max(workers, 2), return_as="generator_unordered", batch_size=1, pre_dispatch=workers
        )
        yield from parallel(
            joblib.delayed(execute)(job, key, store, threads, Path.cwd()) for job, key in pending
        )


def _dask_client(address: str) -> AbstractContextManager[object]:
    require("distributed", "dask")
    from distributed import Client

    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise StrlibError(f"no Dask scheduler answers at {address}: {error}") from error


def _summarise(plan: Plan, finished: Finished, executed: int) -> None:
    if len(scores := tables.read(plan.out / "results", "scores")):
        headline = tables.headline(scores)
        sample = " The sample is model-labelled: these are not results." * (plan.corpus == "sample")
        print(headline.to_string(index=False))
        print(f"Spearman with gold.{sample} {tables.dev_note(headline)}".strip())
    for line in report.skips(plan, finished):
        print(line)
    print(
        f"{executed} executed, {len(finished) - executed} unchanged. Open {plan.out / 'index.html'}"
    )
    sys.stdout.flush()
    for line in report.failures(finished):
        print(line, file=sys.stderr)
