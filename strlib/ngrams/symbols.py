"""Turn texts into one flat array of symbols, ready for the kernels.

A symbol is a code point or a mark. N-grams may run up to a STOP but never include it:

    boundaries="text"   START a b _ c END STOP
    boundaries="none"   a b _ c STOP
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from strlib.compiled import kernel
from strlib.ngrams.config import NgramConfig

START, END, STOP = 0x110000, 0x110001, 0x110002  # Past Unicode, so no text can contain them.
_CASED = 0x20000  # No letter case and no white space lies beyond this code point.


class Symbols(NamedTuple):
    values: np.ndarray
    offsets: np.ndarray  # Text i is values[offsets[i] : offsets[i + 1]].
    ngram_counts: np.ndarray  # How many n-grams each text holds, repeats included.


def to_symbols(texts: Sequence[str], config: NgramConfig) -> Symbols:
    texts = list(map(partial(normalize, "NFC"), texts))
    joined = "".join(texts)
    # Only these two letters lower-case by context or into two characters, which a table cannot do.
    if config.lowercase and ("Σ" in joined or "İ" in joined):
        texts = [text.lower() for text in texts]
        joined = "".join(texts)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return Symbols(
        *_lay_out(
            code_points(joined),
            lengths,
            *_tables(config.lowercase),
            config.boundaries != "none",
            config.shortest,
            config.longest,
        )
    )


def interleave(texts1: Sequence[str], texts2: Sequence[str]) -> list[str]:
    """The kernels' order: texts 2i and 2i + 1 are pair i."""
    texts = [""] * (2 * len(texts1))
    texts[::2], texts[1::2] = texts1, texts2
    return texts


def code_points(text: str) -> np.ndarray:
    return np.array([text]).view(np.uint32)


@cache
def _tables(lowercase: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each code point: what it is read as, and whether it is white space."""
    read_as = np.arange(_CASED, dtype=np.uint32)
    is_space = np.strings.isspace(read_as.view("U1"))
    if lowercase:
        alphabet = read_as.tobytes().decode("utf-32", "surrogatepass")
        read_as = code_points(alphabet.replace("İ", "I").lower())
    return read_as, is_space


@kernel
def _lay_out(
    points: np.ndarray,
    lengths: np.ndarray,
    read_as: np.ndarray,
    is_space: np.ndarray,
    marked: bool,
    shortest: int,
    longest: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    def blank(at: int) -> bool:
        return is_space[min(points[np.uint64(at)], _CASED - 1)]

    values = np.empty(len(points) + 3 * len(lengths), np.uint32)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    ngram_counts = np.zeros(len(lengths), np.int64)
    text_end = size = 0
    for text, length in enumerate(lengths):
        start = text_end
        end = text_end = start + length
        while start < end and blank(end - 1):
            end -= 1
        while start < end and blank(start):
            start += 1
        if start < end:
            values[size] = START
            size += marked
            for at in range(start, end):
                point = points[np.uint64(at)]
                values[np.uint64(size)] = read_as[point] if point < _CASED else point
                size += 1
            values[size] = END
            size += marked
            values[size] = STOP
            size += 1
            for n in range(shortest, longest + 1):  # A bare mark is no n-gram.
                ngram_counts[text] += max(0, end - start + 2 * (marked and n > 1) - n + 1)
        offsets[text + 1] = size
    return values[:size], offsets, ngram_counts
