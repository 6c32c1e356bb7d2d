"""What this machine can do, and how processes that encode share it. No torch is needed."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import filelock
import psutil

from strlib.files import cache_folder
from strlib.neural.cache import unwritable

MEMORY_PER_MODEL = 4 * 2**30  # Twice what a base-sized model takes while it runs.


@cache
def default_precision() -> str:
    """bfloat16 where the processor has instructions for it: emulated, it is slower than float32."""
    from llvmlite.binding import get_host_cpu_features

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
def turn() -> Iterator[bool]:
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
