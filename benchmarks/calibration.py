"""Do the intervals and tests mean what they say? Prints the tables in docs/method.md.

python benchmarks/calibration.py [REPEATS]
"""

import sys

import numpy as np
import pandas as pd

import strlib

TRUTH = 6 / np.pi * np.arcsin(0.6 / 2)  # Spearman of normal variables that correlate at 0.6.
DESIGNS = {  # The numbers of each pair's two sentences.
    "300 unconnected pairs": np.arange(600).reshape(2, -1),
    "20 queries with 15 answers each": np.array([np.arange(300) // 15, 20 + np.arange(300)]),
    "All pairs of 25 sentences": np.array(np.triu_indices(25, 1)),
    "5 queries with 60 answers each": np.array([np.arange(300) // 60, 5 + np.arange(300)]),
}


def simulate(rng, design, share, systems):
    """Gold and equally good systems. `share` of each one's variance comes from the sentences."""
    from_sentences = rng.normal(size=(1 + systems, design.max() + 1))[:, design].sum(axis=1)
    own = rng.normal(size=from_sentences.shape)
    gold, *noise = np.sqrt(share / 2) * from_sentences + np.sqrt(1 - share) * own
    return gold, [0.6 * gold + 0.8 * each for each in noise]


def recurring(design, share, repeats, with_texts=True):
    """How often an interval covers the truth, and how often equal systems are told apart."""
    rng, outcomes = np.random.default_rng(0), []
    texts = design.astype(str).tolist() if with_texts else None
    for seed in range(repeats):
        gold, (a, b) = simulate(rng, design, share, 2)
        found = strlib.spearman(a, gold, 1000, seed, texts=texts)
        p = strlib.compare(a, b, gold, 1000, seed, texts=texts).p
        outcomes.append((found.low <= TRUTH <= found.high, p < 0.05))
    return np.mean(outcomes, axis=0)


def evaluated(rng, languages, pairs, systems, seed, spoilt=0):
    """`strlib.evaluate` on simulated predictions, of which the first `spoilt` are noise."""
    size = languages * pairs
    gold, scores = simulate(rng, np.arange(2 * size).reshape(2, -1), 0, systems)
    scores[:spoilt] = rng.normal(size=(spoilt, size))
    names = np.arange(size).astype(str)
    corpus = pd.DataFrame({"pair_id": names, "text1": names, "text2": names, "score": gold})
    corpus["language"] = (np.arange(size) // pairs).astype(str)
    tables = {str(n): corpus.assign(prediction=each) for n, each in enumerate(scores)}
    return strlib.evaluate(tables, corpus, resamples=1000, seed=seed).table


def alarms_among(systems, repeats, spoilt=0):
    """How often some system, or the spoilt one, is called worse than the best."""
    rng = np.random.default_rng(0)
    tables = (evaluated(rng, 1, 200, systems, seed, spoilt) for seed in range(repeats))
    return np.mean([(table.p[: spoilt or None] < 0.05).any() for table in tables])


def mean_coverage(repeats):
    rng = np.random.default_rng(0)
    means = (evaluated(rng, 5, 150, 1, seed).iloc[-1] for seed in range(repeats))
    return np.mean([mean.low <= TRUTH <= mean.high for mean in means])


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 2000
    print("| Design | Share | Coverage | False alarms | Coverage, no texts | Alarms, no texts |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, design in DESIGNS.items():
        for share in (0, 0.2, 0.5):
            rates = [*recurring(design, share, repeats), *recurring(design, share, repeats, False)]
            print(f"| {name} | {share} |", " | ".join(map("{:.1%}".format, rates)), "|", flush=True)
    print(f"\nAn alarm among 15 equal systems: {alarms_among(15, repeats):.1%}")
    print(f"A useless system among 40 is found: {alarms_among(40, repeats // 20, 1):.1%}")
    print(f"The interval on a mean of five languages covers: {mean_coverage(repeats):.1%}")
