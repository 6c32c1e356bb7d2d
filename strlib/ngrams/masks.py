"""The sums of a pair of sentences, by bit masks in place of a hash table.

In a window of 64 symbols, a symbol's mask has a bit for each place that holds it. An n-gram occurs
where its symbols' masks, each shifted by one more, all have a bit: counting those bits counts the
n-gram. The processor does this for several n-grams at once, but every window meets every n-gram,
so it suits short texts only.
"""

import numpy as np

from strlib.compiled import count_bits, index, kernel
from strlib.ngrams.config import NgramConfig
from strlib.ngrams.symbols import START, STOP
from strlib.ngrams.within_pairs import SHARED, SIZE1, SIZE2

LONGEST = 5
WIDEST = 1200  # Symbols in a pair. Beyond that, a hash table is faster.
STRIDE = 64 - (LONGEST - 1)  # Windows overlap, so that each n-gram lies whole in one of them.
BITS = 12  # One integer holds the five counts of the n-grams that start at one place.
LANES = 8


def suits(config: NgramConfig) -> bool:
    """A minimum cannot be summed over occurrences, and thirds would spoil `binary`'s exact ties."""
    return config.longest <= LONGEST and config.measure != "dice" and config.weighting != "binary"


@kernel
def sum_short_pairs(
    texts: np.ndarray,
    offsets: np.ndarray,
    shortest: int,
    longest: int,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill in the product and the squared lengths of each pair that is not too wide."""
    masks, symbols = np.empty(STOP + 1, np.uint64), np.zeros(WIDEST + LANES, np.uint32)
    own = np.zeros(WIDEST + 2 * LANES, np.uint64)  # The mask of each symbol of the pair.
    counts = np.zeros((2, WIDEST + LANES), np.uint64)  # In each text, of the n-grams at each place.
    wanted = index((1 << BITS * longest) - (1 << BITS * (shortest - 1)))
    # Sums run over occurrences, so each of an n-gram's c occurrences brings 1/c of its weight.
    parts, squares = np.zeros(WIDEST), np.zeros(WIDEST)
    for count in range(1, min(len(weights), WIDEST)):
        parts[count] = weights[count] / count
        squares[count] = parts[count] * weights[count]
    for pair in range(len(sums)):
        begin = offsets[2 * pair]
        middle, end = offsets[2 * pair + 1] - begin, offsets[2 * pair + 2] - begin
        if end > WIDEST:
            continue
        for i in range(index(end)):
            symbols[i] = texts[index(begin) + i]
            masks[symbols[i]] = counts[0, i] = counts[1, i] = 0
        for side, first, last in ((0, 0, middle), (1, middle, end)):
            size = _padded(last)  # The second text's n-grams need no count in the first.
            for start in range(first, last - 1, STRIDE):
                window = _padded(min(last - start, 64))
                for i in range(window):
                    masks[symbols[index(start) + i]] |= index(1) << i
                masks[STOP] = 0
                for i in range(size):
                    own[i] = masks[symbols[i]]
                for i in range(window):
                    masks[symbols[index(start) + i]] = 0
                for i in range(size):
                    places, found = index((1 << min(last - start, STRIDE)) - 1), index(0)
                    for n in range(index(LONGEST)):
                        places &= own[i + n] >> n
                        found |= count_bits(places) << n * index(BITS)
                    counts[side, i] += found & wanted
            if first < last and symbols[first] == START:  # A bare mark is no n-gram.
                counts[side, first] &= ~index(2**BITS - 1)
                counts[side, last - 2] = 0
        shared = size1 = size2 = 0.0
        for i in range(index(middle)):
            product = square = -0.0
            for n in range(LONGEST):
                product += parts[_field(counts[0, i], n)] * weights[_field(counts[1, i], n)]
                square += squares[_field(counts[0, i], n)]
            shared, size1 = shared + product, size1 + square
        for i in range(index(middle), index(end)):
            square = -0.0
            for n in range(LONGEST):
                square += squares[_field(counts[1, i], n)]
            size2 += square
        sums[pair, SHARED], sums[pair, SIZE1], sums[pair, SIZE2] = shared, size1, size2


@kernel
def _padded(size: int) -> np.uint64:
    """A loop to a multiple of LANES goes in whole vectors, and its end is easier to predict."""
    return index(size + LANES - 1 & -LANES)


@kernel
def _field(counts: np.uint64, n: int) -> np.uint64:
    return counts >> index(n * BITS) & index(2**BITS - 1)
