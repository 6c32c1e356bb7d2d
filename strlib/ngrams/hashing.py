"""How the kernels name an n-gram exactly, without building a string.

An n-gram is (the name of its prefix, its last symbol), which fits one integer key. Its place in a
hash table is its name in turn. Whole keys are compared, so two n-grams never share a name.
"""

from typing import Any

import numpy as np

from strlib.compiled import index, kernel
from strlib.ngrams.symbols import END, START

SYMBOL_BITS = 21


@kernel
def key_of(prefix: int, symbol: int) -> np.uint64:
    return index(((np.int64(prefix) + 1) << SYMBOL_BITS) + symbol)  # Never 0.


@kernel
def is_bare_mark(key: Any, empty_prefix: int) -> Any:
    """For one key, or an array of them."""
    return key - key_of(empty_prefix, START) <= END - START


@kernel
def home(key: int, mask: np.uint64) -> np.uint64:
    """Where the search for a key starts, in a table of `mask + 1` slots (Fibonacci hashing)."""
    return (index(key) * index(0x9E3779B97F4A7C15)) >> index(34) & mask


@kernel
def neither_zero(a: int, b: int) -> bool:
    """`a and b` as one predictable branch: the compiler would make two unpredictable ones."""
    return min(a, b) > 0


@kernel
def table_size(least: int) -> int:
    """A power of two, so that a mask can stand in for a division."""
    slots = 4096
    while slots < least:
        slots *= 2
    return slots
