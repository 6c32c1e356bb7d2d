"""`lexical`, `unsupervised`, `supervised` and `crosslingual`."""

import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, WhiteKernel
from threadpoolctl import threadpool_limits

import strlib
from strlib import StrlibError, systems
from strlib.cli import main
from strlib.evaluation.experiment import Experiment
from strlib.files import DATA
from strlib.neural import Encoder
from strlib.stats import rho
from strlib.systems.supervised import gaussian, supervised
from strlib.systems.unsupervised import encoder_share

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
NAMES = ["lexical", "unsupervised", "supervised", "crosslingual"]
TRAIN, TEST = (strlib.load("sample", "eng", split) for split in ("train", "test"))


def score(name, texts1, texts2, train=TRAIN):
    return strlib.relatedness(texts1, texts2, name, train)


def invented(count, seed, language="xx"):
    """Pairs that share one word. They are related only if it is a name, never if it is filler."""
    random = np.random.default_rng(seed)
    related = random.random(count) < 0.5
    shared = [f"{'name' if yes else 'fill'}{random.integers(4)}" for yes in related]
    texts = [
        [
            " ".join([word, *(f"{language}{n}" for n in random.integers(100, 999, 4))])
            for word in shared
        ]
        for _ in range(2)
    ]
    gold = 10 + 3 * related + random.normal(0, 0.5, count)
    return pd.DataFrame({"text1": texts[0], "text2": texts[1], "score": gold, "language": language})


@pytest.mark.parametrize("name", ["lexical", "unsupervised", "crosslingual"])
def test_files_of_one_pair_are_scored_on_one_scale(toy_encoder, name):
    text = "the old heron stands in a river"
    others = [text, "the old heron stands by a lake", "buses go very quickly downtown"]
    same, close, far = (score(name, [text], [other])[0] for other in others)
    assert same == pytest.approx(1, abs=0.02)
    assert same > close + 0.1 > far + 0.3


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("texts", [[""], ["", " ", "?"], ["same"] * 5, ["", "a heron"]])
def test_empty_and_repeated_texts_get_finite_scores(toy_encoder, name, texts):
    assert np.isfinite(score(name, texts, texts[::-1])).all()


@pytest.mark.parametrize("name", NAMES)
def test_order_sides_and_threads_change_no_score(toy_encoder, name):
    with threadpool_limits(1):
        expected = score(name, TEST.text1, TEST.text2)
    with threadpool_limits(2):
        turned = score(name, TEST.text2[::-1], TEST.text1[::-1], TRAIN[::-1].assign(pair_id="x"))
    assert np.allclose(turned[::-1], expected, atol=1e-4)
    assert rho(expected, TEST.score) > 0.2


def test_changing_the_test_labels_changes_no_prediction(toy_encoder, tmp_path):
    def predictions(*spoilt):
        for path in spoilt:
            pairs = strlib.read_pairs(path)
            pairs.assign(score=pairs.score.to_numpy()[::-1]).to_csv(path, index=False)
        experiment = Experiment(str(tmp_path), "eng")
        return {name: experiment.predict(name, "test").tolist() for name in NAMES}

    shutil.copytree(DATA / "sample", tmp_path, dirs_exist_ok=True)
    before = predictions()
    assert predictions(*tmp_path.glob("*/*_test.csv")) == before
    # Other labels do matter, but only to the one system that may see them.
    after = predictions(*tmp_path.glob("eng/eng_[dt][er]*.csv"))
    assert [name for name in NAMES if after[name] != before[name]] == ["supervised"]
    last = predictions(tmp_path / "hin/hin_train.csv")
    assert [name for name in NAMES if last[name] != after[name]] == ["crosslingual"]


def test_an_encoder_that_disagrees_with_overlap_is_not_trusted():
    overlap, noise = np.random.default_rng(0).random((2, 500))
    assert encoder_share(overlap, overlap + noise / 10) > 0.8
    assert encoder_share(overlap, noise) < 0.01
    assert encoder_share(overlap, -overlap) == 0


def test_crosslingual_learns_elsewhere_which_matches_matter(toy_encoder):
    test, train = invented(200, 0, "zz"), pd.concat([invented(300, 1), invented(300, 2, "yy")])
    base, corrected = (score(name, test.text1, test.text2, train) for name in NAMES[1::2])
    assert rho(corrected, test.score) > max(rho(base, test.score) + 0.2, 0.5)


@pytest.mark.parametrize("exact_pairs", [6000, 150])
def test_supervised_learns_and_its_intervals_cover(toy_encoder, monkeypatch, exact_pairs):
    monkeypatch.setattr(supervised, "EXACT_PAIRS", exact_pairs)
    monkeypatch.setattr(supervised, "ROWS", 70)
    test, system = invented(500, 0), supervised.Supervised().fit(invented(400, 1))
    scores, low, high = system.predict_interval(test.text1, test.text2)
    assert np.std(scores - test.score) < 0.65  # The noise alone is 0.5; guessing gives 1.6.
    assert 0.9 < test.score.between(low, high).mean() < 0.99
    assert np.mean(high - low) < 3
    alone = system.predict(test.text1[:1].tolist(), test.text2[:1].tolist())
    assert alone == pytest.approx(scores[:1], abs=1e-4)


@pytest.mark.parametrize("name", NAMES[1:])
def test_memory_grows_only_in_step_with_the_file(toy_encoder, name):
    score(name, ["a"], ["b"])  # Compile before measuring.
    peaks = []
    for count in (1000, 4000):
        pairs = pd.DataFrame({"a": [f"w{n} x" for n in range(count)], "b": "x y"})

        tracemalloc.start()
        score(name, pairs.a, pairs.b)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 5 * peaks[0]


@pytest.mark.parametrize("name", NAMES[2:])
def test_too_little_to_learn_from_is_refused(toy_encoder, name):
    for train in (TRAIN.head(3), TRAIN.assign(score=1.0)):
        with pytest.raises(StrlibError, match="at least 10 training pairs, with varied scores"):
            score(name, ["a"], ["b"], train)
    with pytest.raises(StrlibError, match="call fit first"):
        systems.create(name).predict(["a"], ["b"])


def test_the_gaussian_process_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(gaussian, "STEPS", 100)
    random = np.random.default_rng(0)
    x, new = random.normal(size=(80, 2)), random.normal(size=(5, 2))
    y = zscore(np.sin(2 * x[:, 0]) + x[:, 1] + random.normal(0, 0.3, 80))
    parts = [RBF(1, "fixed"), DotProduct(0, "fixed")]
    kernel = ConstantKernel() * parts[0] + ConstantKernel() * parts[1] + WhiteKernel()
    theirs = GaussianProcessRegressor(kernel).fit(x, y)
    kernels = np.stack([part(x) for part in parts])
    weights = gaussian.fit_weights(kernels, y)
    assert np.allclose(weights, np.exp(theirs.kernel_.theta), rtol=1e-3)

    def covariance(a, b):
        return gaussian.weighted_sum([part(a, b) for part in parts], weights)

    process = gaussian.condition(covariance(x, x), weights[-1], y)
    mean, deviation = theirs.predict(new, return_std=True)
    assert np.allclose(covariance(new, x) @ process["coefficients"], mean, atol=1e-3)
    variance = gaussian.variance(process, covariance(new, x), covariance(new, new).diagonal())
    assert np.allclose(variance + weights[-1], deviation**2, atol=1e-3)
    without = gaussian.condition(covariance(x[1:], x[1:]), weights[-1], y[1:])
    error = y[0] - covariance(x[:1], x[1:]) @ without["coefficients"]
    assert gaussian.leave_one_out_errors(process)[:1] == pytest.approx(error, abs=1e-5)


@pytest.mark.parametrize("exact_pairs", [6000, 150])
def test_leave_one_out_keeps_the_rows_order_and_sees_no_label_of_its_own(
    toy_encoder, monkeypatch, exact_pairs
):
    monkeypatch.setattr(supervised, "EXACT_PAIRS", exact_pairs)
    pairs = invented(300, 1).set_axis([7] * 300)
    pairs.iloc[5, 2] = np.nan
    predicted = supervised.Supervised().leave_one_out(pairs)
    assert np.flatnonzero(np.isnan(predicted)).tolist() == [5]
    assert 0.45 < np.nanstd(predicted - pairs.score) < 0.7  # The noise alone is 0.5.


def test_a_wrong_ingredient_is_one_line():
    for name in [
        "supervised(kernels=['ngrams'])",
        "unsupervised(share=2)",
        "unsupervised(whitening='no')",
    ]:
        with pytest.raises(StrlibError, match=r"choose from|must"):
            systems.create(name)


@pytest.mark.neural
def test_layers_are_those_of_the_model_and_a_warm_run_loads_none(tmp_path, monkeypatch):
    import torch
    from transformers import AutoModel, AutoTokenizer

    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path))
    texts = ["A heron stands in the shallow river.", ""], ["The bird waits.", "Rain."]
    cold = Encoder(SMALL, "float32").read_layers(*texts)
    model, tokenizer = AutoModel.from_pretrained(SMALL), AutoTokenizer.from_pretrained(SMALL)
    with torch.inference_mode():
        outputs = [
            model(**tokenizer(side[0], return_tensors="pt"), output_hidden_states=True)
            for side in texts
        ]
    one, two = (torch.nn.functional.normalize(out.hidden_states[4][0]).numpy() for out in outputs)
    best = np.append((one @ two.T).max(axis=1)[1:-1], (two @ one.T).max(axis=1)[1:-1])
    assert np.allclose(cold.means[1, 0], [one.mean(axis=0), two.mean(axis=0)], atol=1e-3)
    assert np.allclose(cold.token_matches[1, cold.token_texts < 2], best, atol=1e-4)
    covariance = np.cov(best, np.vstack([one[1:-1], two[1:-1]]).T, bias=True)[0, 1:]
    assert np.allclose(cold.matched[1, 0], covariance, atol=1e-4)

    monkeypatch.setattr(Encoder, "_model", None)
    warm = Encoder(SMALL, "float32").read_layers(*texts)
    assert all(map(np.array_equal, cold, warm))


@pytest.mark.neural
def test_the_command_line_gives_intervals_from_a_real_encoder(tmp_path):
    files = [str(DATA / f"sample/eng/eng_{split}.csv") for split in ("test", "train")]
    options = ["--system", "supervised", "--encoder", SMALL, "--intervals"]
    main(["score", files[0], "--train", files[1], *options, "-o", str(tmp_path / "out.csv")])
    out = pd.read_csv(tmp_path / "out.csv")
    assert rho(out.Pred_Score, TEST.score) > rho(
        score("lexical", TEST.text1, TEST.text2), TEST.score
    )
    assert TEST.score.between(out.Low, out.High).mean() > 0.8
