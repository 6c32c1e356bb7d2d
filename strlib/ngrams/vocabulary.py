"""N-grams that outlast the texts that they came from.

A trie is a list of arrays of keys, one for each length, as `Collection` interns them. A vocabulary
is one sorted array of keys, in which a prefix's id is its position. Being sorted, it can be
searched without building anything, and it shows nothing of the order of the texts.
"""

from collections.abc import Iterator

import numpy as np

from strlib.ngrams.hashing import key_of, split

Trie = list[np.ndarray]
Learned = dict[str, np.ndarray]  # The vocabulary as "ngrams", and what was counted.
Ngram = tuple[int, ...]
UNSEEN = np.iinfo(np.int64).max  # The last key of a vocabulary stands for all that it lacks.
ROOT = np.array([-1])  # The id of the empty prefix.


def merge(tries: list[Trie], **counts: np.ndarray) -> Learned:
    """One vocabulary, with the totals of `counts`: a number for each key of `tries`, in order."""
    places, levels, size = [[ROOT] for _ in tries], [], 0
    for n in range(max(map(len, tries), default=0)):
        deep = [(trie[n], own) for trie, own in zip(tries, places, strict=True) if n < len(trie)]
        keys = [_rekeyed(level, own[-1]) for level, own in deep]
        distinct, found = np.unique(np.concatenate(keys), return_inverse=True)
        for (_, own), part in zip(
            deep, np.split(found, np.cumsum(list(map(len, keys)))), strict=False
        ):
            own.append(part + size)
        levels.append(distinct)
        size += len(distinct)
    order = np.concatenate([ROOT[:0], *(level for own in places for level in own[1:])])
    totals = {name: np.bincount(order, each, size + 1) for name, each in counts.items()}
    learned = {name: total.astype(np.uint32) for name, total in totals.items()}
    return learned | {"ngrams": np.concatenate([*levels, [UNSEEN]])}


def look_up(keys: np.ndarray, prefix_places: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    """The place of each key of one level of a trie, given those of the level before."""
    wanted = _rekeyed(keys, prefix_places)
    places = np.searchsorted(vocabulary, wanted)
    return np.where(vocabulary[places] == wanted, places, len(vocabulary) - 1)


def places_in(vocabulary: np.ndarray, trie: Trie) -> np.ndarray:
    places = [ROOT]
    for keys in trie:
        places.append(look_up(keys, places[-1], vocabulary))
    return np.concatenate(places)[1:]


def spell(tries: list[Trie]) -> Iterator[Ngram]:
    """The symbols of each key, in order."""
    for trie in tries:
        ngrams: list[Ngram] = [()]
        for keys in trie:
            prefixes, symbols = (part.tolist() for part in split(keys))
            ngrams = [(*ngrams[at], last) for at, last in zip(prefixes, symbols, strict=True)]
            yield from ngrams


def _rekeyed(keys: np.ndarray, prefix_places: np.ndarray) -> np.ndarray:
    prefixes, symbols = split(keys)
    return key_of(prefix_places[prefixes], symbols)
