"""Texts in, vectors out; each distinct text is encoded once and then kept on disk."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from strlib.errors import StrlibError, check_choice, require
from strlib.names import as_call, parse_call
from strlib.neural import layers, machine, sources
from strlib.neural.cache import Cache, Entry, Pair
from strlib.progress import progress
from strlib.texts import as_list, as_lists

DEFAULT_ENCODER = "sentence-transformers/LaBSE"
MAX_UNKNOWN = 0.5  # Past this share of unknown tokens, a score says little about the text.
MOST_IN_PASSING = 20_000  # Pairs. More are unlikely to be a study's, and would fill the disk.

Compute = Callable[[list[Any]], Iterable[tuple[Any, Entry]]]


class Encoder:
    """A model on the Hugging Face hub, at a TensorFlow Hub address, or in a local folder.

    The name may carry `prefix`, `precision` and `revision`: `owner/model(prefix='query: ')`.
    Unless `strict` is off, text that the model mostly cannot read is refused, and text that it
    cuts short is reported.
    """

    def __init__(
        self,
        name: str | Path = DEFAULT_ENCODER,
        precision: str | None = None,
        strict: bool = True,
        prefix: str | None = None,
        revision: str | None = None,
    ) -> None:
        given = {"prefix": prefix, "precision": precision, "revision": revision}
        name, options = (str(name), {}) if os.path.isdir(name) else parse_call(str(name))
        options |= {key: value for key, value in given.items() if value is not None}
        for key, value in options.items():
            check_choice("encoder setting", key, given)
            if not isinstance(value, str):
                raise StrlibError(f"an encoder's {key} must be a text, not {value!r}")
        self.name = os.path.expanduser(name)  # noqa: PTH111 (a Path would spoil an address)
        if not self.name:
            raise StrlibError("the encoder's name is empty")
        self.options, self.strict, self.prefix = options, strict, options.get("prefix")
        asked = options.get("precision") or os.environ.get("STRLIB_PRECISION")
        self._precision = asked or machine.default_precision()
        check_choice("precision", self._precision, ("bfloat16", "float32"))

    @cached_property
    def source(self) -> sources.ModelSource:
        return sources.locate(self.name, self.options.get("revision"))

    @property
    def revision(self) -> str:
        return self.source.revision

    @property
    def precision(self) -> str:
        """A cross-encoder's score, in bfloat16, would have three digits and so many ties."""
        exact = sources.is_tensorflow(self.name) or self.source.is_cross_encoder
        return "float32" if exact else self._precision

    def settings(self) -> dict[str, object]:
        """Everything besides the text that a vector depends on. A folder goes by its own name."""
        model = Path(self.name).resolve().name if Path(self.name).is_dir() else self.source.name
        prefix: dict[str, object] = {} if self.prefix is None else {"prefix": repr(self.prefix)}
        return {"model": model, "revision": self.revision, "precision": self.precision, **prefix}

    def full_name(self) -> str:
        """A name, with settings, that stands for this encoder from any working folder."""
        name = str(Path(self.name).resolve()) if Path(self.name).is_dir() else self.source.name
        return as_call(name, self.options)

    def hold_to(self, revision: str) -> None:
        """Use this revision from now on, or refuse if it cannot be had."""
        self.source = sources.locate(self.name, revision)

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """One float32 row for each text."""
        self.check_gives_vectors()
        return self.vectors(self._entries(as_list("texts", texts)), "texts")

    def encode_pairs(self, texts1: Iterable[str], texts2: Iterable[str]) -> np.ndarray:
        """The vectors of both sides, in an array of shape (2, pairs, width)."""
        first, second = as_lists(texts1, texts2)
        self.summarise_in_passing(list(zip(first, second, strict=True)))
        vectors = self.encode(first + second)
        return vectors.reshape(2, len(first), vectors.shape[1])

    def score_pairs(self, texts1: Iterable[str], texts2: Iterable[str]) -> np.ndarray:
        """A cross-encoder's own score for each pair."""
        if not self.source.is_cross_encoder:
            raise StrlibError(f"{self.name} is not a cross-encoder: compare its vectors")
        return self.vectors(
            self._entries(list(zip(*as_lists(texts1, texts2), strict=True))), "pairs"
        ).ravel()

    def read_layers(self, texts1: Iterable[str], texts2: Iterable[str]) -> layers.Layers:
        """What the model's layers say about one pair or more."""
        self.check_gives_vectors()
        pairs = list(zip(*as_lists(texts1, texts2), strict=True))
        found, counts = layers.gather(pairs, self._summaries(pairs))
        if len(counts) < len(pairs):
            raise StrlibError(f"{self.name} has no layers to look into; choose a transformer")
        self.check(_counts(counts), "pairs")
        return found

    def summarise_in_passing(self, pairs: list[Pair]) -> None:
        """Summarise the pairs whose texts must be encoded anyway, so that none is passed twice."""
        self.check_gives_vectors()
        if len(pairs) <= MOST_IN_PASSING and (new := set(self.missing(chain(*pairs)))):
            for _ in self._summaries(pairs, only=new):
                pass

    def tokens(self, texts: Iterable[str]) -> pd.DataFrame:
        """For each text: its `tokens`, how many are `unknown`, and whether it was `truncated`."""
        self.check_gives_vectors()
        return _counts(self._entries(as_list("texts", texts)))

    def missing(self, texts: Iterable[str]) -> list[str]:
        """The distinct texts that are not in the cache."""
        stored = Cache(self.settings())
        return [text for text in dict.fromkeys(texts) if stored.get(text) is None]

    def check(self, counts: pd.DataFrame, unit: str = "texts") -> None:
        """Refuse or warn, given a table like that from `tokens`."""
        if self.strict and (share := unknown_share(counts)) > MAX_UNKNOWN:
            raise StrlibError(
                f"{self.name} cannot read this text: {share:.0%} of its tokens are unknown; "
                "choose an encoder that covers the language"
            )
        if self.strict and (cut := counts["truncated"].sum()):
            model = self.settings()["model"]  # Not a path, since notebooks keep their warnings.
            _warn_once(f"{model} read only the start of {cut:,} of {len(counts):,} {unit}")

    def check_gives_vectors(self) -> None:
        if self.source.is_cross_encoder:
            raise StrlibError(
                f"{self.name} is a cross-encoder, which scores pairs and gives no vectors: "
                "use it with the system cosine"
            )

    def vectors(self, entries: list[Entry], unit: str) -> np.ndarray:
        if not entries:
            return np.empty((0, 0), np.float32)
        self.check(_counts(entries), unit)
        return np.stack([entry.vector for entry in entries])

    def cached(
        self, keys: list[Any], compute: Compute, **settings: object
    ) -> Iterator[tuple[Any, Entry]]:
        """Each distinct key with its entry, from the cache or else computed and stored."""
        stored = Cache(self.settings() | settings)
        if not (missing := (yield from stored.look_up(keys))):
            return
        with machine.semaphore() as queued:
            # Another process may have done some of them while this one waited.
            missing = yield from stored.look_up(missing)
            label = Path(self.name).name
            with progress(desc=label, total=len(missing), leave=False, mininterval=1) as bar:
                for key, entry in compute(missing) if missing else ():
                    if not np.isfinite(entry.vector).all():
                        raise sources.cannot(
                            "use", self.name, "it gives numbers that are not finite"
                        )
                    stored.put(key, entry)
                    bar.update()
                    yield key, entry
        if queued:  # The machine is crowded, so its memory is worth more than a quick next call.
            _load.cache_clear()

    def _model(self) -> Any:
        return _load(self.source, self.precision, self.prefix)

    def _entries(self, texts: list[Any]) -> list[Entry]:
        found = dict(self.cached(texts, lambda missing: self._model().embed(missing)))
        return [found[text] for text in texts]

    def _summaries(
        self, pairs: list[Pair], only: set[str] | None = None
    ) -> Iterator[tuple[Pair, Entry]]:
        """With `only`, no pair is encoded that has another text, unless the model remembers it."""

        def compute(missing: list[Pair]) -> Iterable[tuple[Pair, Entry]]:
            if not (model := self._model()).has_layers:
                return ()
            if only:
                missing = list(filter(only.union(model.recent).issuperset, missing))
            return layers.summaries(model, missing, Cache(self.settings()))

        return self.cached(pairs, compute, layers=layers.LAYERS)


def unknown_share(counts: pd.DataFrame) -> float:
    return float(counts["unknown"].sum() / max(1, counts["tokens"].sum()))


def _counts(entries: list[Entry]) -> pd.DataFrame:
    return pd.DataFrame([entry[1:] for entry in entries], columns=Entry._fields[1:])


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


@lru_cache(maxsize=2)  # `supervised` uses two encoders in turn.
def _load(source: sources.ModelSource, precision: str, prefix: str | None) -> Any:
    tensorflow = sources.is_tensorflow(source.name)
    require(*("tensorflow", "use") if tensorflow else ("sentence_transformers", "neural"))
    sources.locate(source.name, source.revision)  # A folder may have changed since it was named.
    try:
        if tensorflow:
            from strlib.neural.use import SavedModel

            return SavedModel(source.name, prefix or "")
        from strlib.neural.model import Model

        return Model(source, precision, prefix)
    except Exception as error:  # Each library has errors of its own for a broken or absent file.
        raise sources.cannot("load", source.name, error) from error
