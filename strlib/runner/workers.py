"""Execute many jobs at once, on this machine's cores or on a Dask cluster."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import joblib

from strlib.errors import StrlibError, require
from strlib.runner.execute import Executed, execute
from strlib.runner.job import Job
from strlib.runner.kernels import ForkServer
from strlib.runner.plan import Request


def start(
    request: Request, jobs: list[Job], scratch: Path, stack: ExitStack
) -> Callable[[list[Job]], Iterator[Executed]]:
    """A function that executes jobs until `stack` closes, set up to suit the first `jobs`."""
    cores = joblib.cpu_count()
    # The work happens in kernels, so threads can drive them. One more than there are cores fills
    # the pauses as kernels start and stop, unless each is to hold an encoder in memory.
    backend, workers = "threading", request.jobs or cores + (not request.neural)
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
        server = stack.enter_context(ForkServer(threads))
        stack.callback(os.killpg, server.pid, signal.SIGKILL)

    def execute_all(jobs: list[Job]) -> Iterator[Executed]:
        with joblib.parallel_config(backend):
            # With one worker joblib would use this thread, where a notebook would swallow Ctrl-C.
            parallel = joblib.Parallel(
                max(workers, 2), return_as="generator_unordered", batch_size=1, pre_dispatch=workers
            )
            yield from parallel(
                joblib.delayed(execute)(job, scratch, Path.cwd(), threads, server) for job in jobs
            )

    return execute_all
