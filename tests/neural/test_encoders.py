import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strlib
from strlib import StrlibError
from strlib.analyses import published
from strlib.neural import Encoder, machine
from strlib.neural import encoder as encoder_module
from strlib.neural.cache import Cache, Entry
from strlib.stats import rho

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["A heron stands in the river.", "", "Rain again.", "Bread rises slowly when it is cold."]
AMHARIC = ["ውሻው በሜዳ ላይ ይሮጣል", "ዛሬ ዝናብ ይዘንባል"]
neural = pytest.mark.neural


@pytest.fixture
def cold(tmp_path, monkeypatch):
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Counting:
    """Stands in for a model: a text's vector is its length."""

    has_layers = False

    def __init__(self):
        self.seen = []

    def embed(self, texts):
        for text in texts:
            self.seen.append(text)
            yield text, Entry(np.full(3, len(text), np.float32), 1, 0, False)


@pytest.fixture
def model(cold, monkeypatch):
    counting = Counting()
    monkeypatch.setattr(Encoder, "_model", lambda self: counting)
    return counting


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").write_text("one")
    return tmp_path / "model"


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def cosines(a, b):
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


def test_each_distinct_text_is_encoded_once(model, folder):
    assert Encoder(folder).encode(["ab", "c", "ab"])[:, 0].tolist() == [2, 1, 2]
    assert Encoder(folder).encode(["def", "c"])[:, 0].tolist() == [3, 1]
    assert model.seen == ["ab", "c", "def"]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:-4], lambda b: b[:-1] + b"\1", lambda b: bytes(len(b))],
    ids=["empty", "cut", "changed", "zeroed"],
)
def test_a_damaged_entry_is_recomputed(model, folder, damage):
    encoder = Encoder(folder)
    before = encoder.encode(["ab", "c"])
    path = Cache(encoder.settings())._path("ab")
    path.write_bytes(damage(path.read_bytes()))
    assert (encoder.encode(["ab", "c"]) == before).all()
    assert model.seen == ["ab", "c", "ab"]
    assert not encoder.missing(["ab", "c"])


def test_another_precision_or_a_changed_folder_misses_the_cache(model, folder):
    Encoder(folder, "float32").encode(["a"])
    assert not Encoder(folder, "float32").missing(["a"])
    assert Encoder(folder, "bfloat16").missing(["a"])
    time.sleep(0.02)
    (folder / "weights").write_text("two")
    assert Encoder(folder, "float32").missing(["a"])


def test_a_copied_folder_is_the_same_encoder_and_its_path_is_not_shown(cold, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "elsewhere" / "model")
    (copy / ".DS_Store").write_text("left by a file manager")
    assert Encoder(copy).settings() == Encoder(folder).settings()
    assert Encoder(folder).settings()["model"] == "model"
    with pytest.raises(StrlibError, match=r"is at revision \w+, not 123"):
        Encoder(folder, revision="123").settings()


def test_entries_of_the_first_format_are_not_trusted(model, folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("strlib.neural.cache.FORMAT", 1)
        Encoder(folder).encode(["a"])
    assert Encoder(folder).missing(["a"]) == ["a"]


@pytest.mark.parametrize("absent", [float("nan"), None, 3])
def test_what_is_not_a_text_is_one_line(model, folder, absent):
    with pytest.raises(StrlibError, match=r"texts\[1\] is .*, not a text"):
        Encoder(folder).encode(["a", absent])


@pytest.mark.parametrize("name", ["m(prefx='a')", "m(prefix=1)", "m(precision='half')"])
def test_a_wrong_setting_in_a_name_is_one_line(name):
    with pytest.raises(StrlibError, match=r"prefix|bfloat16"):
        Encoder(name)


@pytest.mark.parametrize(
    ("tool", "visible", "precision"),
    [(None, "0", "bfloat16"), ("nvidia-smi", "0", "float32"), ("nvidia-smi", "", "bfloat16")],
)
def test_the_processor_does_not_choose_a_gpus_precision(monkeypatch, tool, visible, precision):
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_features", lambda: {"avx512bf16": True})
    monkeypatch.setattr(shutil, "which", lambda name: name == tool)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert machine.default_precision.__wrapped__() == precision


@neural
def test_bfloat16_is_refused_on_a_gpu_that_only_emulates_it(monkeypatch):
    import torch

    from strlib.neural.model import _use_bfloat16

    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation: including_emulation
    )
    with pytest.raises(ValueError, match="STRLIB_PRECISION=float32"):
        _use_bfloat16(torch.nn.Linear(1, 1), "cuda")


def test_a_warm_cache_needs_no_model_and_no_torch(model, folder):
    Encoder(folder).encode(["ab"])
    code = """
import sys, strlib.systems.ysp, strlib.systems.siamese
from strlib.neural import Encoder
print(Encoder(sys.argv[1]).encode(["ab"])[0, 0], "torch" in sys.modules)"""
    assert python(code, folder).stdout == "2.0 False\n"


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGKILL")
def test_a_killed_run_keeps_its_work_and_frees_its_place(cold, folder):
    code = """
import os, signal, sys, numpy
from strlib.neural import cache, encoder
class Dying:
    def embed(self, texts):
        yield texts[0], cache.Entry(numpy.ones(3), 1, 0, False)
        os.kill(os.getpid(), signal.SIGKILL)
encoder._load = lambda *settings: Dying()
encoder.Encoder(sys.argv[1]).encode(["a", "b"])"""
    assert python(code, folder).returncode == -signal.SIGKILL
    assert Encoder(folder).missing(["a", "b"]) == ["b"]
    with machine.semaphore() as queued:
        assert not queued


def test_a_run_that_waits_its_turn_reuses_what_was_done_meanwhile(cold, folder, monkeypatch):
    counting, encoder = Counting(), Encoder(folder)

    def load(*settings):
        return counting

    load.cache_clear = lambda: None
    monkeypatch.setattr(encoder_module, "_load", load)
    monkeypatch.setattr(machine, "places", lambda: 1)
    waiting = threading.Thread(target=encoder.encode, args=[["a", "b"]])
    with machine.semaphore():
        waiting.start()
        time.sleep(0.5)
        assert counting.seen == []
        Cache(encoder.settings()).put("a", Entry(np.ones(3), 1, 0, False))
    waiting.join()
    assert counting.seen == ["b"]


@pytest.mark.parametrize(
    ("threads", "gigabytes", "places"), [("2", 64, 4), ("1", 9, 2), ("", 64, 1), ("1", 2, 1)]
)
def test_places_fit_both_cores_and_memory(monkeypatch, threads, gigabytes, places):
    memory = machine.psutil.virtual_memory()._replace(total=gigabytes * 2**30)
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert machine.places() == places


def test_an_unwritable_cache_names_the_variable(cold, folder):
    cold.write_text("a file is in the way")
    with pytest.raises(StrlibError, match="STRLIB_CACHE"):
        Encoder(folder).encode(["a"])


def test_a_missing_extra_says_what_to_install(cold, folder, monkeypatch):
    monkeypatch.setattr("strlib.errors.find_spec", lambda module: None)
    for name, extra in [(SMALL, "neural"), (folder, "neural"), ("https://hub.invalid/m/4", "use")]:
        with pytest.raises(StrlibError, match=rf"pip install .*\[{extra}\]"):
            Encoder(name).encode(["a"])


@neural
def test_no_network_is_one_line(cold, tmp_path):
    code = """
from strlib import StrlibError
from strlib.neural import Encoder
try:
    Encoder().encode(["a"])
except StrlibError as error:
    raise SystemExit(error)"""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        done = python(code, HF_ENDPOINT=address, HF_HUB_CACHE=str(tmp_path / "hub"))
    assert done.stderr.count("\n") == 1
    assert "cannot be reached" in done.stderr


@neural
def test_what_is_not_a_model_is_one_line(cold, folder):
    for name, problem in [(folder, "cannot load"), (folder / "absent", "neither a folder")]:
        with pytest.raises(StrlibError, match=problem) as caught:
            Encoder(name).encode(["a"])
        assert "\n" not in str(caught.value)


@neural
@given(st.lists(st.integers(0, 80), max_size=60), st.integers(1, 100))
def test_batches_hold_everything_once_and_keep_to_the_budget(lengths, budget):
    from strlib.neural.model import batches

    made = list(batches(lengths, budget))
    assert sorted(i for batch in made for i in batch) == list(range(len(lengths)))
    for batch in made:
        assert len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= budget


@pytest.fixture(scope="module")
def reference():
    from strlib.neural.model import load

    return load(Encoder(SMALL).source)


@neural
def test_vectors_are_those_of_sentence_transformers(cold, reference):
    texts = [*TEXTS, "word " * 400]
    expected = reference.encode(texts)
    assert np.allclose(Encoder(SMALL, "float32").encode(texts), expected, atol=1e-5)
    rounded = Encoder(SMALL, "bfloat16").encode(texts)
    assert rounded.dtype == np.float32
    assert cosines(rounded, expected).min() > 0.999


@neural
def test_unknown_and_truncated_text_is_counted_and_reported(cold, caplog):
    counts = Encoder(SMALL).tokens([AMHARIC[0], "word " * 254, "word " * 255])
    assert counts.to_numpy().tolist() == [[4, 4, False], [254, 0, False], [255, 0, True]]
    Encoder(SMALL).encode(["word " * 255, "word"])
    assert "only the start of 1 of 2 texts" in caplog.text
    with pytest.raises(StrlibError, match="100% of its tokens are unknown"):
        Encoder(SMALL).encode(AMHARIC)
    assert Encoder(SMALL, strict=False).encode(AMHARIC).shape == (2, 384)


@neural
def test_a_plain_transformer_is_mean_pooled(cold, reference, tmp_path):
    reference[0].model.save_pretrained(tmp_path / "plain")
    with pytest.raises(StrlibError, match="cannot load"):  # Its vocabulary is not there yet.
        Encoder(tmp_path / "plain").encode(TEXTS)
    reference.tokenizer.save_pretrained(tmp_path / "plain")
    tokens = reference.encode(TEXTS, output_value="token_embeddings")
    expected = np.stack([vectors.mean(dim=0).cpu() for vectors in tokens])
    assert np.allclose(Encoder(tmp_path / "plain", "float32").encode(TEXTS), expected, atol=1e-4)


@neural
def test_a_static_model_with_a_default_prompt(cold, reference, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(reference.tokenizer.backend_tokenizer.to_str())
    modules = [StaticEmbedding(tokenizer, embedding_dim=8)]
    static = SentenceTransformer(modules=modules, prompts={"q": "query: "}, default_prompt_name="q")
    static.save(str(tmp_path / "static"), create_model_card=False)
    assert np.allclose(Encoder(tmp_path / "static").encode(TEXTS), static.encode(TEXTS), atol=1e-5)


@neural
@pytest.mark.semrel
def test_frozen_labse_agrees_with_mteb():
    scores = published.read("scores")
    mteb = scores[scores["team"] == "sentence-transformers/LaBSE"].set_index("language")["spearman"]
    assert len(mteb) == 12
    for language, expected in mteb.items():
        pairs = strlib.load("semrel", language, "test")
        if Encoder().missing([*pairs["text1"], *pairs["text2"]]):
            pytest.skip("fill the cache with: strlib run semrel --notebooks 02 --system cosine")
        ours = rho(strlib.relatedness(pairs["text1"], pairs["text2"], "cosine"), pairs["score"])
        print(f"{language} {ours:.4f} {ours - expected:+.4f}")
        assert ours == pytest.approx(expected, abs=0.003), language
