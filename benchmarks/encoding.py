"""Our encoder with a cold cache, beside `SentenceTransformer.encode` at its defaults.

Both get the same distinct sentences, drawn from every development split. Loading the model is left
out of both timings; tokenising, and writing our cache, are included.

With --agreement, it prints how far our scores in float32 are from the library's for some encoders.
With --alone, it prints how far the score of a pair encoded alone is from its score in a file.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from strlib import corpora, fit, relatedness
from strlib.analyses.material import sentences
from strlib.neural import DEFAULT_ENCODER, Encoder, machine
from strlib.neural import encoder as encoders


def draw(corpus: str, count: int) -> list[str]:
    pairs = pd.concat(
        corpora.load(corpus, code, "dev") for code in corpora.Corpus(corpus).languages
    )
    return sentences(pairs).drop_duplicates().sample(frac=1, random_state=0)[:count].tolist()


def timed(encode: Callable[[list[str]], np.ndarray], texts: list[str]) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    vectors = encode(texts)
    seconds = time.perf_counter() - start
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True), seconds


def disagreement(name: str, pairs: pd.DataFrame) -> float:
    """The largest difference between our score of a pair and the library's own."""
    encoder, sides = Encoder(name), (pairs["text1"].tolist(), pairs["text2"].tolist())
    ours = relatedness(*sides, encoder=name)
    if encoder.source.is_cross_encoder:
        return abs(ours - CrossEncoder(encoder.name).predict(list(zip(*sides, strict=True)))).max()
    model = SentenceTransformer(encoder.name)
    vectors = (model.encode(texts, prompt=encoder.prefix) for texts in sides)
    return abs(ours - model.similarity_pairwise(*vectors).cpu().numpy()).max()


def alone_and_in_a_file(corpus: str, language: str) -> None:
    train, pairs = (corpora.load(corpus, language, split) for split in ("train", "dev"))
    models = {name: fit(name, train) for name in ("unsupervised", "supervised")}
    pairs, scores = pairs.head(40), []
    for parts in ([pairs], [pairs[at : at + 1] for at in range(len(pairs))]):
        with tempfile.TemporaryDirectory() as cache:
            os.environ["STRLIB_CACHE"] = cache
            encoders._load.cache_clear()  # A loaded model remembers its latest texts.
            each = [[m.predict(p["text1"], p["text2"]) for m in models.values()] for p in parts]
            scores.append(np.hstack(each))
    for name, difference in zip(models, abs(scores[0] - scores[1]).max(axis=1), strict=True):
        print(f"{name}, {machine.default_precision()}: at most {difference:.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="semrel")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--sentences", type=int, default=800)
    parser.add_argument("--agreement", nargs="+", metavar="ENCODER")
    parser.add_argument("--alone", metavar="LANGUAGE")
    options = parser.parse_args()
    if options.alone:
        return alone_and_in_a_file(options.corpus, options.alone)
    if options.agreement:
        pairs = corpora.load(options.corpus, "eng", "dev").head(100)
        with tempfile.TemporaryDirectory() as cache:
            os.environ.update(STRLIB_CACHE=cache, STRLIB_PRECISION="float32")
            for name in options.agreement:
                print(f"| `{name}` | {disagreement(name, pairs):.1e} |", flush=True)
        return
    texts = draw(options.corpus, options.sentences)
    theirs = SentenceTransformer(options.encoder)
    theirs.encode(["Warm up."])
    results = {"SentenceTransformer.encode": timed(theirs.encode, texts)}
    with tempfile.TemporaryDirectory() as cache:
        os.environ["STRLIB_CACHE"] = cache
        for precision in dict.fromkeys(["float32", machine.default_precision()]):
            ours = Encoder(options.encoder, precision, strict=False)
            ours.encode(["Warm up."])
            results[f"strlib, {precision}"] = timed(ours.encode, texts)
        results["strlib, warm cache"] = timed(ours.encode, texts)

    print(f"{options.encoder}, {len(texts)} sentences, {torch.get_num_threads()} threads\n")
    print("| Encoder | Sentences a second | Ratio | Mean cosine to float32 | Lowest |")
    print("|---|---|---|---|---|")
    reference, baseline = results["SentenceTransformer.encode"]
    for name, (vectors, seconds) in results.items():
        cosine = (vectors * reference).sum(axis=1)
        speed = f"{len(texts) / seconds:,.1f} | {baseline / seconds:,.2f}×"
        print(f"| {name} | {speed} | {cosine.mean():.5f} | {cosine.min():.5f} |")


if __name__ == "__main__":
    main()
