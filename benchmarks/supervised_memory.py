"""Peak memory of `supervised` on many training pairs, as if their embeddings were cached.

Texts are invented and both encoders' summaries are random, but of the real shape and size. No
model is loaded.
"""

import argparse
import resource
import sys
import time

import numpy as np
import pandas as pd

import strlib
from strlib.neural import layers
from strlib.neural.cache import Entry

WIDTH, TOKENS, WORDS = 768, 56, 16  # Of a vector; in a pair; in a text. About as in SemRel.
random = np.random.default_rng(0)


def random_entries(encoder, pairs):
    for at in range(len(pairs)):
        vectors = (random.random(3 * layers.LAYERS * WIDTH, np.float32) - 0.5) / 10
        sides, ids = np.arange(TOKENS) % 2, random.integers(30_000, size=TOKENS)
        rows = np.column_stack([sides, ids, random.random((TOKENS, layers.LAYERS))])
        summary = np.concatenate([[WIDTH], vectors, rows.ravel()], dtype=np.float32)
        yield at, Entry(summary, TOKENS, 0, False)


def invented(count):
    letters = list("abcdefghijklmnopqrstuvwxyz")
    words = np.array(["".join(random.choice(letters, n)) for n in random.integers(2, 9, 50_000)])
    return [" ".join(words[row]) for row in random.zipf(1.1, (count, WORDS)) % len(words)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=int, default=50_000)
    parser.add_argument("--test", type=int, default=1_000)
    sizes = parser.parse_args()
    layers._entries = random_entries
    texts = {"text1": invented(sizes.train), "text2": invented(sizes.train)}
    train = pd.DataFrame(texts | {"score": random.random(sizes.train)})
    start = time.process_time()
    strlib.relatedness(invented(sizes.test), invented(sizes.test), "supervised", train)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(
        f"{sizes.train:,} training and {sizes.test:,} new pairs: peak {gigabytes:.2f} GB, "
        f"{time.process_time() - start:.0f} s of processor time"
    )


if __name__ == "__main__":
    main()
