"""Ways in which two pairs can be alike. None changes when the texts of a pair are swapped."""

from collections.abc import Collection, Iterator

import numpy as np

from strlib.systems.supervised.inputs import MATCHED, TEXTS, TOPICS, Inputs

KERNELS = ("n-grams", "text vectors", "matched tokens", "interaction")


def between(a: Inputs, b: Inputs, kernels: Collection[str]) -> Iterator[np.ndarray]:
    """One matrix for each kernel, with values near 1 for a pair against itself.

    The two kernels over the measures are always there.
    """
    yield (products := a.measures @ b.measures.T)
    yield (close := np.exp(products - _half(a.measures)[:, None] - _half(b.measures)))
    total, count = np.zeros_like(close), 0
    for kernel in _content(a, b, kernels):
        total, count = total + kernel, count + 1
        yield kernel
    if "interaction" in kernels and count:  # What a topic is worth may depend on the overlap.
        yield close * total / count


def _content(a: Inputs, b: Inputs, kernels: Collection[str]) -> Iterator[np.ndarray]:
    if "n-grams" in kernels:
        # New pairs have further columns, for the n-grams that no training text holds.
        cosines = (b.ngrams @ a.ngrams[:, : b.ngrams.shape[1]].T).T.toarray(order="C")
        by_side = [cosines[i::2, j::2] for i in TEXTS for j in TEXTS]
        yield _both_alike(*by_side)
        yield np.sum(by_side, axis=0) / 3  # Any text like any other.
    for x, y in zip(a.vectors, b.vectors, strict=True):
        if "text vectors" in kernels:
            yield _both_alike(*(x[:, i] @ y[:, j].T for i in TEXTS for j in TEXTS))
            yield from (x[:, i] @ y[:, i].T for i in TOPICS)
        if "matched tokens" in kernels:
            yield from (products := [x[:, i] @ y[:, i].T for i in MATCHED])
            halves = (_half(x[:, i])[:, None] + _half(y[:, i]) for i in MATCHED)
            yield np.exp(sum(products) - sum(halves))


def _both_alike(aa: np.ndarray, ab: np.ndarray, ba: np.ndarray, bb: np.ndarray) -> np.ndarray:
    """Each text of one pair is like a different text of the other, in either order."""
    return aa * bb + ab * ba


def _half(vectors: np.ndarray) -> np.ndarray:
    """Half of each squared length."""
    return np.einsum("ij,ij->i", vectors, vectors) / 2
