"""Memory, time and file size of `supervised`, as if all embeddings were cached.

Texts are invented and both encoders' summaries are random, but of the real shape and size. No
model is loaded.
"""

import argparse
import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd

import strlib
from strlib.neural import Encoder, layers
from strlib.neural.cache import Entry

WIDTH, TOKENS, WORDS = 768, 56, 16  # Of a vector; in a pair; in a text. About as in SemRel.
random = np.random.default_rng(0)


def random_entries(encoder, pairs):
    for pair in dict.fromkeys(pairs):
        vectors = (random.random(3 * layers.LAYERS * WIDTH, np.float32) - 0.5) / 10
        sides, ids = np.arange(TOKENS) % 2, random.integers(30_000, size=TOKENS)
        rows = np.column_stack([sides, ids, random.random((TOKENS, layers.LAYERS))])
        summary = np.concatenate([[WIDTH], vectors, rows.ravel()], dtype=np.float32)
        yield pair, Entry(summary, TOKENS, 0, False)


def invented(count):
    letters = list("abcdefghijklmnopqrstuvwxyz")
    words = np.array(["".join(random.choice(letters, n)) for n in random.integers(2, 9, 50_000)])
    return [" ".join(words[row]) for row in random.zipf(1.1, (count, WORDS)) % len(words)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=int, default=50_000)
    parser.add_argument("--test", type=int, default=1_000)
    sizes = parser.parse_args()
    Encoder._summaries = random_entries
    texts = {"text1": invented(sizes.train), "text2": invented(sizes.train)}
    train = pd.DataFrame(texts | {"score": random.random(sizes.train)})
    strlib.fit("supervised", train[:20]).predict(["Warm up."], ["Warm up."])
    start = time.process_time()
    model = strlib.fit("supervised", train)
    fitting = time.process_time() - start
    model.predict(invented(sizes.test), invented(sizes.test))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"{sizes.train:,} training and {sizes.test:,} new pairs: peak {gigabytes:.2f} GB")
    print(f"Fitting: {fitting:.1f} s of processor time")
    pair = invented(1), invented(1)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "invented.model"))
        print(f"The saved model: {path.stat().st_size / 1e6:,.0f} MB")
        for label, system in {"in memory": model, "read from its file": path}.items():
            call = partial(strlib.relatedness, *pair, system)
            seconds = min(repeat(call, timer=time.process_time, repeat=3, number=1))
            print(
                f"One pair, {label}: {seconds:.3f} s, {fitting / seconds:.0f}× as fast as fitting"
            )


if __name__ == "__main__":
    main()
