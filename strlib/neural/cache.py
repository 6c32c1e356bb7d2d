"""The embedding cache: one small checksummed file for each text or pair of texts.

A file appears whole or not at all, so runs can be killed, or overlap, without any locking.
"""

import hashlib
import json
import struct
import zlib
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from strlib.errors import StrlibError
from strlib.files import cache_folder, replacing

FORMAT = 2  # Raise this when the layout of an entry, or the way it is computed, changes.
COUNTS = struct.Struct("<II?")
Pair = tuple[str, str]


class Entry(NamedTuple):
    vector: np.ndarray
    tokens: int  # In the whole text, without the model's start and end marks.
    unknown: int  # Those of them that the vocabulary lacks.
    truncated: bool


class Cache:
    """The entries computed under `settings`, which must name all that they depend on."""

    def __init__(self, settings: Mapping[str, object]) -> None:
        self.folder = cache_folder("embeddings") / _digest(json.dumps([FORMAT, settings]))

    def get(self, text: str | Pair) -> Entry | None:
        """The text's entry, or None if it is missing or damaged."""
        path = self._path(text)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        body = stored[4:]
        if stored[:4] != _checksum(path, body):
            return None
        return Entry(np.frombuffer(body, "<f4", offset=COUNTS.size), *COUNTS.unpack_from(body))

    def look_up(self, keys: list[Any]) -> Generator[tuple[Any, Entry], None, list[Any]]:
        """Yield each distinct text or pair that has an entry, and return the others."""
        missing = []
        for key in dict.fromkeys(keys):
            if entry := self.get(key):
                yield key, entry
            else:
                missing.append(key)
        return missing

    def put(self, text: str | Pair, entry: Entry) -> None:
        path = self._path(text)
        body = COUNTS.pack(*entry[1:]) + entry.vector.astype("<f4").tobytes()
        try:
            with replacing(path) as scratch:
                scratch.write_bytes(_checksum(path, body) + body)
        except OSError as error:
            raise unwritable(error) from error

    def _path(self, text: str | Pair) -> Path:
        name = _digest(text if isinstance(text, str) else json.dumps(text))
        return self.folder / name[:2] / name[2:]


def unwritable(error: OSError) -> StrlibError:
    return StrlibError(f"cannot write the embedding cache ({error}); set STRLIB_CACHE to move it")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def _checksum(path: Path, body: bytes) -> bytes:
    # The name is included so that a sound entry under another text's name fails too.
    return zlib.crc32(path.name.encode() + body).to_bytes(4, "little")
