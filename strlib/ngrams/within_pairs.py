"""Count the n-grams of each pair alone, and add up what the measures need.

The loops choose with arithmetic wherever an `if` would be unpredictable, which halves their time.
"""

import numpy as np

from strlib.compiled import index, kernel
from strlib.ngrams.hashing import first_slot, is_bare_mark, key_of, neither_zero, table_size
from strlib.ngrams.symbols import STOP

SHARED, SIZE1, SIZE2 = range(3)  # Columns of the sums that every measure is made from.


@kernel
def terms(a: float, b: float, dice: bool) -> tuple[float, float, float]:
    """What an n-gram of weights a and b adds to SHARED, SIZE1 and SIZE2."""
    return (min(a, b), a, b) if dice else (a * b, a * a, b * b)


def workspace(widest: int) -> tuple[np.ndarray, np.ndarray]:
    """Room for the longest pair. numpy's large arrays come in huge pages; numba's do not."""
    return np.zeros((2, table_size(2 * widest)), np.int64), np.empty((3, widest + 1), np.uint32)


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
    skipped: int,
    table: np.ndarray,
    lists: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill in the sums of each pair of more than `skipped` symbols."""
    keys = table[0]
    counts = table[1]  # Low half: in either text. High half: in the second.
    starts, ids, distinct = lists[0], lists[1], lists[2]
    for pair in range(len(sums)):
        if offsets[2 * pair + 2] - offsets[2 * pair] <= skipped:
            continue
        middle, active = offsets[2 * pair + 1], index(0)
        for at in range(index(offsets[2 * pair]), index(offsets[2 * pair + 2])):
            starts[active], ids[active] = at, 0
            active += index(symbols[at] != STOP)
        scale1, scale2 = scales[2 * pair], scales[2 * pair + 1]
        shared = size1 = size2 = 0.0
        counted, found, alphabet = 0, index(0), index(0)
        for n in range(1, longest + 1):
            # Intern and count the n-grams that are still being followed.
            # Using no more of the table than they can need keeps long texts in the cache.
            most = active if n == 1 else min(active, found * alphabet)
            mask, found = index(table_size(2 * most) - 1), index(0)
            for i in range(active):
                key = key_of(ids[i] - (n == 1), symbols[index(starts[i] + n - 1)])
                slot = first_slot(key, mask)
                while neither_zero(counts[slot], keys[slot] ^ key):
                    slot = (slot + index(1)) & mask
                count = counts[slot]
                keys[slot] = key
                counts[slot] = count + (1 if starts[i] < middle else 1 + (1 << 32))
                ids[i] = distinct[found] = slot
                found += index(count == 0)
            alphabet = found if n == 1 else alphabet

            # A longer n-gram can repeat only if the two that overlap inside it do. Follow those.
            kept, prefix, wanted = index(0), np.uint32(0), -1
            for i in range(active if n < longest else index(0)):
                start, ngram_id = starts[i], ids[i]
                # All ones, or 0 if repeated.
                once = (np.int64(np.uint32(counts[ngram_id])) - 2) >> 63
                starts[kept], ids[kept] = start - 1, prefix
                kept += index((start ^ wanted) | once == 0)
                prefix, wanted = ngram_id, (start + 1) | once
            active = kept

            # Add each distinct n-gram to the sums, and empty its slot.
            for i in range(found):
                slot = distinct[i]
                count, counts[slot] = counts[slot], 0
                if n >= shortest and not is_bare_mark(keys[slot]):
                    in_second = index(count >> 32)
                    a, b = weights[np.uint32(count) - in_second], weights[in_second]
                    both, left, right = terms(a * scale1, b * scale2, dice)
                    shared, size1, size2 = shared + both, size1 + left, size2 + right
                    counted += count
            if not active:
                break
        # Every n-gram that was not followed occurs once, in one text.
        _, left, right = terms(weights[1] * scale1, weights[1] * scale2, dice)
        counted2 = counted >> 32
        counted1 = np.uint32(counted) - counted2
        sums[pair, SHARED] = shared
        sums[pair, SIZE1] = size1 + left * (ngram_counts[2 * pair] - counted1)
        sums[pair, SIZE2] = size2 + right * (ngram_counts[2 * pair + 1] - counted2)
