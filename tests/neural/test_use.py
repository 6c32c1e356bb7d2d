"""The USE loader, on a small SavedModel that is called as USE v4 is: strings in, 512 floats out."""

import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from strlib import StrlibError
from strlib.files import DATA
from strlib.neural import Encoder
from strlib.systems.ysp import head

tf = pytest.importorskip("tensorflow")
TEXTS = ["a heron stands", "ዛሬ ዝናብ ይዘንባል", "a heron stands", ""]


class HashedWords(tf.Module):
    def __init__(self):
        self.table = tf.Variable(tf.random.stateless_normal([97, 512], seed=[0, 0]))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="inputs")])
    def __call__(self, inputs):
        buckets = tf.strings.to_hash_bucket_fast(tf.strings.split(inputs), 97)
        return tf.math.l2_normalize(tf.reduce_sum(tf.gather(self.table, buckets), axis=1), axis=1)


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path / "cache"))
    tf.saved_model.save(HashedWords(), str(tmp_path / "model"))
    return tmp_path / "model"


@pytest.fixture
def hub(saved, tmp_path):
    (tmp_path / "hub").mkdir()
    archive = shutil.make_archive(tmp_path / "archive", "gztar", saved)
    shutil.move(archive, tmp_path / "hub" / "4")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_from_a_folder(saved):
    encoder = Encoder(saved)
    assert np.allclose(encoder.encode(TEXTS), HashedWords()(TEXTS), atol=1e-6)
    assert encoder.settings()["precision"] == "float32"


def test_from_an_address_it_downloads_once(hub, tmp_path):
    from strlib.neural.use import download

    encoder = Encoder(f"{hub}/4")
    assert np.allclose(encoder.encode(TEXTS), HashedWords()(TEXTS), atol=1e-6)
    assert encoder.revision == "4"
    (tmp_path / "hub" / "4").unlink()
    assert (download(f"{hub}/4") / "saved_model.pb").is_file()


def test_a_wrong_address_is_one_line(hub):
    command = [sys.executable, "-m", "strlib", "score", DATA / "sample/eng/eng_test.csv"]
    done = subprocess.run([*command, "--encoder", f"{hub}/5"], capture_output=True, text=True)
    assert re.fullmatch(r".*cannot load the encoder .* 404.*", done.stderr.splitlines()[-1])
    assert not re.search("Downloading|tensorflow|Traceback", done.stderr)


def test_an_archive_without_a_model_is_not_kept(hub, tmp_path):
    good = (tmp_path / "hub" / "4").read_bytes()
    shutil.move(
        shutil.make_archive(tmp_path / "bad", "gztar", tmp_path / "hub"), tmp_path / "hub/4"
    )
    with pytest.raises(StrlibError, match="holds no SavedModel"):
        Encoder(f"{hub}/4").encode(TEXTS)
    (tmp_path / "hub" / "4").write_bytes(good)
    assert Encoder(f"{hub}/4").encode(TEXTS).shape == (4, 512)


def test_our_dense_unit_trains_as_keras_does():
    distances, gold = np.random.default_rng(0).random((2, head.BATCH_SIZE))
    keras = tf.keras.Sequential([tf.keras.Input([1]), tf.keras.layers.Dense(1, "sigmoid")])
    keras.set_weights([np.array([[0.7]]), np.array([0.0])])
    keras.compile(optimizer="adam", loss="mse")
    keras.fit(distances[:, None], gold, batch_size=head.BATCH_SIZE, epochs=50, verbose=0)
    ours = head.train(head.Head(0.7, 0.0), distances, gold, seed=0, epochs=50, keep_sign=False)
    assert ours[-1] == pytest.approx([w.item() for w in keras.get_weights()], abs=1e-5)
