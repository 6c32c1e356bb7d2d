"""One reader for every file or table of sentence pairs, gold scores or predictions.

    formats   a file or a table in memory becomes a `Source`: numbered rows of strings
    table     its header is found, and each row's cells are put under their columns
    roles     the columns of the texts, the score, the id, the language and the split are found
    pairs     their cells are checked
    joining   predictions meet their gold pairs

Only `joining` imports pandas at once, so that `strlib score` starts sooner.
"""

from strlib.reading.pairs import read_pairs, stream_pairs

__all__ = ["read_pairs", "stream_pairs"]
