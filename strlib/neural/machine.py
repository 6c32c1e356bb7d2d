"""What this machine can do, and how processes that encode share it. No torch is needed."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import filelock
import psutil

from strlib.files import cache_folder
from strlib.neural.cache import unwritable

MEMORY_PER_MODEL = 4 * 2**30  # Twice what a base-sized model takes while it runs.
GPU_TOOLS = "nvidia-smi", "rocm-smi", "xpu-smi"  # One comes with each maker's driver.


@cache
def default_precision() -> str:
    """bfloat16 where a processor with instructions for it runs the model, and otherwise float32.

    The precision is part of the cache's key, so it is chosen without the slow import of torch,
    which alone knows what a GPU can do. Every GPU can do float32.
    """
    from llvmlite.binding import get_host_cpu_features

    if any(map(shutil.which, GPU_TOOLS)) and os.environ.get("CUDA_VISIBLE_DEVICES") != "":
        return "float32"
    features = get_host_cpu_features()
    return "bfloat16" if features.get("avx512bf16") or features.get("amx-bf16") else "float32"


def places() -> int:
    """How many processes like this one have room to run a model at once."""
    from joblib import cpu_count

    cores = cpu_count()
    share = os.environ.get("OMP_NUM_THREADS", "")
    threads = max(1, int(share)) if share.isdecimal() else cores
    return max(1, min(cores // threads, psutil.virtual_memory().total // MEMORY_PER_MODEL))


@contextmanager
def semaphore() -> Iterator[bool]:
    """Wait for a free place, and say whether there was a queue. A killed process frees its own."""
    folder = cache_folder("embeddings")
    locks = [filelock.FileLock(folder / f"{place}.lock") for place in range(places())]
    queued = False
    while not any(map(_take, locks)):
        queued = True
        time.sleep(0.2)
    try:
        yield queued
    finally:
        for lock in locks:
            lock.release()


def _take(lock: filelock.BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return False
    except OSError as error:
        raise unwritable(error) from error
    return True
