"""A system is made in one place, a copy is fitted, and what it returns is checked."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import strlib
from strlib import StrlibError
from strlib.stats import rho
from strlib.study import Study
from strlib.systems import System

TRAIN, TEST = (strlib.load("sample", "eng", split) for split in ("train", "test"))
SCORES = strlib.relatedness(TEST.text1, TEST.text2)


class Memory:
    def __init__(self):
        self.seen = {}

    def fit(self, train):
        self.seen |= dict(zip(train.text1, train.score, strict=True))

    def predict(self, texts1, texts2):
        return [self.seen.get(text, len(text) / 1000) for text in texts1]


class Undeclared(Memory, System):
    """It says nothing of its needs, and has something in `learned` from the start."""

    def __init__(self):
        self.seen = self.learned = {"": 0}


MEMORY = Memory()


def spearman(system, corpus=TEST, **options):
    return strlib.evaluate({"mine": system}, corpus, resamples=1, **options).table.spearman[0]


@pytest.mark.parametrize("system", [MEMORY, Undeclared(), f"{__name__}:MEMORY"])
def test_the_callers_object_is_never_fitted(system):
    before = strlib.relatedness(TEST.text1, TEST.text2, system)
    assert rho(strlib.relatedness(TEST.text1, TEST.text2, system, train=TEST), TEST.score) == 1
    strlib.fit(system, TEST)
    spearman(system, pd.concat([TEST.assign(split="train"), TEST.assign(split="test")]))
    assert (strlib.relatedness(TEST.text1, TEST.text2, system) == before).all()


@pytest.mark.parametrize("kind", [Memory, Undeclared])
def test_a_study_fits_whatever_has_a_fit_unless_strlib_has_fitted_it(kind):
    leaky = pd.concat([TEST.assign(split="train"), TEST.assign(split="test")])
    assert spearman(kind, leaky) == spearman(kind(), leaky) == pytest.approx(1)
    assert spearman(strlib.fit(kind, TRAIN), leaky) < 0.5
    with pytest.raises(StrlibError, match="pass --train"):
        strlib.relatedness(["a"], ["b"], kind)


def test_an_instance_that_needs_no_fitting_is_not_copied():
    class Counting:
        calls = 0

        def predict(self, texts1, texts2):
            self.calls += 1
            return SCORES

    spearman(system := Counting())
    assert system.calls == 1


def test_a_study_remembers_nothing_of_a_users_and_adds_to_its_record(tmp_path):
    study, setting = Study("any", "sample", "eng", resamples=9, out=tmp_path), {"sign": 1}

    def measure(texts1, texts2):
        return setting["sign"] * strlib.relatedness(texts1, texts2)

    study.record(["overlap", measure], "overlap")
    setting["sign"] = -1
    study.record([measure, "lexical"], "lexical")
    scores = pd.read_csv(tmp_path / "results/scores.csv").query("split == 'test'")
    assert scores.system.tolist() == ["overlap", "measure", "lexical"]
    assert scores.spearman.iloc[1] == pytest.approx(-rho(SCORES, TEST.score))
    saved = pd.read_csv(tmp_path / "results/predictions/measure/pred_eng.csv")
    assert np.allclose(saved.Pred_Score, -SCORES)


def test_scores_are_copied():
    buffer = np.zeros(120)
    systems = {
        "up": lambda a, b: np.multiply(SCORES, 1, out=buffer),
        "down": lambda a, b: np.multiply(SCORES, -1, out=buffer),
    }
    up, down = strlib.evaluate(systems, TEST, resamples=1).table.spearman
    assert up == -down > 0


@pytest.mark.neural
def test_a_tensor_will_do():
    import torch

    tensor = torch.tensor([0.25, 0.5], dtype=torch.bfloat16, requires_grad=True)
    for returned in (tensor, list(tensor)):
        scores = strlib.relatedness(["a", "b"], ["c", "d"], lambda a, b, r=returned: r)
        assert scores.tolist() == [0.25, 0.5]


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "mine returned nothing"),
        (SCORES[1:], "mine returned 119 scores for 120 pairs"),
        (SCORES[:, None], r"mine gets two lists .* of shape \(120, 1\)"),
        (dict(enumerate(SCORES)), "not a dict"),
        (pd.Series(SCORES).sort_values(), "mine returned a Series whose index is out of order"),
        ([0.5, "high", *SCORES[2:]], f"mine returned high for the pair '{TEST.pair_id[1]}'"),
        (np.ma.masked_array(SCORES, np.arange(120) == 2), f"for the pair '{TEST.pair_id[2]}'"),
    ],
)
def test_a_mistake_is_named_with_the_system_and_the_pair(returned, message):
    with pytest.raises(StrlibError, match=message):
        spearman(lambda a, b: returned)


def test_a_name_may_be_longer_than_a_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = f"satlab(longest=5{' ' * 300})"
    Study("any", "sample", "eng", systems=[name], resamples=9).record({"é" * 200: "overlap"}, name)
    assert len(list(Path().rglob("pred_eng.csv"))) == 2


def test_a_damaged_cache_of_kernels_is_made_again(tmp_path):
    code = "from strlib.ngrams.hashing import table_size; print(table_size(5000))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for pattern in ("*.nbi", "*.nbc", "none"):
        assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"8192\n"
        for path in tmp_path.rglob(pattern):
            path.write_bytes(path.read_bytes()[:40])
    assert list(tmp_path.rglob("*.nbc"))
