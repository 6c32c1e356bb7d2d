"""Hold the kernels to a plain definition."""

import math
import random
import subprocess
import sys
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import product

import numba
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import strlib
from strlib import StrlibError, relatedness
from strlib.ngrams import NgramConfig, masks, similarity, vectors
from strlib.ngrams.config import CHOICES
from strlib.ngrams.symbols import STOP, to_symbols
from strlib.systems import saved
from strlib.systems.ngram import Ngrams
from strlib.utf8 import Texts

SYSTEMS = ["overlap", "satlab", "satlab-tfidf", "lexical"]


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


@pytest.mark.parametrize("longest", [3, 5])
def test_lengths_around_the_edges_of_windows_and_of_the_short_kernel(longest):
    rng = random.Random(4)
    lengths = [*range(55, 66), *range(116, 124), *range(masks.WIDEST // 2 - 5, masks.WIDEST // 2)]
    pairs = [["".join(rng.choices("aab", k=length)) for _ in "12"] for length in lengths]
    pairs += [("a" * (masks.WIDEST - extra), "") for extra in (2, 3, 4)]
    for boundaries in CHOICES["boundaries"]:
        assert_plain(pairs, NgramConfig(longest=longest, boundaries=boundaries))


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
    values = to_symbols([Texts.of(characters)], NgramConfig(boundaries="none")).values
    expected = "".join(unicodedata.normalize("NFC", c).strip().lower() for c in characters)
    assert values[values != STOP].tolist() == list(map(ord, expected))


@given(st.text(min_size=1).filter(str.strip))
def test_identical_texts_tie_at_exactly_one(text):
    assert similarity([text], [text])[0] == 1


def test_runs_of_spaces_count_as_typed():
    assert similarity(["a  b"], ["a b"])[0] < 1


@pytest.mark.parametrize("system", SYSTEMS)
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


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("satlab(longst=3)", "shortest, longest"),
        ("satlab(longest=2.5)", "whole number"),
        ("satlab(longest=True)", "whole number"),
        ("satlab-tfidf(lowercase='no')", "True or False"),
        ("satlab(measure=['dice'])", "a text"),
        ("lexical(idf=0)", "True or False"),
        ("lexical(rarity=False)", "idf, folding, co_occurrence"),
    ],
)
def test_wrong_settings_are_refused_by_name(name, message):
    with pytest.raises(StrlibError, match=message):
        relatedness(["a"], ["b"], name)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=6))
def test_overlap_matches_its_definition(pairs):
    sets = [[set(unicodedata.normalize("NFC", text).split()) for text in pair] for pair in pairs]
    expected = [2 * len(a & b) / (len(a) + len(b) or 1) for a, b in sets]
    assert relatedness(*zip(*pairs, strict=True), "overlap").tolist() == expected


def test_words_with_one_hash_stay_apart():
    first, second = "a", "b"
    for _ in range(11):  # Thue and Morse's words collide in every polynomial hash of 64 bits.
        first, second = first + second, second + first
    assert relatedness([first], [second], "overlap")[0] == 0


FITTED = ["lexical", "satlab-tfidf", "satlab(weighting='bm25', measure='dice', shortest=2)"]


@pytest.mark.parametrize("name", FITTED)
def test_fitting_freezes_the_statistics(name, tmp_path):
    train, test = (strlib.load("sample", "eng", split) for split in ("train", "test"))
    model = strlib.fit(name, train.drop(columns="score"))
    assert model.pairwise
    own = relatedness(train.text1, train.text2, name)
    np.testing.assert_allclose(
        relatedness(train.text1, train.text2, model), own, atol=1e-12, rtol=0
    )
    scores = relatedness([*test.text1] * 60, [*test.text2] * 60, model)[-len(test) :].tolist()
    assert scores[:20] == [
        model.predict([a], [b])[0] for a, b in test[["text1", "text2"]].values[:20]
    ]
    model.save(path := tmp_path / "kept.model")
    assert relatedness(test.text1, test.text2, path).tolist() == scores
    assert saved.load(path).settings() == model.settings()
    # Nothing of the order of the texts is kept.
    turned = strlib.fit(name, train[::-1]).learned
    assert all(np.array_equal(turned[key], array) for key, array in model.learned.items())


def test_frozen_weights_match_the_definition():
    train = pd.DataFrame({"text1": [f"a{n}" for n in range(15)], "text2": [*"bcdefghijklmnop"]})
    model = Ngrams(weighting="tfidf", longest=np.int64(1)).fit(train)
    common, unseen = math.log(30 / 15), math.log(30)
    assert model.predict(["az"], ["a"]) == pytest.approx(common / math.hypot(common, unseen))


def arrow_forms(texts):
    padded = ["x", *texts, "y"]
    for kind in (pa.string(), pa.large_string(), pa.string_view()):
        yield pa.array(padded, kind)[1:-1]
        yield pa.chunked_array([padded[:2], [], padded[2:]], kind)[1:-1]
    yield pa.array(padded).dictionary_encode()[1:-1]
    yield pa.chunked_array([pa.array(part).dictionary_encode() for part in (texts[:1], texts[1:])])
    for dtype in ("str", "string[python]", "category", object, pd.ArrowDtype(pa.string())):
        yield pd.Series(padded, dtype=dtype)[1:-1]


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_kind_of_column_scores_as_a_list(system):
    first = ["", " ΟΔΟΣ e\u0301", "😀 水", *(f"word {n}" for n in range(20))]
    second = ["a", "οδος é", "水", *first[:2:-1]]
    expected = relatedness(first, second, system).tolist()
    for one, two in zip(arrow_forms(first), arrow_forms(second), strict=True):
        assert relatedness(one, two, system).tolist() == expected
    for column in arrow_forms(["a", "b", None]):
        with pytest.raises(StrlibError, match=r"texts2\[2\] is"):
            relatedness(["a"] * 3, column, system)


def test_polars_columns_score_as_lists():
    polars = pytest.importorskip("polars")
    first, second = ["a text that is not inline", "é", ""], ["a text", "É", "b"]
    for kind in (polars.String, polars.Categorical):
        columns = (polars.Series(["x", *side], dtype=kind)[1:] for side in (first, second))
        assert relatedness(*columns).tolist() == relatedness(first, second).tolist()


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pd.DataFrame({"a": ["b", "c"]}), "DataFrame of shape"),
        (pa.table({"a": ["b", "c"]}), "Table of shape"),
        (np.array([["a"], ["b"]]), "ndarray of shape"),
        ({"a": "b", "c": "d"}, "not a dict"),
        ({"a", "b"}, "not a set"),
        (None, "not a NoneType"),
        (pa.array([1, 2]), r"texts1\[0\] is 1"),
        (pa.array([b"a", b"b"]), "not a text"),
        (pa.array(["é" * 1_000_001, "a"]), "1,000,001 characters"),
        (pd.Series(["a", "b"], index=[1, 0]), "different orders"),
    ],
)
def test_what_is_no_column_of_texts_is_refused(column, message):
    with pytest.raises(StrlibError, match=message):
        relatedness(column, pd.Series(["a", "b"]))


def test_a_subclass_gets_lists():
    class Reversed(Ngrams):
        def predict(self, texts1, texts2):
            assert type(texts1) is type(texts2) is list
            return super().predict([text[::-1] for text in texts1], texts2)

    assert relatedness(pa.array(["ab"]), pd.Series(["ba"]), Reversed()) == 1


def test_arrow_columns_need_no_pandas():
    code = """
import sys, pyarrow as pa, strlib
offsets, data = map(pa.py_buffer, (bytes([0, 0, 0, 0, 1, 0, 0, 0]), b"a"))
column = pa.Array.from_buffers(pa.string(), 1, [None, offsets, data])
for name in ("overlap", "satlab", "lexical"):
    assert strlib.relatedness(column, pa.chunked_array([column, column[:0]]), name) == 1
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
