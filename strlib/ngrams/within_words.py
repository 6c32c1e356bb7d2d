"""Count n-grams within words. Words repeat, so each distinct one is taken apart only once."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from strlib.compiled import ahead, cores, index, kernel, on_all_cores, prefetch
from strlib.ngrams.collection import Collection, Level, group_of
from strlib.ngrams.config import NgramConfig
from strlib.ngrams.symbols import START, Sides, Symbols, chunks, lay_out
from strlib.ngrams.vocabulary import Trie
from strlib.ngrams.words import Lists, histogram, number_words, rewritten
from strlib.utf8 import decode

# The high half of a count is the last text that held the n-gram, so that nothing is ever cleared.
TALLY = np.dtype([("count", np.uint64), ("df", np.uint32), ("shared", np.uint32)])
PAIRS = 2048  # To tally at once.
BURST = 32  # N-grams to copy at once. A loop over just one word's would end unpredictably.


class Part(NamedTuple):
    """One thread's share of the texts."""

    words: Lists  # The words of each text.
    ngrams: Lists  # The n-grams of each word, repeats included...
    unique: np.ndarray  # ...but for this many, which occur nowhere else and were not interned.


class Common(NamedTuple):
    ngrams: Lists  # The n-grams that both texts of each pair hold...
    means: np.ndarray  # ...and the geometric mean of their two counts.


def intern_ngrams(
    sides: Sides, longest: int, rewrite: Callable[[str], str], intern_all: bool
) -> tuple[list[Trie], list[Part]]:
    """The texts' n-grams, numbered in the order of the tries. Characters are rewritten first.

    In some scripts most n-grams occur only once, and unless `intern_all` they are merely counted.
    """

    def find_words(chunk: Sides) -> tuple[Lists, Symbols, np.ndarray]:
        points, spans = rewritten(*decode(chunk), rewrite)
        words, distinct = number_words(points, spans)
        symbols = lay_out(points, distinct, NgramConfig(longest=longest))
        return words, symbols, histogram(words.values, len(distinct))

    found = on_all_cores(find_words, chunks(sides, most=cores()))
    words, symbols, repeats = zip(*found, strict=True)
    collection = Collection(list(symbols), longest, None if intern_all else np.concatenate(repeats))
    # By start and by length; 0 where there is no n-gram, or a unique one.
    ids = np.zeros((len(collection.symbols) + BURST, longest), np.uint32)

    def intern_group(levels: Iterator[Level]) -> Trie:
        trie: Trie = []
        for level in levels:
            _note_ids(level.rows, level.ids, sum(map(len, trie)), len(trie), ids)
            trie.append(level.keys)
        return trie

    tries = list(collection.map(intern_group))
    firsts = np.cumsum([0, *(sum(map(len, trie)) for trie in tries)])

    def list_ngrams(number: int) -> Part:
        (values, offsets, counts), own = symbols[number], ids[collection.offsets[number] :]
        ngrams = Lists(*_gather(values, offsets, firsts, own))
        return Part(words[number], ngrams, counts - np.diff(ngrams.offsets))

    return tries, list(on_all_cores(list_ngrams, range(len(words))))


def tally(part: Part, tallies: np.ndarray) -> Iterator[Common]:
    """Go through the pairs, some at a time, and add to each n-gram's `df` and `shared`."""
    lengths = sums(part.words, np.diff(part.ngrams.offsets).astype(float)).astype(int)
    for first in range(0, len(lengths), 2 * PAIRS):
        own = lengths[first : first + 2 * PAIRS]
        offsets = part.words.offsets[first : first + 2 * PAIRS + 1]
        room = np.minimum(own[::2], own[1::2]).sum() + 1
        common, means = np.empty(room, np.uint32), np.empty(room)
        ends = _tally(
            part.words.values, offsets, *part.ngrams, first, 2 * own.max(), tallies, common, means
        )
        yield Common(Lists(common, ends), means)


def sums(lists: Lists, worth: np.ndarray, times: np.ndarray | None = None) -> np.ndarray:
    """For each list, the total of `worth[value]`, each multiplied by its entry in `times`."""
    return _sums(*lists, worth, times)


@kernel
def _note_ids(rows: np.ndarray, own: np.ndarray, first: int, extra: int, ids: np.ndarray) -> None:
    """Note each n-gram of `extra` + 1 symbols at its start, numbered from 1 in its group."""
    for i in range(len(rows)):
        ids[np.uint32(rows[i] - extra - 1), index(extra)] = first + own[i] + 1


@kernel
def _gather(
    symbols: np.ndarray, offsets: np.ndarray, firsts: np.ndarray, ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Number the n-grams across groups, and close up the gaps in `ids`, in place."""
    ngrams, ends, size = ids.ravel(), np.zeros_like(offsets), index(0)
    for word in range(len(offsets) - 1):
        for at in range(index(offsets[word]), index(offsets[word + 1] - 2)):
            first = firsts[group_of(symbols[at])] - 1
            for n in range(index(symbols[at] == START), index(ids.shape[1])):  # No bare mark.
                ngram_id = ids[at, n]
                ngrams[size] = first + ngram_id
                size += index(ngram_id > 0)
        ends[word + 1] = size
    return ngrams[: size + index(BURST)], ends  # A burst may read past the last word.


@kernel
def _tally(
    words: np.ndarray,
    text_offsets: np.ndarray,
    ngrams: np.ndarray,
    word_offsets: np.ndarray,
    first_text: int,
    widest: int,
    tallies: np.ndarray,
    common: np.ndarray,
    means: np.ndarray,
) -> np.ndarray:
    """Fill the last three arrays, a pair at a time. Returns the pairs' offsets in `common`."""
    listed, before = np.empty(widest + BURST, np.uint32), np.empty(widest + 1, np.uint64)
    offsets, size = np.zeros(len(text_offsets) // 2 + 1, np.int64), index(0)
    for pair in range(len(offsets) - 1):
        middle = end = index(0)
        for place in range(text_offsets[2 * pair], text_offsets[2 * pair + 2]):
            prefetch(word_offsets, words[ahead(place, 32, len(words))])
            for i in range(0, BURST + 1, 16):
                prefetch(ngrams, word_offsets[words[ahead(place, 16, len(words))]] + i)
            start, stop = word_offsets[words[index(place)]], word_offsets[words[index(place)] + 1]
            for done in range(0, stop - start, BURST):
                for i in range(index(BURST)):
                    listed[end + index(done) + i] = ngrams[index(start + done) + i]
            end += index(stop - start)
            middle = end if place < text_offsets[2 * pair + 1] else middle
        for at in range(end):
            prefetch(tallies, listed[at])
        # Arithmetic, because an `if` on whether an n-gram was met already would be unpredictable.
        text, found = first_text + 2 * pair, index(0)
        one, two = index(text + 1 << 32), index(text + 2 << 32)
        for at in range(middle):
            ngram = tallies[listed[at]]
            ngram.count, ngram.df = max(ngram.count, one) + index(1), ngram.df + (ngram.count < one)
        for at in range(middle, end):
            ngram = tallies[listed[at]]
            common[size + found], before[found] = listed[at], (last := ngram.count)
            found += index(last - one < two - one)
            ngram.count, ngram.df = max(last, two) + index(1), ngram.df + (last < two)
        for at in range(found):
            ngram = tallies[common[size + at]]
            means[size + at] = np.sqrt(float(np.uint32(before[at])) * np.uint32(ngram.count))
            ngram.shared += 2
        size += found
        offsets[pair + 1] = size
    return offsets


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
