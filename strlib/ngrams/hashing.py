"""How the kernels intern an n-gram exactly, without building a string.

An n-gram is (the id of its prefix, its last symbol), which fits one integer key. A hash table
gives each key an id in turn. Whole keys are compared, so two n-grams never share an id.
"""

from typing import Any

import numpy as np

from strlib.compiled import index, kernel
from strlib.ngrams.symbols import END, START

SYMBOL_BITS = 21


@kernel
def key_of(prefix: Any, symbol: Any) -> Any:
    """For one n-gram, or for arrays. The empty prefix's id is -1, so a unigram is its own key."""
    return ((prefix + 1) << SYMBOL_BITS) + symbol


def split(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The prefixes and the last symbols."""
    return (keys >> SYMBOL_BITS) - 1, keys & (1 << SYMBOL_BITS) - 1


@kernel
def is_bare_mark(key: Any) -> Any:
    return (key == START) | (key == END)


@kernel
def first_slot(key: int, mask: np.uint64) -> np.uint64:
    """Where the search for a key starts, in a table of `mask + 1` slots (Fibonacci hashing)."""
    return (index(key) * index(0x9E3779B97F4A7C15)) >> index(34) & mask


@kernel
def neither_zero(a: int, b: int) -> Any:
    """`a and b` as one predictable branch: the compiler would make two unpredictable ones."""
    return min(index(a), index(b)) > 0


@kernel
def table_size(least: int) -> int:
    """A power of two, so that a mask can stand in for a division."""
    slots = 4096
    while slots < least:
        slots *= 2
    return slots
