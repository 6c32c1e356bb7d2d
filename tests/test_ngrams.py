"""Hold the kernels to a plain definition."""

import math
import random
import sys
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import product

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strlib import StrlibError, relatedness
from strlib.ngrams import NgramConfig, similarity, vectors
from strlib.ngrams.config import CHOICES
from strlib.ngrams.symbols import STOP, to_symbols


def plain_counts(text, config):
    text = unicodedata.normalize("NFC", text).strip()
    text = text.lower() if config.lowercase else text
    counts = Counter()
    symbols = ("START", *text, "END") if text and config.boundaries == "text" else tuple(text)
    for n in range(config.shortest, config.longest + 1):
        counts.update(symbols[i : i + n] for i in range(len(symbols) - n + 1))
    del counts["START",], counts["END",]
    return counts


def plain_vectors(texts, config):
    bags = [plain_counts(text, config) for text in texts]
    df = Counter(gram for bag in bags for gram in bag)
    total, mean_length = len(bags), sum(bag.total() for bag in bags) / len(bags)

    def weight(gram, count, length):
        match config.weighting:
            case "binary":
                return 1
            case "count":
                return count
            case "log":
                return 1 + math.log(count)
            case "tfidf":
                return count * math.log(total / df[gram])
        idf = math.log(1 + (total - df[gram] + 0.5) / (df[gram] + 0.5))
        return idf * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * length / mean_length))

    for bag, length in zip(bags, map(Counter.total, bags), strict=True):
        vector = {gram: weight(gram, count, length) for gram, count in bag.items()}
        scale = (norm(vector) or 1) if config.norm == "l2" else 1
        yield {gram: value / scale for gram, value in vector.items()}


def norm(vector):
    return math.sqrt(math.fsum(value * value for value in vector.values()))


def plain_score(a, b, config):
    both = [(a.get(gram, 0), b.get(gram, 0)) for gram in a.keys() | b.keys()]
    if (config.measure, config.norm) != ("euclidean", "none") and not (norm(a) and norm(b)):
        return 0
    if config.measure == "euclidean":
        return 1 - math.fsum((x - y) ** 2 for x, y in both) / 2
    if config.measure == "cosine":
        return math.fsum(x * y for x, y in both) / (norm(a) * norm(b))
    return 2 * math.fsum(map(min, both)) / math.fsum(map(sum, both))


def assert_plain(pairs, config):
    texts1, texts2 = zip(*pairs, strict=True)
    plain = list(plain_vectors(texts1 + texts2, config))
    for score, a, b in zip(similarity(texts1, texts2, config), plain, plain[len(pairs) :]):  # noqa: B905
        # Only a raw distance is unbounded; its tolerance is relative to the vectors' size.
        size = norm(a) ** 2 + norm(b) ** 2 if config.measure == "euclidean" else 1
        size = max(size, 1) if config.norm == "none" else 1
        assert score == pytest.approx(plain_score(a, b, config), abs=1e-12 * size, rel=0), config


EVERY_CHOICE = [
    NgramConfig(lowercase, **dict(zip(CHOICES, chosen, strict=True)))
    for lowercase, *chosen in product([True, False], *CHOICES.values())
]
texts = st.text() | st.text("abAB \t", max_size=40) | st.text("aΣςİe\u0301\0😀𐐀\ud800^$ ")
configs = st.builds(
    lambda config, shortest, more: replace(config, shortest=shortest, longest=shortest + more),
    st.sampled_from(EVERY_CHOICE),
    st.integers(1, 4),
    st.integers(0, 5),
)


@settings(max_examples=400)
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=6), configs)
def test_scores_match_the_definition(pairs, config):
    assert_plain(pairs, config)


def test_every_configuration_on_awkward_texts():
    awkward = ["", " ", "a", "A", "aaaaaaaa", "ab ab  ab", "😀𐐀😀𐐨", "ΟΔΟΣ İz", "e\u0301 é\0"]
    pairs = list(zip(awkward * 3, awkward + awkward[::-1] + awkward[1:] + ["ab"], strict=True))
    for config in EVERY_CHOICE:
        assert_plain(pairs, config)


@pytest.mark.parametrize("weighting", CHOICES["weighting"])
def test_texts_of_100_000_characters(weighting):
    rng = random.Random(0)
    first, second = ("".join(rng.choices("abcd 😀", k=100_000)) for _ in range(2))
    measure = "dice" if weighting in ("count", "bm25") else "euclidean"
    config = NgramConfig(weighting=weighting, measure=measure)
    assert_plain([(first, second), ("a" * 100_000, "aab")], config)


@pytest.mark.parametrize("weighting", ["log", "tfidf"])
def test_a_huge_alphabet_outgrows_the_first_table(weighting):
    rng = random.Random(1)
    alphabet = [chr(point) for point in range(0x20000, 0x26000)]
    first = "".join(rng.choices(alphabet, k=40_000))
    assert_plain([(first, first[30_000:] * 2), ("a", "b")], NgramConfig(weighting=weighting))


@given(st.lists(texts, min_size=1, max_size=7), configs)
def test_vectors_match_the_definition(documents, config):
    plain = list(plain_vectors(documents, config))
    expected = [[sum(a[gram] * b.get(gram, 0) for gram in a) for b in plain] for a in plain]
    matrix = vectors(documents, config)
    np.testing.assert_allclose((matrix @ matrix.T).toarray(), expected, rtol=1e-12, atol=1e-12)


def test_every_code_point_is_read_as_python_reads_it():
    characters = [chr(point) for point in range(sys.maxunicode + 1) if chr(point) not in "Σİ"]
    values = to_symbols(characters, NgramConfig(boundaries="none")).values
    expected = "".join(unicodedata.normalize("NFC", c).strip().lower() for c in characters)
    assert values[values != STOP].tolist() == list(map(ord, expected))


@given(st.text(min_size=1).filter(str.strip))
def test_identical_texts_tie_at_exactly_one(text):
    assert similarity([text], [text])[0] == 1


def test_runs_of_spaces_count_as_typed():
    assert similarity(["a  b"], ["a b"])[0] < 1


@pytest.mark.parametrize("system", ["satlab", "satlab-tfidf", "lexical"])
def test_results_do_not_depend_on_threads(system, monkeypatch):
    rng = random.Random(2)
    sides = [["".join(rng.choices("abcdefg ", k=90)) for _ in range(3000)] for _ in range(2)]
    results = []
    for threads in (1, 5):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(relatedness(*sides, system).tobytes())
        monkeypatch.undo()
    assert results[0] == results[1]


def test_a_pair_scores_the_same_in_any_company():
    rng = random.Random(3)
    sides = [["".join(rng.choices("abc ", k=rng.randrange(4000))) for _ in range(80)] for _ in "12"]
    alone = [similarity([a], [b])[0] for a, b in zip(*sides, strict=True)]
    assert similarity(*sides).tolist() == alone


def test_bad_settings_name_the_choices():
    with pytest.raises(StrlibError, match="binary, count, log"):
        NgramConfig(weighting="tf")
    with pytest.raises(StrlibError, match="shortest <= longest"):
        NgramConfig(shortest=3, longest=2)
