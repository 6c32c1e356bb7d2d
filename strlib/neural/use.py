"""The Universal Sentence Encoder, or any SavedModel that maps strings to vectors."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import filelock
import pooch

from strlib.files import cache_folder
from strlib.neural.cache import Entry
from strlib.neural.sources import is_tensorflow

BATCH_SIZE = 256  # It averages word vectors, so nothing is padded and length hardly matters.


class SavedModel:
    has_layers = False

    def __init__(self, source: str, prefix: str) -> None:
        folder = Path(source) if Path(source).is_dir() else download(source)
        import tensorflow as tf  # Only now, since its notices would bury a failed download's.

        network = tf.saved_model.load(os.fspath(folder))
        self.run = lambda texts: network(tf.constant([prefix + text for text in texts])).numpy()

    def embed(self, texts: list[str]) -> Iterator[tuple[str, Entry]]:
        for start in range(0, len(texts), BATCH_SIZE):
            batch = texts[start : start + BATCH_SIZE]
            for text, vector in zip(batch, self.run(batch), strict=True):
                # Its tokeniser is hidden in the graph, and hashes the words that it does not know.
                yield text, Entry(vector, len(text.split()), unknown=0, truncated=False)


def download(address: str) -> Path:
    """Fetch and unpack a model from a TensorFlow Hub address, once."""
    pooch.get_logger().setLevel("WARNING")
    folder = cache_folder("models") / hashlib.sha256(address.encode()).hexdigest()[:16]
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with TemporaryDirectory(dir=folder.parent) as scratch:
                archive = f"{address}?tf-hub-format=compressed"
                unpack = pooch.Untar(extract_dir="model")
                pooch.retrieve(archive, None, "model.tar.gz", scratch, unpack, progressbar=True)
                if not is_tensorflow(f"{scratch}/model"):
                    raise ValueError("its archive holds no SavedModel")
                Path(scratch, "model").rename(folder)
    return folder
