"""Texts in, vectors out; each distinct text is encoded once and then kept on disk."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from tqdm import tqdm

from strlib.errors import StrlibError, check_choice, require
from strlib.neural import machine, sources
from strlib.neural.cache import Cache, Entry

if TYPE_CHECKING:
    from strlib.neural.model import Model
    from strlib.neural.use import SavedModel

DEFAULT_ENCODER = "sentence-transformers/LaBSE"
MAX_UNKNOWN = 0.5  # Past this share of unknown tokens, a score says little about the text.

log = logging.getLogger(__name__)


class Encoder:
    """A model on the Hugging Face hub, at a TensorFlow Hub address, or in a local folder.

    Unless `strict` is off, `encode` refuses text that the model mostly cannot read, and warns of
    text that it cuts short.
    """

    def __init__(
        self, name: str | Path = DEFAULT_ENCODER, precision: str | None = None, strict: bool = True
    ) -> None:
        self.name = os.path.expanduser(name)  # noqa: PTH111 (a Path would spoil an address)
        if not self.name:
            raise StrlibError("the encoder's name is empty")
        precision = precision or os.environ.get("STRLIB_PRECISION") or machine.default_precision()
        check_choice("precision", precision, ("bfloat16", "float32"))
        self.precision = "float32" if sources.is_tensorflow(self.name) else precision
        self.strict = strict

    @cached_property
    def revision(self) -> str:
        return sources.revision(self.name)

    def settings(self) -> dict[str, object]:
        """Everything besides the text that a vector depends on."""
        return {"model": self.name, "revision": self.revision, "precision": self.precision}

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """One float32 row for each text."""
        entries = self._entries(texts)
        if not entries:
            return np.empty((0, 0), np.float32)
        if self.strict:
            self.check(_counts(entries))
        return np.stack([entry.vector for entry in entries])

    def encode_pairs(self, texts1: Iterable[str], texts2: Iterable[str]) -> np.ndarray:
        """The vectors of both sides, in an array of shape (2, pairs, width)."""
        vectors = self.encode([*texts1, *texts2])
        return vectors.reshape(2, len(vectors) // 2, vectors.shape[1])

    def tokens(self, texts: Iterable[str]) -> pd.DataFrame:
        """For each text: its `tokens`, how many are `unknown`, and whether it was `truncated`."""
        return _counts(self._entries(texts))

    def missing(self, texts: Iterable[str]) -> list[str]:
        """The distinct texts that are not in the cache."""
        cache = Cache(self.settings())
        return [text for text in dict.fromkeys(texts) if cache.get(text) is None]

    def check(self, counts: pd.DataFrame) -> None:
        """Refuse or warn, given a table from `tokens`."""
        if (share := unknown_share(counts)) > MAX_UNKNOWN:
            raise StrlibError(
                f"{self.name} cannot read this text: {share:.0%} of its tokens are unknown; "
                "choose an encoder that covers the language"
            )
        if truncated := counts["truncated"].sum():
            log.warning(
                f"{self.name} read only the start of {truncated:,} of {len(counts):,} texts"
            )

    @contextmanager
    def loaded(self) -> Iterator[Model | SavedModel]:
        """The model itself, once the machine has room for this process to run it."""
        with machine.turn() as queued:
            yield _load(self.name, self.revision, self.precision)
        if queued:  # The machine is crowded, so its memory is worth more than a quick next call.
            _load.cache_clear()

    def _entries(self, texts: Iterable[str]) -> list[Entry]:
        if isinstance(texts, str):
            raise StrlibError("expected a list of texts, not one string")
        texts = list(texts)
        cache = Cache(self.settings())
        found = {text: entry for text in set(texts) if (entry := cache.get(text))}
        if missing := [text for text in dict.fromkeys(texts) if text not in found]:
            with self.loaded() as model:
                # Another process may have encoded some of them while this one waited.
                found |= {text: entry for text in missing if (entry := cache.get(text))}
                missing = [text for text in missing if text not in found]
                label = Path(self.name).name
                # The bar is drawn only for work that lasts long enough to wonder about.
                bar = tqdm(
                    model.embed(missing), label, len(missing), leave=False, mininterval=1, delay=2
                )
                for text, entry in bar:
                    cache.put(text, entry)
                    found[text] = entry
        return [found[text] for text in texts]


def unknown_share(counts: pd.DataFrame) -> float:
    return float(counts["unknown"].sum() / max(1, counts["tokens"].sum()))


def _counts(entries: list[Entry]) -> pd.DataFrame:
    return pd.DataFrame([entry[1:] for entry in entries], columns=Entry._fields[1:])


@lru_cache(maxsize=1)
def _load(name: str, revision: str, precision: str) -> Model | SavedModel:
    tensorflow = sources.is_tensorflow(name)
    require(*("tensorflow", "use") if tensorflow else ("sentence_transformers", "neural"))
    try:
        if tensorflow:
            from strlib.neural.use import SavedModel

            return SavedModel(name)
        from strlib.neural.model import Model

        return Model(name, None if Path(name).is_dir() else revision, precision)
    except Exception as error:  # Each library has errors of its own for a broken or absent file.
        raise sources.cannot_load(name, error) from error
