"""Each kind of model gives what its own library gives, and passes each text once."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tiny_models

import strlib
from strlib import StrlibError
from strlib.neural import Encoder, layers
from strlib.neural import encoder as encoder_module

pytestmark = pytest.mark.neural
FIRST = ["A heron stands in the river.", "rain again", "Bread rises slowly.", ""]
SECOND = ["The bird waits.", "It is raining.", "rain again", "Nothing at all."]
COMMIT = "a" * 40


@pytest.fixture(autouse=True)
def cold(tmp_path, monkeypatch):
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("STRLIB_PRECISION", "float32")
    encoder_module._load.cache_clear()


@pytest.fixture(scope="module")
def bi_encoder(tmp_path_factory):
    return tiny_models.bi_encoder(tmp_path_factory.mktemp("bi"))


@pytest.fixture(scope="module")
def cross_encoder(tmp_path_factory):
    return tiny_models.cross_encoder(tmp_path_factory.mktemp("cross"))


@pytest.fixture
def snapshot(bi_encoder, tmp_path, monkeypatch):
    """The files of `sentence-transformers/tiny` in the hub's cache of an offline machine."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    home = tmp_path / "hub" / "models--sentence-transformers--tiny"
    (home / "refs").mkdir(parents=True)
    (home / "refs" / "main").write_text(COMMIT)
    return shutil.copytree(bi_encoder, home / "snapshots" / COMMIT)


def library_cosines(folder, **options):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(folder)
    vectors = (model.encode(texts, **options) for texts in (FIRST, SECOND))
    return pytest.approx(model.similarity_pairwise(*vectors).numpy(), abs=1e-5)


def cosines(encoder):
    return strlib.relatedness(FIRST, SECOND, "cosine", encoder=encoder)


def test_a_saved_truncation_is_kept(tmp_path):
    folder = tiny_models.bi_encoder(tmp_path / "short", truncate_dim=5)
    assert Encoder(folder).encode(FIRST).shape == (4, 5)
    assert cosines(folder) == library_cosines(folder)


def test_a_prefix_is_read_and_is_part_of_the_key_and_the_signature(bi_encoder):
    plain, expected = cosines(bi_encoder), library_cosines(bi_encoder, prompt="query: ")
    assert plain == library_cosines(bi_encoder)
    assert plain != expected
    assert cosines(f"{bi_encoder}(prefix='query: ')") == expected
    named = f"cosine(encoder={bi_encoder!r}, prefix='query: ')"
    assert strlib.relatedness(FIRST, SECOND, named) == expected
    assert Encoder(bi_encoder, prefix="query: ").settings()["prefix"] == "'query: '"


def test_a_cross_encoder_scores_the_pair(cross_encoder, tmp_path, monkeypatch):
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(cross_encoder)
    model.save(str(tmp_path / "saved"), create_model_card=False)
    expected = pytest.approx(model.predict(list(zip(FIRST, SECOND, strict=True))), abs=1e-5)
    monkeypatch.setenv("STRLIB_PRECISION", "bfloat16")
    assert cosines(cross_encoder) == expected
    assert cosines(str(tmp_path / "saved")) == expected
    monkeypatch.setattr(Encoder, "_model", None)
    assert cosines(cross_encoder) == expected


@pytest.mark.parametrize("name", ["ysp", "siamese", "unsupervised", "crosslingual", "supervised"])
def test_systems_that_need_vectors_refuse_a_cross_encoder(cross_encoder, name):
    train = None if name == "unsupervised" else strlib.load("sample", "eng", "train")
    with pytest.raises(StrlibError, match="is a cross-encoder"):
        strlib.relatedness(FIRST, SECOND, name, train, cross_encoder)


def test_a_classifier_has_no_score(tmp_path):
    with pytest.raises(StrlibError, match="3 classes"):
        cosines(tiny_models.cross_encoder(tmp_path / "three", labels=3))


def test_a_decoder_needs_no_padding_token(tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = tiny_models.decoder(tmp_path / "decoder")
    model = SentenceTransformer(folder)
    model.tokenizer.pad_token = model.tokenizer.eos_token
    assert np.allclose(
        Encoder(folder).encode(SECOND), model.encode(SECOND, batch_size=1), atol=1e-5
    )
    assert np.isfinite(Encoder(folder).encode([""])).all()


def test_a_complete_download_works_offline_by_its_short_name(snapshot, bi_encoder):
    assert cosines("tiny") == library_cosines(bi_encoder)
    assert Encoder("tiny").settings() == Encoder("sentence-transformers/tiny").settings()
    assert Encoder("tiny").revision == COMMIT


@pytest.mark.parametrize(
    "absent",
    [
        "modules.json sentence_bert_config.json config_sentence* 1_Pooling 2_Dense",
        "modules.json",
        "config_sentence_transformers.json",
        "sentence_bert_config.json",
        "1_Pooling",
        "2_Dense/*.safetensors",
        "tokenizer.json",
    ],
)
def test_half_a_download_is_refused_and_leaves_nothing(snapshot, bi_encoder, absent):
    for path in [path for pattern in absent.split() for path in snapshot.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    with pytest.raises(StrlibError, match=r"^cannot (down)?load the encoder .*$"):
        cosines("sentence-transformers/tiny")
    shutil.copytree(bi_encoder, snapshot, dirs_exist_ok=True)
    assert cosines("sentence-transformers/tiny") == library_cosines(bi_encoder)


def test_half_a_folder_is_refused(bi_encoder, tmp_path):
    Path(shutil.copytree(bi_encoder, tmp_path / "half"), "modules.json").unlink()
    with pytest.raises(StrlibError, match="incomplete"):
        cosines(str(tmp_path / "half"))


def test_a_folder_that_changes_under_an_encoder_is_refused(bi_encoder, tmp_path):
    encoder = Encoder(shutil.copytree(bi_encoder, tmp_path / "copy"))
    assert encoder.revision == Encoder(bi_encoder).revision
    tiny_models.bi_encoder(tmp_path / "copy", seed=1)
    with pytest.raises(StrlibError, match="is at revision"):
        encoder.encode(FIRST)


@pytest.fixture
def passes(monkeypatch):
    """How often each text has gone into a model."""
    from sentence_transformers import SentenceTransformer

    seen, preprocess = Counter(), SentenceTransformer.preprocess

    def counting(self, texts, *values, **named):
        seen.update(texts)
        return preprocess(self, texts, *values, **named)

    monkeypatch.setattr(SentenceTransformer, "preprocess", counting)
    return seen


@pytest.mark.parametrize("order", ["ysp cosine unsupervised", "unsupervised cosine ysp"])
def test_each_text_is_passed_once_whichever_system_asks_first(bi_encoder, passes, order):
    from strlib.systems.ysp import YSP

    for name in order.split():
        encoder_module._load.cache_clear()  # As if each ran in a notebook of its own.
        if name == "ysp":
            YSP(bi_encoder).distances(FIRST, SECOND)
        else:
            strlib.relatedness(FIRST, SECOND, name, encoder=bi_encoder)
    assert set(passes) > {*FIRST, *SECOND}
    assert set(passes.values()) == {1}


def test_a_text_that_recurs_is_passed_once_in_little_memory(bi_encoder, passes, monkeypatch):
    monkeypatch.setattr(layers, "BLOCK", 4)
    monkeypatch.setattr("strlib.neural.model.RECENT_BYTES", 50_000)  # About a dozen texts.
    first = [f"question {number % 20}" for number in range(60)]
    second = [f"answer {number}" + " x" * (number // 20) for number in range(60)]
    Encoder(bi_encoder).read_layers(first, second)
    assert passes == Counter({*first, *second})
