"""Split texts into words, and give each distinct word a number."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from strlib.compiled import ahead, index, kernel, on_all_cores, prefetch
from strlib.ngrams.hashing import first_slot, table_size
from strlib.ngrams.symbols import IS_SPACE, Sides, chunks
from strlib.utf8 import TABULATED, as_points, decode_normalised, nfc_traits

WORD = np.dtype([("hash", np.int64), ("length", np.uint32), ("end", np.uint32)])


class Lists(NamedTuple):
    """List i is values[offsets[i] : offsets[i + 1]]."""

    values: np.ndarray
    offsets: np.ndarray


def word_overlap(sides: Sides) -> np.ndarray:
    """Dice over each pair's two sets of words."""

    def score(chunk: Sides) -> np.ndarray:
        words, spans = number_words(*decode_normalised(chunk, nfc_traits()))
        return _dice(*words, len(spans))

    return np.concatenate(list(on_all_cores(score, chunks(sides))))


def number_words(points: np.ndarray, spans: np.ndarray) -> tuple[Lists, np.ndarray]:
    """Each text's words as numbers, and a span of `points` for each distinct word."""
    found = np.empty(len(points) // 2 + len(spans) + 1, WORD)
    # A hash reads a word as digits in base 2**bits + 1, so it holds the last few symbols exactly.
    bits = int(points.max(initial=0x7F)).bit_length()
    offsets = _split(points, spans, IS_SPACE, bits, found)
    numbers = np.empty(offsets[-1], np.uint32)
    table = np.zeros(table_size(2 * len(numbers)), np.uint32)
    distinct = found[: _number(points, found, 63 // bits, table, numbers)]
    ends = distinct["end"].astype(np.int64)
    return Lists(numbers, offsets), np.column_stack([ends - distinct["length"], ends])


def rewritten(
    points: np.ndarray, spans: np.ndarray, rewrite: Callable[[str], str]
) -> tuple[np.ndarray, np.ndarray]:
    """The same texts, with each character passed through `rewrite`."""
    counts = histogram(points, points.max(initial=0) + 1)
    present = np.flatnonzero(counts)
    becomes = list(map(rewrite, map(chr, present.tolist())))
    lengths = np.zeros_like(counts)
    lengths[present] = list(map(len, becomes))
    table = as_points("".join(becomes) + " "), np.append(0, lengths.cumsum()).astype(np.uint32)
    output = np.empty((lengths * counts).sum() + 1, np.uint32)
    return output[:-1], _rewrite(points, spans, *table, output)


@kernel
def histogram(points: np.ndarray, size: int) -> np.ndarray:
    counts = np.zeros(size, np.int64)
    for point in points:
        counts[point] += 1
    return counts


@kernel
def _rewrite(
    points: np.ndarray, spans: np.ndarray, becomes: np.ndarray, bounds: np.ndarray, out: np.ndarray
) -> np.ndarray:
    new_spans, size, one = np.empty_like(spans), index(0), index(1)
    for text in range(len(spans)):
        new_spans[text, 0] = size
        for at in range(index(spans[text, 0]), index(spans[text, 1])):
            first, last = index(bounds[points[at]]), index(bounds[points[at] + one])
            # Two symbols are written whether or not both count, so the loop is seldom entered.
            out[size], out[size + one] = becomes[first], becomes[first + one]
            for more in range(index(2), last - first):
                out[size + more] = becomes[first + more]
            size += last - first
        new_spans[text, 1] = size
    return new_spans


@kernel
def _split(
    points: np.ndarray, spans: np.ndarray, is_space: np.ndarray, bits: int, found: np.ndarray
) -> np.ndarray:
    """Fill `found` with the words of each text in turn, and return the texts' offsets in it."""
    offsets, size = np.zeros(len(spans) + 1, np.int64), index(0)
    for text in range(len(spans)):
        hashed = length = 0
        for at in range(index(spans[text, 0]), index(spans[text, 1])):
            # The word so far is always written, and a space moves on: no `if` to mispredict.
            word, space = found[size], is_space[min(points[at], np.uint32(TABULATED - 1))]
            word.hash, word.length, word.end = hashed, length, at
            size += index(space & (length > 0))
            hashed = ((hashed << bits) + (hashed + points[at])) & space - 1
            length = (length + 1) & space - 1
        found[size].hash, found[size].length, found[size].end = hashed, length, spans[text, 1]
        offsets[text + 1] = size = size + index(length > 0)
    return offsets


@kernel
def _number(
    points: np.ndarray, found: np.ndarray, exact: int, table: np.ndarray, numbers: np.ndarray
) -> int:
    """Fill `numbers`, move the distinct words to the front, and return how many there are.

    Words of one hash and length are compared, but for the last `exact` symbols.
    """
    mask, distinct, one = index(len(table) - 1), index(0), index(1)
    for place in range(len(numbers)):
        prefetch(table, first_slot(found[ahead(place, 24, len(numbers))].hash, mask))
        prefetch(found, table[first_slot(found[ahead(place, 12, len(numbers))].hash, mask)] - one)
        word = found[place]
        slot = first_slot(word.hash, mask)
        while table[slot]:  # A word's number plus one.
            known = found[table[slot] - one]
            if known.hash == word.hash and known.length == word.length:
                back = index(word.length - exact if word.length > exact else 0)
                here, there = index(word.end - word.length), index(known.end - word.length)
                while back and points[here + back - one] == points[there + back - one]:
                    back -= one
                if not back:
                    break
            slot = (slot + one) & mask
        else:
            found[distinct] = word
            table[slot] = distinct = distinct + one
        numbers[place] = table[slot] - one
    return int(distinct)


@kernel
def _dice(words: np.ndarray, offsets: np.ndarray, distinct: int) -> np.ndarray:
    scores = np.empty(len(offsets) // 2)
    last_text = np.full(distinct, -2)  # Where each word was last met, so that nothing is cleared.
    for pair in range(len(scores)):
        shared = size = 0
        for text in range(2 * pair, 2 * pair + 2):
            for at in range(index(offsets[text]), index(offsets[text + 1])):
                size += last_text[words[at]] != text
                shared += last_text[words[at]] == text ^ 1
                last_text[words[at]] = text
        scores[pair] = 2 * shared / max(size, 1)
    return scores
