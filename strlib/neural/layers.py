"""What an encoder's layers say about a pair: each text's mean, and how its tokens find partners.

Token vectors are too large to keep, so a pair is summarised as soon as it is encoded, and the
summary is cached. It depends on that pair alone.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from strlib.neural.cache import Cache, Entry, Pair

LAYERS = 3  # Evenly spaced, ending with the last: 4, 8 and 12 of LaBSE's twelve.
BLOCK = 256  # Pairs whose token vectors are in memory together.


class Layers(NamedTuple):
    """Texts 2i and 2i + 1 are pair i. Vectors are float16, which halves the memory of a fit."""

    means: np.ndarray  # (layer, pair, 2, width): the mean of each text's unit token vectors.
    matched: np.ndarray  # (layer, pair, width): what kind of token finds a partner.
    token_texts: np.ndarray  # (token,): the text that each token is in.
    token_ids: np.ndarray  # (token,)
    token_matches: np.ndarray  # (layer, token): the best cosine with a token of the other text.


class Tokens(NamedTuple):
    ids: np.ndarray
    is_word: np.ndarray  # False for the model's start and end marks.
    vectors: np.ndarray  # (layer, token, width), of unit length.


def summarise(one: Tokens, two: Tokens) -> np.ndarray:
    """A pair's share of `Layers`, flat: the width, the vectors, then a row for each token."""
    cosines = one.vectors @ two.vectors.transpose(0, 2, 1)
    words = np.concatenate([one.is_word, two.is_word])
    best = np.hstack([cosines.max(axis=2, initial=0), cosines.max(axis=1, initial=0)])[:, words]
    vectors = np.hstack([one.vectors, two.vectors])[:, words]
    # The covariance of a token's vector with its match: names may match while verbs do not.
    surplus = best - _mean(best)[:, None]
    matched = _mean(surplus[:, :, None] * vectors)
    sides = np.repeat([0, 1], [len(one.ids), len(two.ids)])[words]
    rows = np.column_stack([sides, np.concatenate([one.ids, two.ids])[words], best.T])
    pooled = np.stack([_mean(one.vectors), _mean(two.vectors), matched], axis=1)
    return np.concatenate([[vectors.shape[2]], pooled.ravel(), rows.ravel()], dtype=np.float32)


def gather(pairs: list[Pair], entries: Iterable[tuple[Pair, Entry]]) -> tuple[Layers, list[Entry]]:
    """The pairs' summaries in order, and their counts of tokens."""
    positions = defaultdict(list)
    for at, pair in enumerate(pairs):
        positions[pair].append(at)
    pooled = np.empty((LAYERS, 0, 3, 0))
    rows, counts = [np.empty((0, 2 + LAYERS), np.float32)] * len(pairs), []
    for pair, entry in entries:
        width = int(entry.vector[0])
        if not pooled.size:
            pooled = np.empty((LAYERS, len(pairs), 3, width), np.float16)
        _, vectors, tokens = np.split(entry.vector, [1, 1 + 3 * LAYERS * width])
        for at in positions[pair]:
            pooled[:, at] = vectors.reshape(LAYERS, 3, width)
            rows[at] = tokens.reshape(-1, 2 + LAYERS).copy()  # A view would keep the whole entry.
            counts.append(entry._replace(vector=rows[at]))
    table = np.concatenate(rows).T
    sides, ids = table[:2].astype(np.int64)
    texts = 2 * np.repeat(np.arange(len(pairs)), list(map(len, rows))) + sides
    return Layers(pooled[:, :, :2], pooled[:, :, 2], texts, ids, table[2:]), counts


def summaries(model: Any, pairs: list[Pair], vectors: Cache) -> Iterator[tuple[Pair, Entry]]:
    """Each pair's summary. Its texts' own `vectors` are stored from the same pass."""
    pairs = _recurring_together(pairs)
    for start in range(0, len(pairs), BLOCK):
        block = pairs[start : start + BLOCK]
        texts = dict.fromkeys(chain(*block))
        known = {text: model.recent[text] for text in texts if text in model.recent}
        for text, entry in model.embed([text for text in texts if text not in known]):
            if np.isfinite(entry.vector).all() and not vectors.get(text):
                vectors.put(text, entry)
            if text not in model.recent:
                return  # The model's layers cannot be compared.
            known[text] = model.recent[text]
        for pair in block:
            (a, one), (b, two) = known[pair[0]], known[pair[1]]
            counts = a.tokens + b.tokens, a.unknown + b.unknown, a.truncated | b.truncated
            yield pair, Entry(summarise(one, two), *counts)


def _recurring_together(pairs: list[Pair]) -> list[Pair]:
    """Pairs linked by shared texts follow each other. So do like lengths, for less padding."""
    pairs = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair[0]) + len(pair[1]))
    ids = pd.factorize(np.array(pairs, object).ravel())[0]
    links = coo_array((np.ones(len(pairs)), (ids[::2], ids[1::2])), (len(ids) + 1,) * 2)
    groups = connected_components(links, directed=False)[1][ids[::2]]
    return [pairs[at] for at in np.lexsort([np.minimum(ids[::2], ids[1::2]), groups])]


def _mean(values: np.ndarray) -> np.ndarray:
    """Over tokens; zero when there are none."""
    return values.sum(axis=1) / max(values.shape[1], 1)
