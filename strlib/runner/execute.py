"""Run one job in a kernel of its own."""

import logging
import os
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import papermill
from filelock import FileLock
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from strlib.files import write_text
from strlib.runner.plan import Job
from strlib.runner.report import notebook_page
from strlib.runner.store import Outcome, Store

# Kernels that start together race for TCP ports. Windows has nothing else, so there they queue.
TRANSPORT = "tcp" if os.name == "nt" else "ipc"
THREAD_LIMITS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def execute(job: Job, key: str, store: Store, threads: int, home: Path) -> tuple[Job, Outcome]:
    """Everything is written to a scratch folder, which the store takes over in one step."""
    scratch = store.scratch()
    executed = scratch / "notebook.ipynb"
    parameters = job.parameters | ({"out": str(scratch)} if "out" in job.notebook.defaults else {})
    status, message = "done", ""
    try:
        _run_papermill(job.notebook.path, executed, parameters, threads, home, store.root)
    except papermill.PapermillExecutionError as error:
        cause = " ".join(str(error.evalue).split())
        if error.ename == "NotApplicable":
            status, message = "skipped", cause
        else:
            status, message = "failed", f"cell {error.exec_count}: {error.ename}: {cause}"
    except (DeadKernelError, RuntimeError, OSError) as error:
        status, message = "failed", f"its kernel died, perhaps out of memory: {error}"
    if status != "skipped" and executed.exists():
        write_text(executed.with_suffix(".html"), notebook_page(executed, job))
    return job, store.keep(job, scratch, key, status, message)


def _run_papermill(
    source: Path, target: Path, parameters: dict[str, Any], threads: int, home: Path, locks: Path
) -> None:
    logging.getLogger("papermill").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="nbformat")
    environment = dict.fromkeys(THREAD_LIMITS, str(threads))
    environment["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    starting = FileLock(locks / "starting.lock", thread_local=False)
    # A socket's path may be about 100 bytes at most, which a deep TMPDIR would exceed.
    short = "/tmp" if TRANSPORT == "ipc" and len(tempfile.gettempdir().encode()) > 60 else None
    with tempfile.TemporaryDirectory(dir=short, ignore_cleanup_errors=True) as private:

        class OwnKernel(AsyncKernelManager):
            """This interpreter, whichever kernel the notebook was saved with."""

            kernel_spec = KernelSpec(
                argv=[
                    sys.executable,
                    "-P",
                    "-m",
                    "ipykernel_launcher",
                    "-f",
                    "{connection_file}",
                    "--HistoryManager.enabled=False",
                ],
                env=environment,
                language="python",
            )

            def __init__(self, **options: Any) -> None:
                address = str(Path(private, "s")) if TRANSPORT == "ipc" else "127.0.0.1"
                connection = str(Path(private, "kernel.json"))
                super().__init__(
                    transport=TRANSPORT, ip=address, connection_file=connection, **options
                )

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # Unlike papermill's own `cwd`, this leaves the other jobs' directory alone.
                await super().start_kernel(**options | {"cwd": str(home)})

        try:
            if TRANSPORT == "tcp":
                starting.acquire()
            papermill.execute_notebook(
                source,
                target,
                parameters,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                kernel_manager_class=OwnKernel,
                on_notebook_start=lambda notebook: starting.release(),
                shutdown_kernel="immediate",
            )
        finally:
            starting.release()
