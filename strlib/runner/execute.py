"""Run one job in a kernel of its own."""

import errno
import logging
import os
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import nbformat
import papermill
from filelock import FileLock
from nbformat import NotebookNode

from strlib.runner import kernels
from strlib.runner.job import Job
from strlib.runner.store import Outcome

Executed = tuple[Job, NotebookNode, Outcome]


def execute(job: Job, scratch: Path, home: Path, threads: int, server: Any) -> Executed:
    """The job works in `home`, and writes to a folder of its own under `scratch`."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="nbformat")
    outcome = Outcome(Path(tempfile.mkdtemp(dir=scratch)))
    folders = {"out": str(outcome.folder), "results": str(scratch / "results")}
    parameters = {name: folders.get(name, value) for name, value in job.parameters.items()}
    notebook = nbformat.read(job.notebook.path, 4)
    starting = FileLock(scratch / "starting.lock", thread_local=False)
    # A socket's path may be about 100 bytes at most, which a deep TMPDIR would exceed.
    short = "/tmp" if os.name != "nt" and len(tempfile.gettempdir().encode()) > 60 else None

    def begin(**started: NotebookNode) -> None:
        nonlocal notebook
        notebook = started["notebook"]  # papermill fills this copy in, and returns none on failure.
        starting.release()

    with tempfile.TemporaryDirectory(dir=short, ignore_cleanup_errors=True) as private:
        server = server if job.notebook.is_bundled else None
        kernel = kernels.manager(private, job.notebook.path.parent, threads, home, server)
        if kernels.TRANSPORT == "tcp":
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
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.output_type == "error":
                cause = " ".join(output.evalue.split())
                outcome.status = "skipped" if output.ename == "NotApplicable" else "failed"
                where = f"cell {cell.execution_count}: {output.ename}: "
                outcome.message = cause if outcome.status == "skipped" else where + cause
                return job, notebook, outcome
    return job, notebook, outcome
