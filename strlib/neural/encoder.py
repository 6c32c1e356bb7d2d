"""Texts in, vectors out; each distinct text is encoded once and then kept on disk."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from strlib.neural.cache import Cache, Entry

DEFAULT_ENCODER = "sentence-transformers/LaBSE"


class Encoder:
    def __init__(self, name: str = DEFAULT_ENCODER, precision: str = "bfloat16") -> None:
        self.name, self.precision = name, precision

    @cached_property
    def revision(self) -> str:
        from huggingface_hub import try_to_load_from_cache

        return Path(try_to_load_from_cache(self.name, "config.json")).parent.name

    def settings(self) -> dict[str, object]:
        return {"model": self.name, "revision": self.revision, "precision": self.precision}

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        return np.stack([entry.vector for entry in self._entries(texts)])

    def tokens(self, texts: Iterable[str]) -> pd.DataFrame:
        rows = [entry[1:] for entry in self._entries(texts)]
        return pd.DataFrame(rows, columns=["tokens", "unknown", "truncated"])

    def _entries(self, texts: Iterable[str]) -> list[Entry]:
        texts = list(texts)
        cache = Cache(self.settings())
        found = {text: cache.get(text) for text in dict.fromkeys(texts)}
        if missing := [text for text, entry in found.items() if entry is None]:
            model = _load(self.name, self.revision, self.precision)
            for text, entry in tqdm(model.embed(missing), total=len(missing), disable=None):
                cache.put(text, entry)
                found[text] = entry
        return [found[text] for text in texts]


@lru_cache(maxsize=1)
def _load(name, revision, precision):
    from strlib.neural.model import Model

    return Model(name, revision, precision)
