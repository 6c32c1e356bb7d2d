"""Count n-grams, and add up what the measures need: within each pair, or across a collection.

The loops choose with arithmetic wherever an `if` would be unpredictable, which halves their time.
"""

from typing import Any

import numpy as np

from strlib.compiled import index, kernel
from strlib.ngrams.config import BM25_K1
from strlib.ngrams.hashing import home, is_bare_mark, key_of, neither_zero, table_size
from strlib.ngrams.symbols import STOP

SHARED, SIZE1, SIZE2 = range(3)  # Columns of the sums that every measure is made from.
ROW = np.dtype([("start", np.uint32), ("text", np.uint32)])
ENTRY = np.dtype([("key", np.uint64), ("tally", np.uint64), ("last", np.uint32), ("df", np.uint32)])


@kernel
def _terms(a: float, b: float, dice: bool) -> tuple[float, float, float]:
    """What an n-gram of weights a and b adds to SHARED, SIZE1 and SIZE2."""
    return (min(a, b), a, b) if dice else (a * b, a * a, b * b)


def workspace(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Room for the longest pair. numpy's large arrays come in huge pages; numba's do not."""
    widest = np.diff(offsets[::2]).max()
    return np.zeros((2, table_size(2 * widest)), np.uint64), np.empty((3, widest + 1), np.uint32)


@kernel
def sum_within_pairs(
    symbols: np.ndarray,
    offsets: np.ndarray,
    ngram_counts: np.ndarray,
    shortest: int,
    longest: int,
    weights: np.ndarray,
    scales: np.ndarray,
    dice: bool,
    table: np.ndarray,
    lists: np.ndarray,
) -> np.ndarray:
    """The sums of each pair (texts 2i and 2i + 1), where a weight depends on a count alone."""
    pairs = len(ngram_counts) // 2
    sums = np.zeros((pairs, 3))
    slots = table.shape[1]
    keys = table[0]
    counts = table[1]  # Low half: in either text. High half: in the second.
    starts, names, distinct = lists[0], lists[1], lists[2]
    for pair in range(pairs):
        middle, active = offsets[2 * pair + 1], index(0)
        for at in range(index(offsets[2 * pair]), index(offsets[2 * pair + 2])):
            starts[active], names[active] = at, slots  # No slot: the name of the empty prefix.
            active += index(symbols[at] != STOP)
        scale1, scale2 = scales[2 * pair], scales[2 * pair + 1]
        shared = size1 = size2 = 0.0
        counted, found, alphabet = index(0), index(0), index(0)
        for n in range(1, longest + 1):
            # Name and count the n-grams that are still being followed.
            # Using no more of the table than they can need keeps long texts in the cache.
            most = active if n == 1 else min(active, found * alphabet)
            mask, found = index(table_size(2 * most) - 1), index(0)
            for i in range(active):
                key = key_of(names[i], symbols[index(starts[i] + n - 1)])
                slot = home(key, mask)
                while neither_zero(counts[slot], keys[slot] ^ key):
                    slot = (slot + index(1)) & mask
                count = counts[slot]
                keys[slot] = key
                counts[slot] = count + index(1 if starts[i] < middle else 1 + (1 << 32))
                names[i] = distinct[found] = slot
                found += index(count == 0)
            alphabet = found if n == 1 else alphabet

            # A longer n-gram can repeat only if the two that overlap inside it do. Follow those.
            kept, prefix, wanted = index(0), np.uint32(0), -1
            for i in range(active if n < longest else index(0)):
                start, name = starts[i], names[i]
                once = (np.int64(np.uint32(counts[name])) - 2) >> 63  # All ones, or 0 if repeated.
                starts[kept], names[kept] = start - 1, prefix
                kept += index((start ^ wanted) | once == 0)
                prefix, wanted = name, (start + 1) | once
            active = kept

            # Add each distinct n-gram to the sums, and empty its slot.
            for i in range(found):
                slot = distinct[i]
                count, counts[slot] = counts[slot], 0
                if n >= shortest and not is_bare_mark(keys[slot], slots):
                    in_second = count >> index(32)
                    a, b = weights[np.uint32(count) - in_second], weights[in_second]
                    both, left, right = _terms(a * scale1, b * scale2, dice)
                    shared, size1, size2 = shared + both, size1 + left, size2 + right
                    counted += count
        # Every n-gram that was not followed occurs once, in one text.
        in_second = np.int64(counted >> index(32))
        in_first = np.uint32(counted) - in_second
        _, left, right = _terms(weights[1] * scale1, weights[1] * scale2, dice)
        sums[pair, SHARED] = shared
        sums[pair, SIZE1] = size1 + left * (ngram_counts[2 * pair] - in_first)
        sums[pair, SIZE2] = size2 + right * (ngram_counts[2 * pair + 1] - in_second)
    return sums


@kernel
def group_starts(
    symbols: np.ndarray, offsets: np.ndarray, groups: int, rows: np.ndarray
) -> np.ndarray:
    """Deal the places where n-grams start into `rows`, grouped by first symbol, in text order.

    Equal n-grams land in one group, so each group can be counted alone, within the processor's
    cache. Returns the groups' bounds.
    """
    mask = index(groups - 1)
    bounds = np.zeros(groups + 1, np.int64)
    for symbol in symbols:
        bounds[home(symbol, mask) + index(1)] += 1
    bounds = np.cumsum(bounds)
    free = bounds.astype(np.uint64)
    for text in range(len(offsets) - 1):
        for at in range(index(offsets[text]), index(offsets[text + 1])):
            group = home(symbols[at], mask)
            rows[free[group]].start, rows[free[group]].text = at, text
            free[group] += index(1)
    return bounds


@kernel
def lengthen(symbols: np.ndarray, rows: np.ndarray, names: np.ndarray, keys: np.ndarray) -> int:
    """Give each named n-gram its next symbol, in place. Returns how many did not meet a STOP."""
    kept = index(0)
    for i in range(len(rows)):
        at, text = rows[i].start, rows[i].text
        rows[kept].start, rows[kept].text = at + 1, text
        keys[kept] = key_of(names[i], symbols[at])
        kept += index(symbols[at] != STOP)
    return int(kept)


@kernel
def name_ngrams(rows: np.ndarray, keys: np.ndarray, table: np.ndarray, names: np.ndarray) -> int:
    """Fill `names`, and count in `table` the texts that hold each n-gram.

    Returns the number of distinct n-grams, or gives up with -1 once the table is half full.
    """
    mask, distinct = index(len(table) - 1), 0
    for i in range(len(rows)):
        slot = home(keys[i], mask)
        while neither_zero(table[slot].key, table[slot].key ^ keys[i]):
            slot = (slot + index(1)) & mask
        entry = table[slot]
        distinct += entry.key == 0
        if 2 * distinct > len(table):
            return -1
        entry.df += entry.last != rows[i].text + 1
        entry.key, entry.last, names[i] = keys[i], rows[i].text + 1, slot
    return distinct


@kernel
def saturate(weight: Any, saturation: Any) -> Any:
    """BM25's damping of a count, or of an array of counts."""
    return weight * (BM25_K1 + 1) / (weight + saturation)


@kernel
def sum_across_pairs(
    rows: np.ndarray,
    names: np.ndarray,
    table: np.ndarray,
    weights: np.ndarray,
    idf: np.ndarray,
    saturations: np.ndarray,
    scales: np.ndarray,
    dice: bool,
    sums: np.ndarray,
) -> None:
    """Add named n-grams to their pairs' `sums`. `saturations` is empty except for BM25."""
    begin = end = index(0)
    while begin < len(rows):
        pair = rows[begin].text >> 1
        while end < len(rows) and rows[end].text >> 1 == pair:
            # Low half: in the first text. High half: in the second.
            table[names[end]].tally += index(1) << index(32 * (rows[end].text & 1))
            end += index(1)
        first, second = index(2 * pair), index(2 * pair + 1)
        shared = size1 = size2 = 0.0
        for i in range(begin, end):
            entry = table[names[i]]
            tally, entry.tally = entry.tally, 0  # So a repeat finds nothing, and adds nothing.
            a, b = weights[np.uint32(tally)], weights[tally >> index(32)]
            if len(saturations):
                a, b = saturate(a, saturations[first]), saturate(b, saturations[second])
            rarity = idf[entry.df]
            both, left, right = _terms(
                a * rarity * scales[first], b * rarity * scales[second], dice
            )
            shared, size1, size2 = shared + both, size1 + left, size2 + right
        sums[pair, SHARED] += shared
        sums[pair, SIZE1] += size1
        sums[pair, SIZE2] += size2
        begin = end
