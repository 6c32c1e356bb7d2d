"""Compile kernels, and run them on every core."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

Item = TypeVar("Item")
Result = TypeVar("Result")

index = np.uint64  # Unsigned, so that numba need not check for wrap-around.


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        compiled = numba.njit(function, cache=True, **options)
    except RuntimeError:  # A read-only install with no writable cache compiles on each start.
        return numba.njit(function, **options)
    _drop_damaged_files(compiled.stats.cache_path)
    return compiled


@cache
def _drop_damaged_files(folder: str) -> None:
    """numba would fail on every start. Its files are pickles, which begin and end in one way."""
    for path in Path(folder).glob("*.nb[ic]"):
        with suppress(OSError):
            if not (
                (data := path.read_bytes()).startswith(pickle.PROTO) and data.endswith(pickle.STOP)
            ):
                path.unlink()


def _count_bits(_: Any, bits: Any) -> Any:
    return bits(bits), lambda _, builder, __, arguments: builder.ctpop(*arguments)


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to fetch `array[at]` into the cache. It reads nothing, so `at` may lie outside."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, arguments[1:]), ir.IntType(8).as_pointer())
        given = [address, *map(ir.IntType(32), (0, 3, 1))]  # To read, into every level, as data.
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), given)

    return numba.void(array, numba.uint64), generate


# Two of the processor's instructions, for which numba has no functions.
count_bits: Any = intrinsic(_count_bits)
prefetch: Any = intrinsic(_prefetch)


@kernel
def ahead(at: Any, steps: int, size: int) -> np.uint64:
    """The place whose data to prefetch."""
    return min(index(at) + index(steps), index(size - 1))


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
