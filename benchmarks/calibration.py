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


def recurring(design, share, repeats, with_texts=True, metric="spearman"):
    """How often an interval covers the truth, and how often equal systems are told apart."""
    rng, outcomes = np.random.default_rng(0), []
    texts = design.astype(str).tolist() if with_texts else None
    for seed in range(repeats):
        gold, (a, b) = simulate(rng, design, share, 2)
        found = getattr(strlib, metric)(a, gold, 1000, seed, texts=texts)
        p = strlib.compare(a, b, gold, 1000, seed, texts=texts, metric=metric).p
        outcomes.append(
            (found.low <= (TRUTH if metric == "spearman" else 0.6) <= found.high, p < 0.05)
        )
    return np.mean(outcomes, axis=0)


def evaluated(rng, languages, pairs, systems, seed, spoilt=0):
    """`strlib.evaluate` on simulated predictions, of which the first `spoilt` are noise."""
    size = languages * pairs
    gold, scores = simulate(rng, np.arange(2 * size).reshape(2, -1), 0, systems)
    scores[:spoilt] = rng.normal(size=(spoilt, size))
    names = np.arange(size).astype(str)
    corpus = pd.DataFrame({"pair_id": names, "text1": names, "text2": names, "score": gold})
    corpus["language"] = (np.arange(size) // pairs).astype(str)
    tables = {str(n): each for n, each in enumerate(scores)}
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


def rates(tables):
    """From the last language of tables of two systems: coverage for the first, and alarms."""
    rows = [(table.iloc[-2], table.iloc[-1]) for table in tables]
    return np.mean([(a.low <= a.truth <= a.high, b.p < 0.05) for a, b in rows], axis=0)


def translations(repeats, languages=8, pairs=150, pooled=False):
    """The same pairs in each language. Most of a system's error on a pair is the same in all."""
    rng, tables = np.random.default_rng(0), []
    for seed in range(repeats):
        gold, common = rng.normal(size=pairs), rng.normal(size=(2, 1, pairs))
        noise = np.sqrt(0.8) * common + np.sqrt(0.2) * rng.normal(size=(2, languages, pairs))
        a, b = (0.6 * gold + 0.8 * noise).reshape(2, -1)
        names = np.repeat(np.arange(languages), pairs).astype(str)
        corpus = pd.DataFrame({"score": np.tile(gold, languages), "language": names})
        found = strlib.evaluate({"a": a, "b": b}, corpus, baseline="a", resamples=1000, seed=seed)
        tables.append((found.pooled() if pooled else found).table.assign(truth=TRUTH))
    return rates(tables)


def several_runs(repeats, runs, pairs=500, spread=0.04, gap=0):
    """Two methods whose runs' correlations vary by `spread`, and differ by `gap` spreads."""
    rng, tables = np.random.default_rng(0), []
    for seed in range(repeats):
        gold, noise = rng.normal(size=(2, pairs))  # With one noise, the pairs add little to a gap.
        levels = 0.6 + spread * (rng.normal(size=(2, runs, 1)) + np.array([[[0]], [[gap]]]))
        a, b = map(list, levels * gold + np.sqrt(1 - levels**2) * noise)
        options = {"baseline": "a", "metric": "pearson", "resamples": 1000, "seed": seed}
        tables.append(strlib.evaluate({"a": a, "b": b}, gold, **options).table.assign(truth=0.6))
    return rates(tables)


def show(name, found):
    print(f"| {name} |", " | ".join(map("{:.1%}".format, found)), "|", flush=True)


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 2000
    print("| Design | Share | Coverage | False alarms | Coverage, no texts | Alarms, no texts |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, design in DESIGNS.items():
        for share in (0, 0.2, 0.5):
            both = [*recurring(design, share, repeats), *recurring(design, share, repeats, False)]
            show(f"{name} | {share}", both)
    print("\n| Design | Coverage | False alarms |\n|---|--:|--:|")
    for name, design in DESIGNS.items():
        show(f"Pearson: {name.lower()}", recurring(design, 0.2, repeats, metric="pearson"))
    show("The mean of 8 translations", translations(repeats // 2))
    show("The same, pooled", translations(repeats // 2, pooled=True))
    for runs in (3, 5, 10):
        show(f"{runs} runs", several_runs(repeats // 2, runs))
    found = several_runs(repeats // 2, 5, gap=3)[1]
    print(f"\nWith five runs, a gap of three standard deviations is found: {found:.1%}")
    print(f"\nAn alarm among 15 equal systems: {alarms_among(15, repeats):.1%}")
    print(f"A useless system among 40 is found: {alarms_among(40, repeats // 20, 1):.1%}")
    print(f"The interval on a mean of five languages covers: {mean_coverage(repeats):.1%}")
