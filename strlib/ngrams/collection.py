"""Name the n-grams of many texts at once.

The places where n-grams start are dealt into groups by their first symbol. Equal n-grams land in
one group, so each group can be named alone: on its own thread, and within the processor's cache.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from strlib.compiled import Result, index, kernel, on_all_cores
from strlib.errors import StrlibError
from strlib.ngrams.hashing import home, key_of, neither_zero, table_size
from strlib.ngrams.symbols import STOP, Symbols

GROUPS = 32  # Fixed, so that the order of addition depends on neither the file nor the threads.


class Level(NamedTuple):
    """A group's n-grams of one length."""

    rows: np.ndarray  # Each occurrence, in order. High half: its text. Low half: where it ends.
    names: np.ndarray  # Which n-gram each occurrence is: a place in `keys`.
    keys: np.ndarray  # The distinct n-grams. A key's prefix is a name of the level before.


class Collection:
    def __init__(self, parts: list[Symbols], longest: int) -> None:
        self.longest, self.threaded = longest, len(parts) > 1
        self.starts = np.cumsum([0, *(len(part.values) for part in parts)])
        if self.starts[-1] >= 2**32:
            raise StrlibError(
                "texts that are weighted together may hold 4 billion characters at most"
            )
        first_texts = np.cumsum([0, *(len(part.ngram_counts) for part in parts)])
        self.symbols = np.empty(self.starts[-1], np.uint32)
        rows = np.empty(self.starts[-1], np.int64)

        def deal(number: int) -> np.ndarray:
            (values, offsets, _), start = parts[number], self.starts[number]
            self.symbols[start : start + len(values)] = values
            return _deal(values, offsets, start, first_texts[number], rows)

        self.rows, self.bounds = rows, np.array(list(on_all_cores(deal, range(len(parts)))))

    def map(self, work: Callable[[Iterator[Level]], Result]) -> Iterator[Result]:
        """Apply `work` to the levels of each group, from the unigrams up."""
        apply = on_all_cores if self.threaded else map
        return apply(lambda group: work(self._levels(group)), range(GROUPS))

    def _levels(self, group: int) -> Iterator[Level]:
        rows = np.concatenate(
            [self.rows[begin:end] for begin, end in self.bounds[:, group : group + 2]]
        )
        names, keys = np.full(len(rows), -1, np.int32), np.empty(len(rows), np.int64)
        for _ in range(self.longest):
            if not len(rows := rows[: _lengthen(self.symbols, rows, names, keys)]):
                return
            table = np.zeros(table_size(2 * len(rows)), np.uint32)
            distinct = _name(keys[: len(rows)], table, names)
            yield Level(rows, names[: len(rows)], keys[:distinct].copy())


@kernel
def group_of(symbol: int) -> np.uint64:
    return home(symbol, index(GROUPS - 1))


@kernel
def _deal(
    symbols: np.ndarray, offsets: np.ndarray, start: int, first_text: int, rows: np.ndarray
) -> np.ndarray:
    """Fill `rows` from `start` on, group by group and in text order. Returns the groups' bounds."""
    bounds = np.zeros(GROUPS + 1, np.int64)
    for symbol in symbols:
        bounds[group_of(symbol) + index(1)] += 1
    bounds = start + np.cumsum(bounds)
    free = bounds.astype(np.uint64)
    for text in range(len(offsets) - 1):
        for at in range(offsets[text], offsets[text + 1]):
            group = group_of(symbols[index(at)])
            rows[free[group]] = (first_text + text << 32) + start + at
            free[group] += index(1)
    return bounds


@kernel
def _lengthen(symbols: np.ndarray, rows: np.ndarray, names: np.ndarray, keys: np.ndarray) -> int:
    """Give each named n-gram its next symbol, in place. Returns how many did not meet a STOP."""
    kept = index(0)
    for i in range(len(rows)):
        symbol = symbols[np.uint32(rows[i])]
        rows[kept], keys[kept] = rows[i] + 1, key_of(names[i], symbol)
        kept += index(symbol != STOP)
    return int(kept)


@kernel
def _name(keys: np.ndarray, table: np.ndarray, names: np.ndarray) -> int:
    """Fill `names`, move the distinct keys to the front, and return how many there are."""
    mask, distinct = index(len(table) - 1), index(0)
    for i in range(len(keys)):
        key = keys[i]
        slot = home(key, mask)
        # A slot holds a name plus one, or 0. Arithmetic, since an `if` would be unpredictable.
        while neither_zero(table[slot], keys[np.uint32(table[slot] - (table[slot] > 0))] ^ key):
            slot = (slot + index(1)) & mask
        new = index(table[slot] == 0)
        keys[distinct] = key
        distinct += new
        table[slot] += new * distinct
        names[i] = table[slot] - 1
    return int(distinct)
