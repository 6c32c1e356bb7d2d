import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import tiny_models
from scipy.stats import spearmanr

import strlib
from strlib import systems
from strlib.errors import NotApplicable, StrlibError

pytestmark = pytest.mark.neural


def made_up(language, size, seed=0, low=0.0, high=1.0):
    """Pairs of four letters, scored by how many they share."""
    random, rows = np.random.default_rng(seed), []
    for shared in random.integers(5, size=size):
        letters = random.permutation(list("abcdefghijklmnopqrstuvwxyz"))
        texts = " ".join(letters[:4]), " ".join(letters[4 - shared : 8 - shared])
        rows.append((*texts, low + (high - low) * shared / 4, language))
    return pd.DataFrame(rows, columns=["text1", "text2", "score", "language"])


TRAIN = pd.concat([made_up("one", 70), made_up("two", 50, seed=1, low=100, high=500)])
NEW = made_up("", 60, seed=2)
TEXTS = NEW["text1"].tolist(), NEW["text2"].tolist()


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    return tiny_models.transformer(folder, max_position_embeddings=40)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("STRLIB_PRECISION", "float32")
    return tmp_path / "cache" / "finetuned"


@pytest.fixture
def fit(encoder):
    def fitted(train=TRAIN, language="one", blend=False, seed=0):
        return strlib.fit(f"finetuned(language={language!r}, blend={blend})", train, encoder, seed)

    return fitted


@pytest.fixture
def passes(monkeypatch):
    """The size of each batch that the network reads. It is interrupted at `limit` of them."""
    from strlib.systems.finetuned.network import CrossEncoder

    class Passes(list):
        limit = None

    seen, forward = Passes(), CrossEncoder.forward

    def counted(self, pairs, heads):
        if len(seen) == seen.limit:
            raise KeyboardInterrupt
        seen.append(len(pairs))
        return forward(self, pairs, heads)

    monkeypatch.setattr(CrossEncoder, "forward", counted)
    return seen


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_each_language_learns_its_own_labels_on_its_own_scale(encoder, monkeypatch, precision):
    monkeypatch.setenv("STRLIB_PRECISION", precision)
    train = pd.concat([made_up("up", 300), made_up("down", 300, seed=1, low=500, high=100)])
    for language, expected in {"up": NEW["score"], "down": 500 - 400 * NEW["score"]}.items():
        model = systems.create(f"finetuned(language={language!r}, blend=False)", encoder)
        model.recipe = model.recipe._replace(rate=5e-3)  # A random network has far to go.
        scores = model.fit(train).predict(*TEXTS)
        assert spearmanr(scores, expected).statistic > 0.8
        assert np.abs(scores - expected).mean() < 0.5 * expected.std()


def test_a_score_is_symmetric_and_the_same_alone(fit, monkeypatch, tmp_path):
    model = fit(blend=True)
    pairs = [("a b", "a c d e f"), ("xy z", ""), ("", ""), ("q", "q"), ("z y x w v u t", "a")]
    together = model.predict(*map(list, zip(*pairs, strict=True)))
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path / "empty"))
    assert [model.predict([b], [a])[0] for a, b in pairs] == pytest.approx(together, abs=1e-4)


def test_the_blend_is_a_weighted_mean_of_its_parts(fit, encoder):
    supervised = strlib.fit("supervised", TRAIN[TRAIN["language"] == "two"], encoder)
    parts = supervised.predict(*TEXTS), fit(language="two").predict(*TEXTS)
    assert fit(language="two", blend=True).predict(*TEXTS) == pytest.approx(
        np.dot([0.6, 0.4], parts)
    )


def test_a_saved_model_needs_no_cache_and_holds_no_frozen_weights(fit, tmp_path, monkeypatch):
    model = fit(blend=True)
    expected = model.predict(*TEXTS)
    model.save(tmp_path / "one.model")
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path / "empty"))
    assert strlib.relatedness(*TEXTS, tmp_path / "one.model") == pytest.approx(expected, abs=1e-5)
    assert not any("embeddings" in name for name in model.learned["weights"])


def test_a_saved_model_refuses_an_encoder_that_has_changed(tmp_path):
    folder = tiny_models.transformer(tmp_path / "encoder")
    strlib.fit("finetuned(blend=False)", made_up("one", 20), folder).save(tmp_path / "one.model")
    tiny_models.transformer(folder, seed=1)
    with pytest.raises(StrlibError, match="revision"):
        strlib.relatedness(*TEXTS, tmp_path / "one.model")


def test_one_network_serves_every_language_and_order_of_rows(fit, passes):
    fit().predict(*TEXTS)
    passes.clear()
    turned = TRAIN[::-1].rename(columns={"text1": "text2", "text2": "text1"})
    fit(turned, "two")
    fit(turned, "one").predict(*TEXTS)
    assert not passes


def test_other_labels_or_another_seed_give_another_network(fit):
    models = fit(), fit(seed=1), fit(TRAIN.assign(score=TRAIN["score"] ** 2))
    assert len({tuple(model.predict(*TEXTS)) for model in models}) == 3


def test_fits_at_the_same_time_train_once(fit, passes):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda language: fit(language=language), ["one", "two"]))
    assert sum(passes) == 3 * len(TRAIN)


def test_an_interrupted_training_resumes_to_the_same_weights(fit, passes, cache, monkeypatch):
    whole, steps = fit().learned["weights"], len(passes)
    next(cache.glob("*.npz")).unlink()
    monkeypatch.setattr("strlib.systems.finetuned.training.CHECKPOINT_SECONDS", -1)
    passes.limit = 2 * steps - 2
    with pytest.raises(KeyboardInterrupt):
        fit()
    passes.limit = None
    np.testing.assert_equal(fit().learned["weights"], whole)
    assert len(passes) == 2 * steps
    assert not list(cache.glob("*.checkpoint"))


def test_damaged_files_in_the_cache_are_made_again(fit, cache):
    whole, path = fit().learned["weights"], next(cache.glob("*.npz"))
    for damaged in path, path.with_suffix(".checkpoint"):
        damaged.write_bytes(path.read_bytes()[:1000])
    np.testing.assert_equal(fit().learned["weights"], whole)


def test_the_language_must_be_clear_and_have_pairs_to_learn_from(fit):
    with pytest.raises(StrlibError, match=r"several languages \(.one., .two.\)"):
        fit(language="")
    with pytest.raises(NotApplicable, match="no pairs in 'three'"):
        fit(language="three")
    with_flat = pd.concat([TRAIN, made_up("flat", 20, high=0)])
    with pytest.raises(NotApplicable, match="varied scores"):
        fit(with_flat, "flat")
    assert fit(with_flat).settings() == fit().settings()


def test_files_are_languages_by_their_names(fit, tmp_path):
    for language, pairs in TRAIN.groupby("language"):
        pairs.drop(columns="language").to_csv(tmp_path / f"{language}_train.csv", index=False)
    from_files = fit(list(tmp_path.glob("*.csv")), "two")
    assert from_files.settings() == fit(language="two").settings()


def test_long_pairs_are_cut_with_a_warning_and_unreadable_ones_refused(fit, caplog):
    model = fit()
    with caplog.at_level(logging.WARNING):
        short, long = model.predict(["a b"] * 2, ["c " * 50, "c " * 50 + "a b"])
    assert short == pytest.approx(long)
    assert "only the start of 2 of 2 pairs" in caplog.text
    with pytest.raises(StrlibError, match="cannot read"):
        model.predict(["ሰላም ነው"], ["እንደምን አለህ"])


@pytest.mark.parametrize("sizes", [[11], [20, 20, 5000], [900, 1000, 1200, 5500]])
def test_training_meets_every_pair_and_a_small_language_in_every_epoch(sizes):
    from strlib.systems.finetuned.recipe import Recipe
    from strlib.systems.finetuned.training import plan

    heads, random = np.repeat(range(len(sizes)), sizes), np.random.default_rng(0)
    steps = plan(heads, random.integers(5, 99, len(heads)), Recipe(), random)
    times = np.bincount(np.concatenate(steps), minlength=len(heads))
    assert times.min() >= 1
    assert set(times[heads == 0]) == {3}
    assert max(map(len, steps)) <= Recipe().batch


def test_hints_say_what_each_token_finds_in_the_other_text():
    import torch

    from strlib.systems.finetuned.network import matches

    ids, sides = torch.tensor([[0, 1, 2, 2, 0, 1, 3]]), torch.tensor([[0, -1, -1, -1, 0, 1, 1]])
    side, shared, best = matches(torch.eye(4)[ids], ids, sides)[0].T.tolist()
    assert side == sides[0].tolist()
    assert shared == [0, 1, -1, -1, 0, 1, -1]
    assert best == [0, 2, -2, -2, 0, 2, -2]
