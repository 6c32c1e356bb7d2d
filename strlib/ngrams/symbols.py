"""Turn texts into one flat array of symbols, ready for the kernels.

A symbol is a code point or a mark. N-grams may run up to a STOP but never include it:

    boundaries="text"   START a b _ c END STOP
    boundaries="none"   a b _ c STOP
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from strlib.compiled import index, kernel
from strlib.ngrams.config import NgramConfig
from strlib.utf8 import (
    CHANGES,
    TABULATED,
    Texts,
    as_points,
    decode_normalised,
    from_points,
    nfc_traits,
    to_nfc,
)

START, END, STOP = 0x110000, 0x110001, 0x110002  # Past Unicode, so no text can contain them.
MARKS = 3
CHUNK = 250_000  # Bytes for each task: enough to be worth a thread, few enough to stay cached.
AS_TYPED = np.arange(TABULATED, dtype=np.uint32)
IS_SPACE = np.strings.isspace(AS_TYPED.view("U1"))

Sides = Sequence[Texts]  # One column of texts, or two. With two, texts 2i and 2i + 1 are pair i.


class Symbols(NamedTuple):
    values: np.ndarray
    offsets: np.ndarray  # Text i is values[offsets[i] : offsets[i + 1]].
    ngram_counts: np.ndarray  # How many n-grams each text holds, repeats included.


def chunks(sides: Sides, size: int = CHUNK, most: int = 2**32) -> list[Sides]:
    """Whole pairs in even chunks: as many as keep each within about `size` bytes, or `most`."""
    ends = sum(side.offsets - side.offsets[0] for side in sides) + MARKS * np.arange(
        len(sides[0]) + 1
    )
    cuts = np.searchsorted(ends, np.linspace(0, ends[-1], min(ends[-1] // size + 1, most) + 1))
    bounds = list(pairwise(dict.fromkeys(cuts.tolist()))) or [(0, 0)]
    return [[side.part(*each) for side in sides] for each in bounds]


def to_symbols(sides: Sides, config: NgramConfig) -> Symbols:
    read_as, traits = _tables(config.lowercase)
    rewrite = (lambda text: to_nfc(text).lower()) if config.lowercase else to_nfc
    return lay_out(*decode_normalised(sides, traits, rewrite), config, read_as)


def lay_out(
    points: np.ndarray, spans: np.ndarray, config: NgramConfig, read_as: np.ndarray = AS_TYPED
) -> Symbols:
    """Trim each span of code points, and put the marks around it."""
    settings = config.boundaries != "none", config.shortest, config.longest
    return Symbols(*_lay_out(points, spans, read_as, IS_SPACE, *settings))


@cache
def _tables(lowercase: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each code point: what it is read as, and its traits for the quick check."""
    read_as, traits = AS_TYPED.copy(), nfc_traits().copy()
    if lowercase:
        read_as[:] = as_points(from_points(read_as).replace("İ", "I").lower())
        # These two lower-case by context or into two characters, which a table cannot do.
        traits[as_points("Σİ")] |= CHANGES
    return read_as, traits


@kernel
def _lay_out(
    points: np.ndarray,
    spans: np.ndarray,
    read_as: np.ndarray,
    is_space: np.ndarray,
    marked: bool,
    shortest: int,
    longest: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values = np.empty((spans[:, 1] - spans[:, 0]).sum() + MARKS * len(spans), np.uint32)
    offsets = np.zeros(len(spans) + 1, np.int64)
    ngram_counts = np.zeros(len(spans), np.int64)
    size = 0
    for text in range(len(spans)):
        start, end = spans[text, 0], spans[text, 1]
        while start < end and is_space[min(points[end - 1], TABULATED - 1)]:
            end -= 1
        while start < end and is_space[min(points[start], TABULATED - 1)]:
            start += 1
        if start < end:
            values[size] = START
            size += marked
            for at in range(index(start), index(end)):
                point = points[at]
                values[index(size)] = read_as[point] if point < TABULATED else point
                size += 1
            values[size] = END
            size += marked
            values[size] = STOP
            size += 1
            length = end - start + 2 * marked
            most, fewest = length - shortest + 1, max(length - longest + 1, 1)  # Of one length.
            ngram_counts[text] = max(most - fewest + 1, 0) * (most + fewest) // 2
            ngram_counts[text] -= 2 * (marked and shortest == 1)  # A bare mark is no n-gram.
        offsets[text + 1] = size
    return values[:size], offsets, ngram_counts
