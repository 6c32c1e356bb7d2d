"""Compile kernels, and run them on every core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

index = np.uint64  # Unsigned, so that numba need not check for wrap-around.


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # A read-only install with no writable cache compiles on each start.
        return numba.njit(function, **options)


def cores() -> int:
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`, on plain threads: numba's own `parallel=True` aborts after a fork."""
    threads = min(cores(), len(items))
    if threads <= 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items)
