"""Hold `lexical` to its definition in scikit-learn."""

import runpy
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strlib
from strlib.ngrams.vocabulary import UNSEEN
from strlib.systems import lexical

rival = runpy.run_path(Path(__file__).parents[2] / "benchmarks/lexical_rival.py")["lexical"]
awkward = st.text("ab A.\t\n\0\u00a0ßΣİé\u0301ﷺةىሰሱ्ి😀\ud800", max_size=25) | st.text(max_size=8)


def score(texts1, texts2):
    return strlib.relatedness(texts1, texts2, "lexical")


@given(st.lists(st.tuples(awkward, awkward), max_size=8))
def test_lexical_is_its_scikit_learn_definition(pairs):
    texts1, texts2 = map(list, zip(("one", "once"), *pairs, strict=True))
    assert np.allclose(score(texts1, texts2), rival(texts1, texts2), rtol=0, atol=1e-12)


def test_lexical_is_that_definition_on_long_and_real_texts():
    pairs = pd.concat(strlib.load("sample", code, "test") for code in ("arb", "eng", "hin"))
    unspaced = "".join(map(chr, np.random.default_rng(0).integers(0x4E00, 0x9FFF, 20_000)))
    texts = [*pairs.text1, "a" * 100_000, unspaced], [*pairs.text2, "a " * 70_000, unspaced[5000:]]
    assert np.allclose(score(*texts), rival(*texts), rtol=0, atol=1e-12)


def test_folding_joins_spellings_and_keeps_vowel_signs():
    same = [("Café, ＯＫ!", normalize("NFD", "café ok")), ("مدرسة على", "مدرسه علي")]
    assert score(*zip(*same, strict=True)) == pytest.approx(1)
    assert 0 < score(["ሰ"], ["ሱ"])[0] < 1  # One consonant, two vowels.
    assert score(["किताब"], ["कताब"])[0] < 1


def test_a_file_of_many_blocks_scores_as_one(monkeypatch):
    pairs = strlib.load("sample", "eng", "test")
    expected = score(pairs.text1, pairs.text2)
    monkeypatch.setattr(lexical, "BLOCK", 1000)
    assert np.allclose(score(pairs.text1, pairs.text2), expected, rtol=0, atol=1e-12)


def test_counts_put_unseen_ngrams_after_the_vocabulary():
    model = lexical.Lexical().fit(pd.DataFrame({"text1": ["ab ab", "c"], "text2": ["ab", "a"]}))
    known, counts = len(model.learned["df"]), model.counts(["ab ab", "c", "ab", "a", "ax"])
    assert counts.sum(axis=1).tolist() == [16, 4, 8, 4, 8]
    assert (counts[:4, :known] > 0).sum(axis=0).tolist() == model.learned["df"].tolist()
    assert counts[:, known:].sum(axis=1).tolist() == [0, 0, 0, 0, 6]  # All but a and ⟨a.
    assert model.learned["ngrams"][-1] == UNSEEN


def test_an_unseen_ngram_weighs_as_one_that_a_single_text_holds():
    model = lexical.Lexical(co_occurrence=False).fit(pd.DataFrame({"text1": ["a"], "text2": ["b"]}))
    assert model.predict(["a x"], ["a"]) == model.predict(["a b"], ["a"]) == pytest.approx(2 / 3)
