"""`lexical` in plain scikit-learn: the rival in the benchmark, and the definition in the tests."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from strlib.ngrams.folding import fold


def lexical(texts1: list[str], texts2: list[str]) -> np.ndarray:
    texts, pairs = [*texts1, *texts2], len(texts1)
    table = {ord(character): fold(character) for character in set("".join(texts))}
    folded = [text.translate(table) for text in texts]
    vectoriser = CountVectorizer(analyzer="char_wb", ngram_range=(1, 4), lowercase=False)
    counts = vectoriser.fit_transform(folded)
    a, b = counts[:pairs], counts[pairs:]
    both = a.multiply(b)
    held, together = counts.getnnz(axis=0), 2 * both.getnnz(axis=0)
    weights = np.log((len(texts) + 20) / held) ** 2 * np.sqrt((together + 1) / (held + 1))
    weights[vectoriser.vocabulary_[" "]] = 0  # A bare word boundary is no n-gram.
    shared, total = 2 * both.sqrt() @ weights, (a + b) @ weights
    return np.divide(shared, total, out=np.zeros(pairs), where=total > 0)
