import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from strlib import StrlibError
from strlib.errors import NotApplicable
from strlib.evaluation.experiment import Experiment
from strlib.neural import Encoder
from strlib.neural.cache import Entry
from strlib.stats import rho
from strlib.systems.siamese import Siamese
from strlib.systems.training import hold_out
from strlib.systems.ysp import YSP, head
from strlib.systems.ysp.preprocessing import preprocess
from strlib.systems.ysp.ysp import split

WORDS = ["".join(chr(97 + int(digit)) for digit in str(number)) for number in range(800)]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 16)).astype(np.float32)


@pytest.fixture
def pairs(toy_encoder, monkeypatch):
    """Pairs of made-up words, whose labels depend on only 4 of their vectors' 16 coordinates."""
    known = {word: Entry(vector, 1, 0, False) for word, vector in zip(WORDS, VECTORS, strict=True)}
    monkeypatch.setattr(Encoder, "_entries", lambda self, texts: [known[text] for text in texts])
    first, second = np.random.default_rng(1).integers(len(WORDS), size=(2, 1500))
    useful = VECTORS[:, :4] / np.linalg.norm(VECTORS[:, :4], axis=1, keepdims=True)
    gold = (1 + (useful[first] * useful[second]).sum(axis=1).astype(float).clip(-1, 1)) / 2
    words = np.array(WORDS)
    return pd.DataFrame({"text1": words[first], "text2": words[second], "score": gold})


def scores(system, pairs):
    return system.predict(pairs["text1"].tolist(), pairs["text2"].tolist())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They didn’t pay $40 for THAT!", "they did not pay for that"),
        ("I'm sure it's Ann's; we won't, can't", "i am sure it is anns we will not cannot"),
        ("मुलांनी ३ पुस्तके वाचली।", "मुलांनी पुस्तके वाचली"),
        ("పిల్లలు, పుస్తకం", "పిల్లలు పుస్తకం"),
        ("ዛሬ፡ዝናብ፡ይዘንባል።", "ዛሬ ዝናብ ይዘንባል"),
        ("12 + 3", "12 + 3"),
    ],
)
def test_preprocessing(text, expected):
    assert preprocess(text) == expected


@given(st.integers(0, 10**6), st.sampled_from([0.01, 1, 30, 5000]), st.sampled_from([-1, 1]))
def test_our_dense_unit_never_inverts_whatever_the_labels(seed, scale, direction):
    distances = scale * np.random.default_rng(seed).random(40)
    gold = 0.5 + direction * distances / scale / 2
    unit = head.train(head.safe_start(distances), distances, gold, seed)[-1]
    assert rho(unit(distances), -distances) == pytest.approx(1)


def test_the_authors_training_changes_only_the_sign_and_can_leave_it_wrong(pairs):
    system = YSP().fit(pairs[:200])
    distances, gold = system.distances(pairs.text1, pairs.text2)[:200], pairs.score[:200].to_numpy()
    ours, rng, ends = rho(system.heads[-1](distances), gold), np.random.default_rng(0), []
    for seed in range(12):
        unit = head.train(head.random_start(rng), distances, gold, seed, keep_sign=False)[-1]
        ends.append(rho(unit(distances), gold))
        assert ends[-1] == pytest.approx(-np.sign(unit.weight) * ours)
    assert min(ends) < 0 < max(ends)


def test_ysp_holds_out_a_fifth_of_train_and_leaves_dev_alone(pairs):
    kept, held_out = split(pairs.assign(split=["train"] * 1000 + ["dev"] * 500))
    assert len(held_out) == 200
    assert sorted([*kept.index, *held_out.index]) == list(range(1000))


@pytest.mark.parametrize("size", [10, 15, 33, 1001])
def test_the_held_out_fifth_is_scikit_learns(size):
    theirs = train_test_split(np.arange(size), test_size=0.2, random_state=7)
    assert all(map(np.array_equal, hold_out(size, 7), theirs))


def test_fewer_training_pairs_give_the_same_ranking(pairs):
    few, every = (scores(YSP(most_pairs=most).fit(pairs), pairs) for most in (64, None))
    assert not np.allclose(few, every)
    assert rho(few, every) == pytest.approx(1)


@pytest.mark.parametrize("kind", [YSP, pytest.param(Siamese, marks=pytest.mark.neural)])
class TestBothSystems:
    def test_seeded_symmetric_and_pairwise(self, kind, pairs):
        first, again, other = (kind(seed=seed).fit(pairs[:300]) for seed in (0, 0, 1))
        expected = scores(first, pairs)
        assert (scores(again, pairs) == expected).all()
        assert (scores(other, pairs) != expected).any()
        swapped = pairs.rename(columns={"text1": "text2", "text2": "text1"})
        assert scores(first, swapped[:3]) == pytest.approx(expected[:3], abs=1e-12)

    def test_scores_are_on_the_scale_of_the_labels(self, kind, pairs):
        predicted = scores(kind().fit(pairs[:300].eval("score = 1 + 4 * score")), pairs)
        assert 1 <= predicted.min() < 2.5 < 3.5 < predicted.max() <= 5

    def test_nothing_to_learn_from(self, kind, pairs):
        with pytest.raises(StrlibError, match="call fit first"):
            scores(kind(), pairs)
        with pytest.raises(NotApplicable, match="at least 10"):
            kind().fit(pairs[:9])
        with pytest.raises(NotApplicable, match="nothing to learn"):
            kind().fit(pairs.assign(score=1.0))


@pytest.mark.neural
def test_the_tower_starts_as_the_cosine_and_learns_what_ysp_cannot(pairs):
    from strlib.systems.siamese.tower import epochs

    train, test = pairs[:1000], pairs[1000:]
    vectors = Encoder().encode_pairs(test["text1"], test["text2"])
    cosine = vectors.prod(axis=0).sum(axis=1) / np.linalg.norm(vectors, axis=2).prod(axis=0)
    untrained = next(epochs(vectors, test["score"].to_numpy(), seed=0))
    assert rho(untrained.score(vectors), cosine) > 0.9999
    assert rho(scores(YSP().fit(train), test), test["score"]) < 0.5
    assert rho(scores(Siamese().fit(train), test), test["score"]) > 0.85


@pytest.mark.neural
def test_the_tower_trains_on_one_thread_and_gives_the_rest_back(pairs, monkeypatch):
    import torch

    settings = []
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    monkeypatch.setattr(torch, "set_num_threads", settings.append)
    Siamese().fit(pairs[:50])
    assert settings == [1, 4]


@pytest.mark.neural
def test_the_tower_stops_early_on_noise(pairs):
    noise = pairs[:600].assign(score=np.random.default_rng(2).random(600))
    system = Siamese().fit(noise)
    best, last = list(map(np.argmax, system.curves)), [len(curve) - 1 for curve in system.curves]
    assert last == [min(epoch + 5, 40) for epoch in best]
    assert min(last) < 40
    assert system.settings()["epochs"] == "{}+{}+{}".format(*best)


def test_no_training_split_is_one_line(pairs, tmp_path):
    pairs.to_csv(tmp_path / "xx_test.csv", index=False)
    with pytest.raises(
        NotApplicable, match=r"^the language has no earlier training split to learn from$"
    ):
        Experiment(str(tmp_path), "xx").fitted("ysp")
