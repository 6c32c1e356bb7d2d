"""Count and compare n-grams without building a single string.

An n-gram is named by (the name of its prefix, its last symbol), which fits one integer key. Its
slot in a hash table is its name in turn. Whole keys are compared, so two n-grams never share one.

The loops choose with arithmetic where an `if` would be unpredictable, and index with unsigned
integers, which numba need not check for wrap-around. Each is worth about a factor of two.
"""

import numpy as np

from strlib.compiled import kernel
from strlib.ngrams.config import BM25_K1
from strlib.ngrams.symbols import START, STOP, SYMBOL_BITS

SHARED, SIZE1, SIZE2 = range(3)  # Columns of the sums that every measure is made from.
ROW = np.dtype([(field, np.uint32) for field in ("start", "text", "prefix")])
ENTRY = np.dtype([("key", np.int64), ("posting", np.uint32), ("texts", np.uint32)])
POSTING = np.dtype([(field, np.uint32) for field in ("name", "pair", "count1", "count2")])

index = np.uint64


@kernel
def _home(key: int, mask: np.uint64) -> np.uint64:
    """Where the search for a key starts (Fibonacci hashing)."""
    return (index(key) * index(0x9E3779B97F4A7C15)) >> index(36) & mask


@kernel
def _terms(a: float, b: float, dice: bool) -> tuple[float, float, float]:
    """What an n-gram of weights a and b adds to SHARED, SIZE1 and SIZE2."""
    return (min(a, b), a, b) if dice else (a * b, a * a, b * b)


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
) -> np.ndarray:
    """The sums of each pair (texts 2i and 2i + 1), where a weight depends on a count alone."""
    pairs = len(ngram_counts) // 2
    sums = np.zeros((pairs, 3))
    widest = (offsets[2::2] - offsets[:-2:2]).max()
    slots = 4096
    while slots < 3 * widest:
        slots *= 2
    mask = index(slots - 1)
    keys = np.zeros(slots, np.int64)
    counts = np.zeros(slots, np.int64)  # Low half: in text 1. High half: in text 2.
    starts, names, distinct = np.empty((3, widest + 1), np.uint32)
    # Each round's keys lie above all earlier ones, so the table never needs clearing.
    floor = 0
    for pair in range(pairs):
        first, middle, last = offsets[2 * pair : 2 * pair + 3]
        text = symbols[first:last]
        middle -= first
        active = index(0)
        for at in range(len(text)):
            starts[active], names[active] = at, 0
            active += index(text[at] != STOP)
        scale1, scale2 = scales[2 * pair], scales[2 * pair + 1]
        shared = size1 = size2 = 0.0
        counted = 0
        for n in range(1, longest + 1):
            floor += slots << SYMBOL_BITS
            found = index(0)
            for i in range(active):
                symbol = text[index(starts[i] + n - 1)]
                key = floor + (np.int64(names[i]) << SYMBOL_BITS) + symbol
                slot = _home(key, mask)
                while (keys[slot] >= floor) & (keys[slot] != key):
                    slot = (slot + index(1)) & mask
                seen = keys[slot] == key
                keys[slot] = key
                counts[slot] = counts[slot] * seen + (1 if starts[i] < middle else 1 << 32)
                names[i] = distinct[found] = slot
                found += index((not seen) & ((n > 1) | (symbol < START)))
            for i in range(found if n >= shortest else index(0)):
                count = counts[distinct[i]]
                a, b = weights[count & 0xFFFFFFFF], weights[index(count) >> index(32)]
                both, left, right = _terms(a * scale1, b * scale2, dice)
                shared, size1, size2 = shared + both, size1 + left, size2 + right
                counted += count
            if n == longest:
                break
            # A unique n-gram has only unique extensions, so stop following it.
            kept = index(0)
            for i in range(active):
                start, name = starts[i], names[i]
                repeated = (counts[name] & 0xFFFFFFFF) + (counts[name] >> 32) > 1
                starts[kept], names[kept] = start, name
                kept += index(repeated & (text[index(start + n)] != STOP))
            active = kept
        # Every n-gram that was not followed occurs once, in one text.
        _, left, right = _terms(weights[1] * scale1, weights[1] * scale2, dice)
        sums[pair, SHARED] = shared
        sums[pair, SIZE1] = size1 + left * (ngram_counts[2 * pair] - (counted & 0xFFFFFFFF))
        sums[pair, SIZE2] = size2 + right * (ngram_counts[2 * pair + 1] - (counted >> 32))
    return sums


@kernel
def group_starts(
    symbols: np.ndarray, offsets: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray]:
    """Deal the places where n-grams start into groups, by their first symbol and in text order.

    Equal n-grams land in one group, so each group can be counted alone, within the processor's
    cache. Returns the rows and the groups' bounds.
    """
    mask = index(groups - 1)
    bounds = np.zeros(groups + 1, np.int64)
    for symbol in symbols:
        bounds[_home(symbol, mask) + index(1)] += symbol != STOP
    bounds = np.cumsum(bounds)
    free = bounds.astype(np.uint64)
    rows = np.empty(bounds[-1], ROW)
    for text in range(len(offsets) - 1):
        for at in range(index(offsets[text]), index(offsets[text + 1])):
            if symbols[at] != STOP:
                group = _home(symbols[at], mask)
                row = rows[free[group]]
                row.start, row.text, row.prefix = at, text, 0
                free[group] += index(1)
    return rows, bounds


@kernel
def count_across_pairs(
    symbols: np.ndarray, rows: np.ndarray, n: int, slots: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Name the n-gram at each row, count it within its pair, and count the texts that hold it.

    Returns the table, the postings, the rows that can grow longer and the number of distinct
    n-grams; or gives up with -1 for that number once the table is half full.
    """
    mask = index(slots - 1)
    table = np.zeros(slots, ENTRY)
    postings = np.zeros(len(rows) + 1, POSTING)
    longer = np.empty(len(rows), ROW)
    distinct = kept = index(0)
    used = pair_begins = index(1)  # Posting 0 stands for none.
    previous_pair = -1
    for row in rows:
        pair, second = row.text >> 1, row.text & 1
        pair_begins = used if pair != previous_pair else pair_begins
        previous_pair = pair
        symbol = symbols[index(row.start + n - 1)]
        key = ((np.int64(row.prefix) + 1) << SYMBOL_BITS) + symbol
        slot = _home(key, mask)
        while (table[slot].key != 0) & (table[slot].key != key):
            slot = (slot + index(1)) & mask
        entry = table[slot]
        distinct += index(entry.key == 0)
        if distinct > mask >> index(1):
            return table, postings, longer, -1
        entry.key = key
        if n > 1 or symbol < START:
            new = entry.posting < pair_begins
            entry.posting = used if new else index(entry.posting)
            used += index(new)
            posting = postings[entry.posting]
            posting.name, posting.pair = slot, pair
            entry.texts += (posting.count2 if second else posting.count1) == 0
            posting.count1 += 1 - second
            posting.count2 += second
        longer[kept].start, longer[kept].text, longer[kept].prefix = row.start, row.text, slot
        kept += index(symbols[index(row.start + n)] != STOP)
    return table, postings[1:used], longer[:kept], np.int64(distinct)


@kernel
def weigh(
    postings: np.ndarray,
    table: np.ndarray,
    weights: np.ndarray,
    idf: np.ndarray,
    saturations: np.ndarray,
) -> np.ndarray:
    """Each posting's weight in its two texts. `saturations` is empty except for BM25."""
    weighted = np.empty((len(postings), 2))
    for i, posting in enumerate(postings):
        a, b = weights[posting.count1], weights[posting.count2]
        if len(saturations):
            a *= (BM25_K1 + 1) / (a + saturations[2 * posting.pair])
            b *= (BM25_K1 + 1) / (b + saturations[2 * posting.pair + 1])
        rarity = idf[table[posting.name].texts]
        weighted[i, 0], weighted[i, 1] = a * rarity, b * rarity
    return weighted


@kernel
def add_to_sums(
    sums: np.ndarray, postings: np.ndarray, weighted: np.ndarray, scales: np.ndarray, dice: bool
) -> None:
    for i, posting in enumerate(postings):
        pair = posting.pair
        a = weighted[i, 0] * scales[index(2 * pair)]
        b = weighted[i, 1] * scales[index(2 * pair + 1)]
        both, left, right = _terms(a, b, dice)
        sums[pair, SHARED] += both
        sums[pair, SIZE1] += left
        sums[pair, SIZE2] += right
