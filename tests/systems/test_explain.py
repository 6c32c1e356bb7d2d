import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import strlib
from strlib import StrlibError, relatedness
from strlib.systems.explain import explain, shading
from strlib.systems.lexical import Lexical

FILE = strlib.load("sample", "eng", "test")
PAIR = "The heron waits in the river.", "A heron waited by the river"
ALONE = ["overlap", "satlab", "lexical", "lexical(folding=False)", "satlab(measure='dice')"]
ALONE += ["satlab(shortest=2, boundaries='none', norm='none', measure='dice', lowercase=False)"]
ALONE += ["satlab(weighting='count', norm='none', measure='cosine', longest=7)"]
AMONG = ["lexical", "satlab-tfidf", "satlab-tfidf(weighting='bm25', measure='dice')"]
awkward = st.text("ab A.\t\0ßΣςİeé\u0301\u0323ﷺሰሱ⟨\\\u1100\u1161\u11a8😀\ud800", max_size=14)


def total(*arguments, **options):
    return pytest.approx(explain(*arguments, **options).contribution.sum(), abs=1e-12, rel=0)


@settings(max_examples=200)
@given(awkward, awkward, st.sampled_from(ALONE))
def test_contributions_and_shades_sum_to_the_score(text1, text2, system):
    (score,) = relatedness([text1], [text2], system)
    table = explain(text1, text2, system)
    assert table.contribution.sum() == pytest.approx(score, abs=1e-12)
    assert table.contribution.is_monotonic_decreasing
    assert table.ngram.is_unique
    for text, shades in zip((text1, text2), shading(text1, text2, system), strict=True):
        assert len(shades) == len(text)
        assert shades.sum() == pytest.approx(score, abs=1e-12)


@pytest.mark.parametrize("system", AMONG)
def test_a_pair_counts_once_whether_or_not_it_is_in_the_file(system):
    texts = [*FILE.text1, PAIR[0]], [*FILE.text2, PAIR[1]]
    score = relatedness(*texts, system)[-1]
    for among in (FILE, (FILE.text1, FILE.text2), texts, texts[::-1]):
        assert score == total(*PAIR, system, among)
    if system != "lexical":
        for among in ([*FILE.text1, *FILE.text2], [*texts[0], *FILE.text2], texts[0] + texts[1]):
            assert score == total(*PAIR, system, among)


@pytest.mark.parametrize("system", AMONG)
def test_a_saved_model_is_explained(system, tmp_path):
    strlib.fit(system, FILE).save(path := tmp_path / "kept.model")
    assert relatedness(PAIR[:1], PAIR[1:], path)[0] == total(*PAIR, path)
    assert shading(*PAIR, path)[0].sum() == total(*PAIR, path)


def test_by_hand():
    assert explain("a b c", "c a", "overlap").to_numpy().tolist() == [["a", 0.4], ["c", 0.4]]
    table = explain("ab", "Ac", "satlab(longest=2)")  # Each has five n-grams.
    assert dict(table.to_numpy()) == pytest.approx({"a": 0.2, "⟨a": 0.2})
    assert set(explain("a⟨", "b⟨", "satlab").ngram) == {"\\⟨", "\\⟨⟩"}
    assert set(explain("ሱ", "ሉ", "lexical").ngram) == {"{u}", "{u}⟩"}
    assert explain("a", "b").columns.tolist() == ["ngram", "contribution"]


@pytest.mark.parametrize("system", ["overlap", "satlab(boundaries='none')", "lexical"])
def test_shades_fall_on_the_characters_as_given(system):
    first, second = shading("  İﬁ\te\u0301z", "q éz", system)
    assert np.flatnonzero(first).tolist() == [5, 6, 7]
    assert np.flatnonzero(second).tolist() == [2, 3]


def test_among_leaves_an_instance_unfitted():
    explain(*PAIR, system := Lexical(), among=FILE)
    assert not system.learned


@pytest.mark.parametrize(
    ("system", "among", "message"),
    [
        (lambda a, b: [0], None, "cannot be split"),
        ("satlab(norm='none')", None, "cannot be split"),
        ("satlab", FILE, "no effect"),
        ("lexical(idf=False, co_occurrence=False)", FILE, "no effect"),
        (Lexical().fit(FILE), FILE, "fitted already"),
        ("satlab-tfidf", None, "among="),
        ("satlab-tfidf", ["a", "b"], "too few"),
        ("lexical", FILE.text1, "needs the pairs"),
    ],
)
def test_refusals(system, among, message):
    with pytest.raises(StrlibError, match=message):
        explain(*PAIR, system, among)
