"""Count n-grams within words. Words repeat, so each distinct one is taken apart only once."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from strlib.compiled import cores, index, kernel, on_all_cores
from strlib.ngrams.hashing import home, key_of, table_size
from strlib.ngrams.symbols import END, START, STOP, code_points

SPACE = ord(" ")
TALLY = np.dtype([(field, np.uint32) for field in ("text", "count1", "count2", "holders")])
WORDS_PER_THREAD = 20_000  # Fewer are not worth one.
CHUNK = 1000  # Texts to join at once: one emoji widens every character of a Python string.


class Lists(NamedTuple):
    """List i is values[offsets[i] : offsets[i + 1]]."""

    values: np.ndarray
    offsets: np.ndarray

    def sums(self, worth: np.ndarray, times: np.ndarray | None = None) -> np.ndarray:
        """For each list, the total of `worth[value]`, each multiplied by its entry in `times`."""
        return _sums(*self, worth, times)


class Overlap(NamedTuple):
    words: Lists  # The words of each text.
    ngrams: Lists  # The n-grams of each word, repeats included.
    holders: np.ndarray  # For each n-gram, how many texts hold it.
    shared: Lists  # The n-grams that both texts of each pair hold...
    common: np.ndarray  # ...and the geometric mean of their two counts.


def count_overlap(texts: list[str], longest: int, rewrite: Callable[[str], str]) -> Overlap:
    """Texts 2i and 2i + 1 are pair i. Each character is passed through `rewrite` first."""
    chunks = (" ".join(texts[at : at + CHUNK]) + " " for at in range(0, len(texts), CHUNK))
    points = np.concatenate(list(map(code_points, chunks)))
    lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    *words, symbols = _number_words(points, lengths, *_table(points, rewrite))
    # A small table is faster, and nearly always enough. The large one has room for every n-gram.
    for room in (len(symbols), 2 * longest * len(symbols)):
        *ngrams, distinct = _number_ngrams(symbols, longest, table_size(room))
        if distinct:
            break
    return _overlap(Lists(*words), Lists(*ngrams), distinct)


def _overlap(words: Lists, ngrams: Lists, distinct: int) -> Overlap:
    """Each core tallies some of the pairs. Counts are whole numbers, so the split cannot matter."""
    sizes = words.sums(np.diff(ngrams.offsets)).reshape(-1, 2).min(axis=1)
    cuts = np.linspace(0, len(sizes), min(cores(), len(words.values) // WORDS_PER_THREAD + 1) + 1)

    def tally(pairs: tuple[int, int]) -> tuple[np.ndarray, ...]:
        begin, end = pairs
        offsets, most_shared = words.offsets[2 * begin : 2 * end + 1], int(sizes[begin:end].sum())
        return _tally(words.values, offsets, *ngrams, distinct, most_shared)

    holders, *parts = zip(*on_all_cores(tally, list(pairwise(cuts.astype(int)))), strict=True)
    shared, counts, common = map(np.concatenate, parts)
    return Overlap(
        words,
        ngrams,
        np.array(holders, np.int64).sum(axis=0),
        Lists(shared, np.append(0, counts.cumsum())),
        common,
    )


def _table(
    points: np.ndarray, rewrite: Callable[[str], str]
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """As lists, what each code point becomes; and how many symbols and spaces that makes in all."""
    counts = _histogram(points, points.max() + 1)
    present = np.flatnonzero(counts)
    rewritten = [rewrite(chr(point)) for point in present]
    lengths = np.zeros_like(counts)
    lengths[present] = list(map(len, rewritten))
    values = np.array(list(map(ord, "".join(rewritten))), np.uint32)
    spaces = counts[present] @ [each.count(" ") for each in rewritten]
    bounds = np.append(0, lengths.cumsum()).astype(np.uint32)
    return values, bounds, int(lengths @ counts), int(spaces)


@kernel
def _histogram(points: np.ndarray, size: int) -> np.ndarray:
    counts = np.zeros(size, np.int64)
    for point in points:
        counts[point] += 1
    return counts


@kernel
def _number_words(
    points: np.ndarray,
    lengths: np.ndarray,
    becomes: np.ndarray,
    bounds: np.ndarray,
    total: int,
    spaces: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each text's words as numbers, and the distinct words as START w o r d END STOP."""
    words, starts = np.empty(spaces, np.uint32), np.empty(spaces, np.uint32)
    table = np.zeros(table_size(spaces * 4 // 3), np.uint32)  # A word's number plus one, or 0.
    mask = index(len(table) - 1)
    symbols, offsets = np.empty(2 * total + 4, np.uint32), np.zeros(len(lengths) + 1, np.int64)
    one = index(1)
    size = distinct = start = key = index(0)
    end, read = one, 0
    for text, length in enumerate(lengths):
        for point in points[read : read + length]:
            for at in range(bounds[point], bounds[point + one]):
                # A word is written after the distinct ones, and stays there only if it is new.
                if becomes[index(at)] != SPACE:
                    symbols[end] = becomes[index(at)]
                    key, end = key * index(1_000_003) + symbols[end], end + one
                elif end > start + one:
                    symbols[start], symbols[end], symbols[end + one] = START, END, STOP
                    slot = home(key, mask)
                    while table[slot] and not _same(symbols, start, starts[table[slot] - one]):
                        slot = (slot + one) & mask
                    if not table[slot]:
                        starts[distinct], table[slot] = start, distinct + one
                        distinct, start = distinct + one, end + index(2)
                    words[size] = table[slot] - one
                    size, key, end = size + one, index(0), start + one
        read += length
        offsets[text + 1] = size
    return words[:size], offsets, symbols[:start]


@kernel
def _same(symbols: np.ndarray, one: np.uint64, two: np.uint64) -> bool:
    one, two = index(one), index(two)
    while (symbols[one] == symbols[two]) & (symbols[one] != END):
        one, two = one + index(1), two + index(1)
    return symbols[one] == symbols[two]


@kernel
def _number_ngrams(
    symbols: np.ndarray, longest: int, slots: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each word's n-grams as numbers from 1; and the next number, or 0 if `slots` are too few."""
    stops = np.flatnonzero(symbols == STOP)
    table, keys = np.zeros(slots, np.uint32), np.empty(slots, np.uint64)
    mask = index(slots - 1)
    names = np.empty(longest * len(symbols) + 1, np.uint32)
    offsets = np.zeros(len(stops) + 1, np.int64)
    prefixes = np.zeros(len(symbols), np.uint32)
    distinct, size, start = index(1), index(0), 0
    for word in range(len(stops)):
        stop = int(stops[word])
        for n in range(longest):
            for at in range(index(start), index(max(stop - n, 0))):
                symbol = symbols[at + index(n)]
                key = key_of(prefixes[at], symbol)
                slot = home(key, mask)
                while table[slot] and keys[table[slot]] != key:
                    slot = (slot + index(1)) & mask
                if not table[slot]:
                    table[slot], keys[distinct] = distinct, key
                    distinct += index(1)
                    if distinct > slots * 2 // 3:
                        return names, offsets, 0
                names[size] = prefixes[at] = table[slot]
                size += index((n > 0) | (symbol < START))  # A bare mark is no n-gram.
        offsets[word + 1], start = size, stop + 1
    return names[:size], offsets, int(np.int64(distinct))


@kernel
def _tally(
    words: np.ndarray,
    text_offsets: np.ndarray,
    ngrams: np.ndarray,
    word_offsets: np.ndarray,
    distinct: int,
    most_shared: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """One pass over all n-grams. Each remembers the last text it was in, so nothing is cleared."""
    tallies = np.zeros(distinct, TALLY)
    shared, common = np.empty(most_shared + 1, np.uint32), np.empty(most_shared + 1)
    counts = np.zeros(len(text_offsets) // 2, np.int64)
    size = index(0)
    for pair in range(len(counts)):
        begin, middle, end = text_offsets[2 * pair : 2 * pair + 3]
        one, two, first = np.uint32(2 * pair + 1), np.uint32(2 * pair + 2), size
        # Arithmetic, because an `if` on whether an n-gram was met already would be unpredictable.
        for word in words[begin:middle]:
            for at in range(index(word_offsets[word]), index(word_offsets[word + 1])):
                tally = tallies[ngrams[at]]
                tally.holders += tally.text != one
                tally.count1 = tally.count1 * (tally.text == one) + 1
                tally.text = one
        for word in words[middle:end]:
            for at in range(index(word_offsets[word]), index(word_offsets[word + 1])):
                tally = tallies[ngrams[at]]
                shared[size] = ngrams[at]
                size += index(tally.text == one)
                tally.holders += tally.text != two
                tally.count2 = tally.count2 * (tally.text == two) + 1
                tally.text = two
        for at in range(first, size):
            common[at] = np.sqrt(float(tallies[shared[at]].count1) * tallies[shared[at]].count2)
        counts[pair] = size - first
    return tallies["holders"].copy(), shared[:size], counts, common[:size]


@kernel
def _sums(
    values: np.ndarray, offsets: np.ndarray, worth: np.ndarray, times: np.ndarray | None
) -> np.ndarray:
    sums = np.zeros(len(offsets) - 1)
    for i in range(len(sums)):
        total = 0.0
        for at in range(index(offsets[i]), index(offsets[i + 1])):
            total += worth[index(values[at])] * (1 if times is None else times[at])
        sums[i] = total
    return sums
