"""What an encoder's layers say about a pair: each text's mean, and how its tokens find partners.

Token vectors are too large to keep, so a pair is summarised as soon as it is encoded, and the
summary is cached. It depends on that pair alone.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
import pandas as pd
from tqdm import tqdm

from strlib.errors import StrlibError
from strlib.neural.cache import Cache, Entry
from strlib.neural.encoder import Encoder

if TYPE_CHECKING:
    from strlib.neural.model import Model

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


def read_layers(encoder: Encoder, texts1: Sequence[str], texts2: Sequence[str]) -> Layers:
    """Summarise one pair or more. The model is loaded only if the cache lacks some."""
    pairs = list(zip(texts1, texts2, strict=True))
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
    _check(encoder, pd.DataFrame(counts, columns=Entry._fields[1:]))
    table = np.concatenate(rows).T
    sides, ids = table[:2].astype(np.int64)
    texts = 2 * np.repeat(np.arange(len(pairs)), list(map(len, rows))) + sides
    return Layers(pooled[:, :, :2], pooled[:, :, 2], texts, ids, table[2:])


def _check(encoder: Encoder, counts: pd.DataFrame) -> None:
    encoder.check(counts.assign(truncated=False))  # Its own warning counts texts, not pairs.
    if cut := counts["truncated"].sum():
        message = (
            f"{encoder.name} read only the start of a text in {cut:,} of {len(counts):,} pairs"
        )
        _warn_once(message)


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def _entries(encoder: Encoder, pairs: list[tuple[str, str]]) -> Iterator[tuple[int, Entry]]:
    """Each pair's position and entry, cached ones first."""
    stored = Cache(encoder.settings() | {"layers": LAYERS})
    missing = []
    for at, pair in enumerate(pairs):
        if entry := stored.get(json.dumps(pair)):
            yield at, entry
        else:
            missing.append(at)
    if not missing:
        return
    missing.sort(key=lambda at: len(pairs[at][0]) + len(pairs[at][1]))  # Less padding.
    with encoder.loaded() as loaded:
        model = cast("Model", loaded)
        if not hasattr(getattr(model, "network", [None])[0], "model"):
            raise StrlibError(f"{encoder.name} has no layers to look into; choose a transformer")
        starts = range(0, len(missing), BLOCK)
        label = Path(encoder.name).name
        for start in tqdm(starts, label, leave=False, unit=" pairs", unit_scale=BLOCK, delay=10):
            block = missing[start : start + BLOCK]
            texts = list(dict.fromkeys(text for at in block for text in pairs[at]))
            tokens = dict(_tokens(model, texts))
            for at in block:
                total, unknown, lengths = zip(*map(model.count, pairs[at]), strict=True)
                summary = summarise(*(tokens[text] for text in pairs[at]))
                truncated = max(lengths) > model.longest
                entry = Entry(summary, sum(total), sum(unknown), truncated)
                stored.put(json.dumps(pairs[at]), entry)
                yield at, entry


def _tokens(model: Model, texts: list[str]) -> Iterator[tuple[str, Tokens]]:
    import torch

    transformer: Any = model.network[0]
    config, tokenizer = transformer.model.config, model.network.tokenizer
    marks = list(set(tokenizer.all_special_ids) - {tokenizer.unk_token_id})
    config.output_hidden_states = True
    try:
        for positions, features in model.run(texts):
            states = features["all_layer_embeddings"]
            depths = [(len(states) - 1) * (i + 1) // LAYERS for i in range(LAYERS)]
            chosen = torch.stack([states[depth] for depth in depths], dim=1).float()
            vectors = torch.nn.functional.normalize(chosen, dim=-1).cpu().numpy()
            ids, real = (
                features["input_ids"].cpu().numpy(),
                features["attention_mask"].cpu().numpy(),
            )
            for row, position in enumerate(positions):
                kept = real[row] > 0
                is_word = ~np.isin(ids[row, kept], marks)
                yield texts[position], Tokens(ids[row, kept], is_word, vectors[row][:, kept])
    finally:
        config.output_hidden_states = False


def _mean(values: np.ndarray) -> np.ndarray:
    """Over tokens; zero when there are none."""
    return values.sum(axis=1) / max(values.shape[1], 1)
