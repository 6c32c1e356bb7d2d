"""Execute jobs, each in a kernel of its own: on this machine's cores, or on a Dask cluster."""

import errno
import json
import logging
import os
import shutil
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import joblib
import nbformat
import papermill
from filelock import FileLock
from nbformat import NotebookNode

from strlib.errors import StrlibError, require
from strlib.files import FAILURES
from strlib.runner import jupyter
from strlib.runner.copies import FOR_PEOPLE, has_tag
from strlib.runner.job import Job
from strlib.runner.plan import Plan, Request
from strlib.runner.store import Outcome
from strlib.sharing import VARIABLE

Executed = tuple[Job, NotebookNode, Outcome]


def start_workers(
    plan: Plan, request: Request, jobs: list[Job], scratch: Path, stack: ExitStack
) -> Callable[[list[Job]], Iterator[Executed]]:
    """A function that executes jobs until `stack` closes, set up to suit the first `jobs`."""
    cores = joblib.cpu_count()
    # The work happens in kernels, so threads can drive them. One more than there are cores fills
    # the pauses as kernels start and stop, unless larger systems need the memory.
    is_light = not request.neural and all(set(job.systems) <= {"satlab"} for job in jobs)
    backend, workers = "threading", request.jobs or cores + is_light
    threads, server = max(cores // min(workers, len(jobs)), 1), None
    if request.dask:
        require("distributed", "dask")
        from distributed import Client

        try:
            stack.enter_context(Client(request.dask, timeout=10))
        except (OSError, ValueError) as error:
            raise StrlibError(f"no Dask scheduler answers at {request.dask}: {error}") from error
        backend, workers, threads = "dask", request.jobs or len(jobs), 1
    elif sys.platform == "linux" and sum(job.notebook.is_bundled for job in jobs) > 1:
        server = stack.enter_context(jupyter.ForkServer(threads))
        stack.callback(os.killpg, server.pid, signal.SIGKILL)

    variables = jupyter.environment(threads)
    if not plan.values["show_text"]:
        variables[VARIABLE] = json.dumps([plan.corpus, plan.material.options])

    def execute_all(jobs: list[Job]) -> Iterator[Executed]:
        with joblib.parallel_config(backend):
            # With one worker joblib would use this thread, where a notebook would swallow Ctrl-C.
            parallel = joblib.Parallel(
                max(workers, 2), return_as="generator_unordered", batch_size=1, pre_dispatch=workers
            )
            yield from parallel(
                joblib.delayed(execute)(job, scratch, Path.cwd(), variables, server) for job in jobs
            )

    return execute_all


def execute(
    job: Job, scratch: Path, directory: Path, variables: dict[str, str], server: Any
) -> Executed:
    """The job works in `directory`, and writes to a folder of its own under `scratch`."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="nbformat|joblib")
    outcome = Outcome(Path(tempfile.mkdtemp(dir=scratch)))
    folders = {"out": str(outcome.folder), "results": str(scratch / "results")}
    parameters = {name: folders.get(name, value) for name, value in job.parameters.items()}
    notebook = nbformat.read(job.notebook.path, 4)
    for cell in notebook.cells:
        if has_tag(cell, *FOR_PEOPLE):
            cell.metadata.tags.append("skip-execution")
    starting = FileLock(scratch / "starting.lock", thread_local=False)
    # A socket's path may be about 100 bytes at most, which a deep TMPDIR would exceed.
    short = "/tmp" if os.name != "nt" and len(tempfile.gettempdir().encode()) > 60 else None

    def begin(**started: NotebookNode) -> None:
        nonlocal notebook
        notebook = started["notebook"]  # papermill fills this copy in, and returns none on failure.
        starting.release()

    with tempfile.TemporaryDirectory(dir=short, ignore_cleanup_errors=True) as private:
        if job.notebook.is_bundled:  # We know what it shows.
            variables = {name: variables[name] for name in variables if name != VARIABLE}
        else:
            server = None
        kernel = jupyter.manager(private, job.notebook.path.parent, variables, directory, server)
        if jupyter.TRANSPORT == "tcp":
            starting.acquire()
        try:
            # Given paths, papermill would read their braces as a template.
            papermill.execute_notebook(
                notebook,
                None,
                parameters,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                kernel_manager_class=kernel,
                on_notebook_start=begin,
                shutdown_kernel="immediate",
            )
        except papermill.PapermillExecutionError:
            pass  # The notebook holds the error, as it does a `sys.exit()`, which papermill allows.
        except RuntimeError as error:
            if min(shutil.disk_usage(folder).free for folder in (scratch, private)) < 100_000:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
            outcome.status = "failed"
            outcome.message = f"its kernel died, perhaps out of memory ({error})"
        finally:
            starting.release()
    _note_errors(notebook, outcome)
    return job, notebook, outcome


def _note_errors(notebook: NotebookNode, outcome: Outcome) -> None:
    for cell in notebook.cells:
        for error in (each for each in cell.get("outputs", []) if each.output_type == "error"):
            outcome.status, outcome.message = "skipped", " ".join(error.evalue.split())
            if error.ename != "NotApplicable":
                outcome.status = "failed"
                outcome.message = f"cell {cell.execution_count}: {error.ename}: {outcome.message}"
    if (failures := outcome.folder / FAILURES).exists():
        lines = failures.read_text("utf-8").splitlines()
        if outcome.status == "failed":  # A reason to skip would only repeat the system's failure.
            lines.append(outcome.message)
        outcome.status = "partial" if outcome.status == "done" else "failed"
        outcome.message = "\n".join(dict.fromkeys(lines))
        failures.unlink()
