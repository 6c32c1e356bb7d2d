"""Start kernels in this interpreter, whichever one a notebook was saved with.

Imports take longer than most notebooks do. So on Linux one process does them, and each bundled
notebook's kernel is a fork of it: a fresh process, which shares nothing with another job.
"""

import gc
import json
import os
import pkgutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner

from strlib.files import IN_A_RUN

# Kernels that start together race for TCP ports. Windows has nothing else, so there they queue.
TRANSPORT = "tcp" if os.name == "nt" else "ipc"
THREAD_LIMITS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
LAUNCH = [sys.executable, "-P", "-m", "ipykernel_launcher"]


def environment(threads: int) -> dict[str, str]:
    inline = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    return dict.fromkeys(THREAD_LIMITS, str(threads)) | inline | {IN_A_RUN: "1"}


def manager(
    private: str, beside: Path, variables: dict[str, str], directory: Path, server: Any
) -> type:
    """A class for papermill. Its kernel works in `directory`, and imports from `beside` too."""
    on_path = f"--IPKernelApp.exec_lines=__import__('sys').path.insert(0, {str(beside)!r})"
    argv = [*LAUNCH, "-f", "{connection_file}", "--HistoryManager.enabled=False", on_path]

    class Forking(LocalProvisioner):
        async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
            self.process = server.fork(cmd[len(LAUNCH) :])
            return self.connection_info

    class OwnKernel(AsyncKernelManager):
        kernel_spec = KernelSpec(argv=argv, env=variables, language="python")

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            self.transport, self.connection_file = TRANSPORT, str(Path(private, "kernel.json"))
            self.ip = str(Path(private, "s")) if TRANSPORT == "ipc" else "127.0.0.1"
            self.cache_ports = TRANSPORT == "tcp"
            if server:
                self.provisioner = Forking(kernel_spec=self.kernel_spec, parent=self)
            # Unlike papermill's own `cwd`, this leaves the other jobs' directory alone.
            await super().start_kernel(**options | {"cwd": str(directory)})

    return OwnKernel


class Forked(psutil.Process):
    """As much of a `Popen` as jupyter_client uses."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() else 0

    def send_signal(self, number: int) -> None:
        with suppress(psutil.NoSuchProcess):
            super().send_signal(number)


class ForkServer(subprocess.Popen):
    """When its input closes, as it does however the run ends, it takes its kernels with it."""

    def __init__(self, threads: int) -> None:
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        variables = os.environ | environment(threads)
        super().__init__(command, bufsize=0, env=variables, start_new_session=True, **pipes)
        self.lock = threading.Lock()

    def fork(self: Any, arguments: list[str]) -> Forked:
        with self.lock, suppress(BrokenPipeError, ValueError, psutil.NoSuchProcess):
            self.stdin.write(json.dumps(arguments).encode() + b"\n")
            return Forked(int(self.stdout.readline()))
        raise RuntimeError("no kernel could be started")


def serve() -> None:
    import numpy as np
    from ipykernel.kernelapp import IPKernelApp

    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with suppress(Exception):  # A notebook will meet the same fault, and report it in its cell.
        _warm_up()
    gc.freeze()  # Or each kernel's collector would copy every page that it inherits.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    parent = f"--IPKernelApp.parent_handle={os.getpid()}"
    with suppress(BrokenPipeError):
        for line in requests:
            if pid := os.fork():
                print(pid, file=replies, flush=True)
                continue
            requests.close()
            replies.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            np.random.seed()  # noqa: NPY002  As in any new process.
            IPKernelApp.launch_instance([*json.loads(line), parent])
            os._exit(0)
    os.killpg(0, signal.SIGKILL)


def _warm_up() -> None:
    """Do once what nearly every notebook begins with: load modules, compiled code and fonts."""
    from matplotlib import figure, rc_context

    import strlib

    for package in ("strlib.study", "strlib.analyses", "strlib.plots"):
        for module in pkgutil.iter_modules(pkgutil.resolve_name(package).__path__, f"{package}."):
            pkgutil.resolve_name(module.name)
    pairs = strlib.load("sample", "eng")
    for system in ("overlap", "satlab", "satlab-tfidf", "lexical"):
        scores = strlib.relatedness(pairs["text1"], pairs["text2"], system)
    strlib.spearman(scores, pairs["score"], resamples=10)
    with rc_context({"pdf.fonttype": 42}):  # Not through pyplot, whose backend needs the kernel.
        figure.Figure().add_subplot().figure.savefig(BytesIO(), format="pdf")  # type: ignore[union-attr]
