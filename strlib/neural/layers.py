"""What an encoder's layers say about a pair: each text's mean, and how its tokens find partners.

Token vectors are too large to keep, so a pair is summarised as soon as it is encoded, and the
summary is cached. It depends on that pair alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from strlib.errors import StrlibError
from strlib.neural.cache import Cache, Entry, Pair

if TYPE_CHECKING:
    from strlib.neural.encoder import Encoder
    from strlib.neural.model import Model

LAYERS = 3  # Evenly spaced, ending with the last: 4, 8 and 12 of LaBSE's twelve.
BLOCK = 256  # Pairs whose token vectors are in memory together.
MOST_IN_PASSING = 20_000  # Pairs. More are unlikely to be a study's, and would fill the disk.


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


def read_layers(encoder: Encoder, texts1: Sequence[str], texts2: Sequence[str]) -> Layers:
    """Summarise one pair or more. The model is loaded only if the cache lacks some."""
    pairs = encoder.checked_pairs(texts1, texts2)
    pooled = np.empty(0)
    rows, counts = [np.empty((0, 0))] * len(pairs), []
    for at, entry in _entries(encoder, pairs):
        width = int(entry.vector[0])
        if not pooled.size:
            pooled = np.empty((LAYERS, len(pairs), 3, width), np.float16)
        _, vectors, tokens = np.split(entry.vector, [1, 1 + 3 * LAYERS * width])
        pooled[:, at] = vectors.reshape(LAYERS, 3, width)
        rows[at] = tokens.reshape(-1, 2 + LAYERS).copy()  # A view would keep the whole entry.
        counts.append(entry[1:])
    encoder.check(pd.DataFrame(counts, columns=Entry._fields[1:]), "pairs")
    table = np.concatenate(rows).T
    sides, ids = table[:2].astype(np.int64)
    texts = 2 * np.repeat(np.arange(len(pairs)), list(map(len, rows))) + sides
    return Layers(pooled[:, :, :2], pooled[:, :, 2], texts, ids, table[2:])


def summarise_in_passing(encoder: Encoder, pairs: list[Pair]) -> None:
    """Summarise the pairs whose texts must be encoded anyway, so that none is passed twice."""
    if len(pairs) <= MOST_IN_PASSING and (new := set(encoder.missing(chain(*pairs)))):
        with encoder.loaded() as model:
            if model.has_layers:
                at_hand = new.union(model.recent)
                for _ in _summaries(encoder, model, list(filter(at_hand.issuperset, pairs))):
                    pass


def _entries(encoder: Encoder, pairs: list[Pair]) -> Iterator[tuple[int, Entry]]:
    """Each pair's position and entry, cached ones first."""
    stored = _cache(encoder)
    missing: dict[Pair, list[int]] = {}
    for at, pair in enumerate(pairs):
        if entry := stored.get(pair):
            yield at, entry
        else:
            missing.setdefault(pair, []).append(at)
    if missing:
        with encoder.loaded() as model:
            for pair, entry in (
                _summaries(encoder, model, list(missing)) if model.has_layers else ()
            ):
                yield from ((at, entry) for at in missing.pop(pair))
    if missing:
        raise StrlibError(f"{encoder.name} has no layers to look into; choose a transformer")


def _summaries(encoder: Encoder, model: Model, pairs: list[Pair]) -> Iterator[tuple[Pair, Entry]]:
    """Summarise and cache the pairs. The texts' own vectors come from the same pass."""
    stored, pairs = _cache(encoder), _recurring_together(pairs)
    with encoder.progress(len(pairs), "pairs") as bar:
        for start in range(0, len(pairs), BLOCK):
            # Another process may have done some of them meanwhile.
            block = {pair: stored.get(pair) for pair in pairs[start : start + BLOCK]}
            texts = dict.fromkeys(text for pair in block if not block[pair] for text in pair)
            known = {text: model.recent[text] for text in texts if text in model.recent}
            for text, _ in encoder.embed(model, [text for text in texts if text not in known]):
                if text not in model.recent:
                    return  # The model's layers cannot be compared.
                known[text] = model.recent[text]
            for pair, entry in block.items():
                if not entry:
                    (a, one), (b, two) = known[pair[0]], known[pair[1]]
                    counts = a.tokens + b.tokens, a.unknown + b.unknown, a.truncated | b.truncated
                    stored.put(pair, entry := Entry(summarise(one, two), *counts))
                yield pair, entry
            bar.update(len(block))


def _recurring_together(pairs: list[Pair]) -> list[Pair]:
    """Pairs linked by shared texts follow each other. So do like lengths, for less padding."""
    pairs = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair[0]) + len(pair[1]))
    ids = pd.factorize(np.array(pairs, object).ravel())[0]
    links = coo_array((np.ones(len(pairs)), (ids[::2], ids[1::2])), (len(ids) + 1,) * 2)
    groups = connected_components(links, directed=False)[1][ids[::2]]
    return [pairs[at] for at in np.lexsort([np.minimum(ids[::2], ids[1::2]), groups])]


def _cache(encoder: Encoder) -> Cache:
    return Cache(encoder.settings() | {"layers": LAYERS})


def _mean(values: np.ndarray) -> np.ndarray:
    """Over tokens; zero when there are none."""
    return values.sum(axis=1) / max(values.shape[1], 1)
