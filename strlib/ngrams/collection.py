"""Intern the n-grams of many texts at once.

The n-grams are partitioned into groups by their first symbol. Equal n-grams land in one group, so
each group can be interned alone: on its own thread, and within the processor's cache.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from strlib.compiled import Result, index, kernel, on_all_cores
from strlib.errors import StrlibError
from strlib.ngrams.hashing import first_slot, key_of, table_size
from strlib.ngrams.symbols import STOP, Symbols

GROUPS = 32  # Fixed, so that the order of addition depends on neither the file nor the threads.


class Level(NamedTuple):
    """A group's n-grams of one length."""

    rows: np.ndarray  # Each occurrence, in order. High half: its text. Low half: its end.
    ids: np.ndarray  # Which n-gram each occurrence is: a place in `keys`.
    keys: np.ndarray  # The distinct n-grams. A key's prefix is an id of the level before.


class Collection:
    """Given how often each text `repeats`, it leaves out the n-grams that occur only once."""

    def __init__(
        self, parts: list[Symbols], longest: int, repeats: np.ndarray | None = None
    ) -> None:
        self.longest, self.repeats, self.threaded = longest, repeats, len(parts) > 1
        self.offsets = np.cumsum([0, *(len(part.values) for part in parts)])
        if self.offsets[-1] >= 2**32:
            raise StrlibError(
                "texts that are weighted together may hold 4 billion characters at most"
            )
        first_texts = np.cumsum([0, *(len(part.ngram_counts) for part in parts)])
        self.symbols = np.empty(self.offsets[-1], np.uint32)
        rows = np.empty(self.offsets[-1], np.int64)

        def partition(number: int) -> np.ndarray:
            (values, offsets, _), start = parts[number], self.offsets[number]
            self.symbols[start : start + len(values)] = values
            return _partition(values, offsets, start, first_texts[number], rows)

        self.rows, self.bounds = rows, np.array(list(on_all_cores(partition, range(len(parts)))))

    def map(self, work: Callable[[Iterator[Level]], Result]) -> Iterator[Result]:
        """Apply `work` to the levels of each group, from the unigrams up."""
        apply = on_all_cores if self.threaded else map
        return apply(lambda group: work(self._levels(group)), range(GROUPS))

    def _levels(self, group: int) -> Iterator[Level]:
        rows = np.concatenate(
            [self.rows[begin:end] for begin, end in self.bounds[:, group : group + 2]]
        )
        ids, keys = np.full(len(rows), -1, np.int32), np.empty(len(rows), np.int64)
        table, first = np.zeros(table_size(2 * len(rows)), np.uint32), 1
        for _ in range(self.longest):
            if not len(rows := rows[: _lengthen(self.symbols, rows, ids, keys)]):
                return
            if first + len(rows) >= 2**32:
                table[:], first = 0, 1
            distinct = _intern(keys[: len(rows)], table, first, ids)
            first += distinct
            if self.repeats is not None:
                size, distinct = _drop_unique(rows, ids, keys[:distinct], self.repeats)
                rows = rows[:size]
            yield Level(rows, ids[: len(rows)], keys[:distinct].copy())


@kernel
def group_of(symbol: int) -> np.uint64:
    return first_slot(symbol, index(GROUPS - 1))


@kernel
def _partition(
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
def _lengthen(symbols: np.ndarray, rows: np.ndarray, ids: np.ndarray, keys: np.ndarray) -> int:
    """Give each n-gram its next symbol, in place. Returns how many did not meet a STOP."""
    for i in range(len(rows)):  # A loop of its own, so that many of these reads can wait at once.
        keys[i] = symbols[np.uint32(rows[i])]
    kept = index(0)
    for i in range(len(rows)):
        symbol = keys[i]
        rows[kept], keys[kept] = rows[i] + 1, key_of(ids[i], symbol)
        kept += index(symbol != STOP)
    return int(kept)


@kernel
def _intern(keys: np.ndarray, table: np.ndarray, first: int, ids: np.ndarray) -> int:
    """Fill `ids`, move the distinct keys to the front, and return how many there are.

    Slots hold ids counted from `first`, so those of earlier levels are as good as empty.
    """
    mask, lowest, distinct = index(len(table) - 1), index(first), index(0)
    for i in range(len(keys)):
        key = keys[i]
        slot = first_slot(key, mask)
        while table[slot] >= lowest and keys[table[slot] - lowest] != key:
            slot = (slot + index(1)) & mask
        if table[slot] < lowest:
            table[slot], keys[distinct] = lowest + distinct, key
            distinct += index(1)
        ids[i] = table[slot] - lowest
    return int(distinct)


@kernel
def _drop_unique(
    rows: np.ndarray, ids: np.ndarray, keys: np.ndarray, repeats: np.ndarray
) -> tuple[int, int]:
    """Their extensions are unique too. Returns how many rows and keys are left, at the front."""
    counts, new_ids = np.zeros(len(keys), np.uint32), np.empty(len(keys), np.int32)
    for i in range(len(rows)):
        counts[np.uint32(ids[i])] += repeats[index(rows[i] >> 32)]
    size = distinct = index(0)
    for ngram_id in range(len(keys)):
        new_ids[ngram_id], keys[distinct] = distinct, keys[ngram_id]
        distinct += index(counts[ngram_id] > 1)
    for i in range(len(rows)):
        old = np.uint32(ids[i])
        rows[size], ids[size] = rows[i], new_ids[old]
        size += index(counts[old] > 1)
    return int(size), int(distinct)
