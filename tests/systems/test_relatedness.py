import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pandas as pd
import pytest

import strlib
from strlib import StrlibError, relatedness
from strlib.analyses import published
from strlib.errors import MAX_TEXT_LENGTH
from strlib.stats import rho

# What a plain Python implementation of the definition gives on test.
PLAIN = {"afr": 0.763, "amh": 0.731, "arb": 0.475, "arq": 0.543, "ary": 0.603, "eng": 0.783}
PLAIN |= {"hau": 0.507, "hin": 0.646, "ind": 0.512, "kin": 0.487, "pan": -0.208}


def test_overlap_by_hand():
    scores = relatedness(["a b b C", "", "e\u0301"], ["b c a", "", "é"], "overlap")
    assert scores.tolist() == [2 * 2 / 6, 0, 1]


def test_any_collection_of_texts_will_do():
    expected = relatedness(["one", "two"], ["once", ""])
    assert expected.dtype == np.float64
    assert expected[1] == 0 < expected[0]
    for kind in (tuple, iter, np.array, lambda texts: pd.Series(texts, index=[7, 3])):
        assert relatedness(kind(["one", "two"]), kind(["once", ""])).tolist() == expected.tolist()
    assert relatedness([], []).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("one", "two"), "list of texts"),
        ((["a"], ["a", "b"]), "1 texts but texts2 has 2"),
        ((["a", None], ["a", "b"]), r"texts1\[1\] is None"),
        ((["a"], ["b" * (MAX_TEXT_LENGTH + 1)]), "the limit is 1,000,000"),
        ((["a"], ["b"], "satlb"), "overlap, satlab"),
        ((["a"], ["b"], "no_such_module:X"), "cannot load"),
        ((["a cat", "a dog"], ["the cat", "a pig"], "satlab-tfidf"), "too few"),
        ((["a cat"] * 99, ["the cat"] * 99, "satlab-tfidf"), "2 distinct texts are too few"),
    ],
)
def test_bad_input_says_why(arguments, message):
    with pytest.raises(StrlibError, match=message):
        relatedness(*arguments)


def test_a_users_plain_class_is_fitted_and_checked(tmp_path, monkeypatch):
    (tmp_path / "users_systems.py").write_text(
        "class Mean:\n"
        "    def fit(self, train): self.mean = train.score.mean()\n"
        "    def predict(self, a, b): return [self.mean] * len(a)\n"
        "class Broken:\n"
        "    def predict(self, a, b): return [float('nan')] * len(a)\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    train = pd.DataFrame({"text1": [*"abc"], "text2": [*"def"], "score": [1, 2, None]})
    assert relatedness(["a"], ["b"], "users_systems:Mean", train).tolist() == [1.5]
    with pytest.raises(StrlibError, match="--train"):
        relatedness(["a"], ["b"], "users_systems:Mean")
    with pytest.raises(StrlibError, match="Broken returned nan for the pair at position 0"):
        relatedness(["a"], ["b"], "users_systems:Broken")


def many_scores(_=None):
    return relatedness(["a long enough text"] * 20_000, ["a short text"] * 20_000).sum()


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_scoring_works_under_threads_and_after_a_fork():
    expected = many_scores()
    with ThreadPoolExecutor(3) as threads, multiprocessing.get_context("fork").Pool(1) as child:
        assert child.apply_async(many_scores).get(60) == expected
        assert list(threads.map(many_scores, range(3))) == [expected] * 3


@pytest.mark.skipif(numba.version_info.short < (0, 62), reason="numba takes no locator yet")
def test_kernels_run_where_nothing_can_be_cached():
    # This locator accepts no ordinary file, as when every cache folder is read-only.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    code = (
        "import strlib; from strlib.ngrams.masks import sum_short_pairs as k;"
        "print(strlib.relatedness(['a'], ['A']), k.stats.cache_path)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [
        b"[1.]",
        b"None",
    ]


@pytest.mark.semrel
@pytest.mark.parametrize("language", PLAIN)
def test_satlab_and_the_baseline_on_semrel(language):
    pairs = strlib.load("semrel", language, "test")
    satlab, overlap = (
        rho(relatedness(pairs.text1, pairs.text2, name), pairs.score)
        for name in ("satlab", "overlap")
    )
    assert satlab == pytest.approx(PLAIN[language], abs=0.001)
    assert round(overlap, 2) == published.counterparts(language)["overlap"]
