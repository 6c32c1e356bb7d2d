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

rival = runpy.run_path(Path(__file__).parents[1] / "benchmarks/lexical_rival.py")["lexical"]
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
