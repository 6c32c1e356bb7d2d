"""Count n-grams within words. Words repeat, so each distinct one is taken apart only once."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from strlib.compiled import cores, index, kernel, on_all_cores
from strlib.ngrams.collection import Collection, Level, group_of
from strlib.ngrams.config import NgramConfig
from strlib.ngrams.symbols import START, Sides, Symbols, chunks, lay_out
from strlib.ngrams.vocabulary import Trie
from strlib.ngrams.words import Lists, number_words, rewritten
from strlib.utf8 import decode

TALLY = np.dtype([(field, np.uint32) for field in ("text", "count", "df", "shared")])


class Part(NamedTuple):
    """One thread's share of the texts."""

    words: Lists  # The words of each text.
    ngrams: Lists  # The n-grams of each word, repeats included.


class Counts(NamedTuple):
    df: np.ndarray  # For each n-gram, how many texts hold it...
    shared: np.ndarray  # ...and how many of those have a partner that holds it too.
    common: Lists  # The n-grams that both texts of each pair hold...
    means: np.ndarray  # ...and the geometric mean of their two counts.


def name_ngrams(
    sides: Sides, longest: int, rewrite: Callable[[str], str]
) -> tuple[list[Trie], list[Part]]:
    """The texts' n-grams, numbered in the order of the tries. Characters are rewritten first."""

    def find_words(chunk: Sides) -> tuple[Lists, Symbols]:
        points, spans = rewritten(*decode(chunk), rewrite)
        words, distinct = number_words(points, spans)
        return words, lay_out(points, distinct, NgramConfig(longest=longest))

    words, symbols = zip(*on_all_cores(find_words, chunks(sides, most=cores())), strict=True)
    collection = Collection(list(symbols), longest)
    names = np.empty((len(collection.symbols), longest), np.uint32)  # By start and by length.

    def name_group(levels: Iterator[Level]) -> Trie:
        trie: Trie = []
        for level in levels:
            _place(level.rows, level.names, sum(map(len, trie)), len(trie), names)
            trie.append(level.keys)
        return trie

    tries = list(collection.map(name_group))
    firsts = np.cumsum([0, *(sum(map(len, trie)) for trie in tries)])

    def list_ngrams(number: int) -> Part:
        (values, offsets, counts), own = symbols[number], names[collection.starts[number] :]
        ngrams = _gather(values, offsets, firsts, own)
        return Part(words[number], Lists(ngrams, np.append(0, counts.cumsum())))

    return tries, list(on_all_cores(list_ngrams, range(len(words))))


def count(part: Part, distinct: int) -> Counts:
    """Texts 2i and 2i + 1 are pair i."""
    sizes = sums(part.words, np.diff(part.ngrams.offsets).astype(float))
    room = int(np.minimum(sizes[::2], sizes[1::2]).sum()) + 1
    tallies, common, means = np.zeros(distinct, TALLY), np.empty(room, np.uint32), np.empty(room)
    offsets = _tally(*part.words, *part.ngrams, tallies, common, means)
    size = offsets[-1]
    return Counts(tallies["df"], tallies["shared"], Lists(common[:size], offsets), means[:size])


def sums(lists: Lists, worth: np.ndarray, times: np.ndarray | None = None) -> np.ndarray:
    """For each list, the total of `worth[value]`, each multiplied by its entry in `times`."""
    return _sums(*lists, worth, times)


@kernel
def _place(rows: np.ndarray, own: np.ndarray, first: int, extra: int, names: np.ndarray) -> None:
    """Note each n-gram of `extra` + 1 symbols where it starts, by its number in its group."""
    for i in range(len(rows)):
        names[np.uint32(rows[i] - extra - 1), index(extra)] = first + own[i]


@kernel
def _gather(
    symbols: np.ndarray, offsets: np.ndarray, firsts: np.ndarray, names: np.ndarray
) -> np.ndarray:
    """Number the n-grams across groups, and close up the gaps in `names`, in place."""
    ngrams, size = names.ravel(), index(0)
    for word in range(len(offsets) - 1):
        stop = offsets[word + 1] - 1
        for at in range(offsets[word], stop - 1):
            symbol = symbols[index(at)]
            first = firsts[group_of(symbol)]
            for n in range(names.shape[1]):
                ngrams[size] = first + names[index(at), index(n)]
                size += index((at + n < stop) & ((n > 0) | (symbol != START)))  # No bare mark.
    return ngrams[:size]


@kernel
def _tally(
    words: np.ndarray,
    text_offsets: np.ndarray,
    ngrams: np.ndarray,
    word_offsets: np.ndarray,
    tallies: np.ndarray,
    common: np.ndarray,
    means: np.ndarray,
) -> np.ndarray:
    """One pass over all n-grams. Each remembers the last text it was in, so nothing is cleared."""
    offsets, size = np.zeros(len(text_offsets) // 2 + 1, np.int64), index(0)
    for pair in range(len(offsets) - 1):
        one, two, first = np.uint32(2 * pair + 1), np.uint32(2 * pair + 2), size
        # Arithmetic, because an `if` on whether an n-gram was met already would be unpredictable.
        for place in range(index(text_offsets[2 * pair]), index(text_offsets[2 * pair + 1])):
            for at in range(
                index(word_offsets[words[place]]), index(word_offsets[words[place] + 1])
            ):
                tally = tallies[ngrams[at]]
                tally.df += tally.text != one
                tally.count = tally.count * (tally.text == one) + 1
                tally.text = one
        for place in range(index(text_offsets[2 * pair + 1]), index(text_offsets[2 * pair + 2])):
            for at in range(
                index(word_offsets[words[place]]), index(word_offsets[words[place] + 1])
            ):
                tally = tallies[ngrams[at]]
                common[size], means[size] = ngrams[at], tally.count
                size += index(tally.text == one)
                tally.df += tally.text != two
                tally.count = tally.count * (tally.text == two) + 1
                tally.text = two
        for at in range(first, size):
            tally = tallies[common[at]]
            means[at] = np.sqrt(means[at] * tally.count)
            tally.shared += 2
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
