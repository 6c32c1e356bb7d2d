"""A stand-in for every encoder, which needs no extra: each word has a random vector of its own."""

import zlib
from functools import cache

import numpy as np

from strlib.neural import Encoder, layers, sources
from strlib.neural.cache import Entry


@cache
def word_vectors(word):
    vectors = np.random.default_rng(zlib.crc32(word.encode())).normal(size=(layers.LAYERS, 24))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def tokens(text):
    words = ["<start>", *text.lower().split()]
    ids = np.array([zlib.crc32(word.encode()) % 100_000 for word in words])
    vectors = np.stack(list(map(word_vectors, words)), axis=1)
    return layers.Tokens(ids, np.arange(len(words)) > 0, vectors)


def stand_in(monkeypatch):
    def of_pairs(encoder, pairs):
        for pair in dict.fromkeys(pairs):
            yield pair, Entry(layers.summarise(*map(tokens, pair)), 1, 0, False)

    def of_texts(encoder, texts):
        vectors = (tokens(text).vectors[-1].mean(axis=0, dtype=np.float32) for text in texts)
        return [Entry(vector, 1, 0, False) for vector in vectors]

    monkeypatch.setattr(
        sources, "locate", lambda name, revision=None: sources.ModelSource(name, "toy")
    )
    monkeypatch.setattr(Encoder, "_summaries", of_pairs)
    monkeypatch.setattr(Encoder, "_entries", of_texts)
    monkeypatch.setattr(Encoder, "missing", lambda encoder, texts: [])
