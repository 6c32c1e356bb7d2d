"""What each part of our stronger systems adds, and how far their scores can be trusted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from strlib import systems
from strlib.analyses import published
from strlib.analyses.material import texts_of, unordered
from strlib.evaluation.experiment import FEWEST_SCORED, Experiment
from strlib.ngrams import similarity
from strlib.stats import contrasts, rho, spearman
from strlib.systems import supervised
from strlib.systems.lexical import Lexical
from strlib.systems.supervised import KERNELS, Supervised
from strlib.systems.unsupervised import Unsupervised

Steps = dict[str, np.ndarray]  # Scores after each ingredient is added to those before it.
FEWEST_TO_JUDGE = 20  # Scored pairs.
FAMILIARITY = ["split", "learned_from", "pairs", "n", "spearman", "low", "high"]
TRACKS = {"lexical": "B", "unsupervised": "B", "supervised": "A", "crosslingual": "C"}
# The languages over which others have published a mean.
TRACK_LANGUAGES = {
    "A": "amh arq ary eng hau kin mar tel",
    "B": "afr amh arb arq ary eng hau hin ind kin pan",
    "C": "afr amh arb arq ary hau hin ind kin",
}


def development(experiment: Experiment) -> pd.DataFrame:
    """The pairs on which ingredients are judged: train and dev, unless those hold too few."""
    splits = [s for s in experiment.splits if s != "test" and experiment.is_scored(s)]
    if sum(experiment.load(s)["score"].count() for s in splits) < FEWEST_TO_JUDGE:
        splits = [experiment.split]
    pairs = pd.concat(experiment.load(s).assign(split=s) for s in splits)
    chosen = supervised.shuffled(pairs.dropna(subset="score"), experiment.seed)
    return chosen.head(supervised.TUNING_PAIRS)


def lexical_steps(pairs: pd.DataFrame) -> Steps:
    texts, full = texts_of(pairs), Lexical()
    return {
        "satlab": similarity(*texts),
        "rarity, within words": replace(full, folding=False, co_occurrence=False).predict(*texts),
        "folding": replace(full, co_occurrence=False).predict(*texts),
        "loyalty": full.predict(*texts),
    }


def unsupervised_steps(encoder: str, pairs: pd.DataFrame) -> Steps:
    systems = {
        "lexical": Unsupervised(encoder, share=0),
        "encoder": Unsupervised(encoder, whitening=False, alignment=False, share=0.5),
        "whitening": Unsupervised(encoder, alignment=False, share=0.5),
        "alignment": Unsupervised(encoder, share=0.5),
        "trust": Unsupervised(encoder),
    }
    return {name: system.predict(*texts_of(pairs)) for name, system in systems.items()}


def supervised_steps(encoder: str, pairs: pd.DataFrame) -> Steps:
    """Each pair is predicted from all the others."""
    systems = {
        name: Supervised(encoder or supervised.ENCODERS[0], kernels=KERNELS[:count])
        for count, name in enumerate(["measures", *KERNELS])
    }
    if not encoder:
        systems["second encoder"] = Supervised()
    return {name: system.leave_one_out(pairs) for name, system in systems.items()}


def neural_steps(experiment: Experiment, pairs: pd.DataFrame, names: list[str]) -> dict[str, Steps]:
    """The steps of each of the systems in `names` that uses an encoder."""
    if "unsupervised" not in names:
        return {}
    encoder = experiment.encoder
    steps = {"unsupervised": unsupervised_steps(encoder or supervised.ENCODERS[0], pairs)}
    base = {"unsupervised": steps["unsupervised"]["trust"]}
    if "crosslingual" in names:
        scores = experiment.fitted("crosslingual").predict(*texts_of(pairs))
        steps["crosslingual"] = base | {"other languages": scores}
    if "supervised" in names and supervised.can_teach(pairs):
        steps["supervised"] = base | supervised_steps(encoder, pairs)
    return steps


def gains(experiment: Experiment, pairs: pd.DataFrame, steps: dict[str, Steps]) -> pd.DataFrame:
    """A row for each ingredient: the score with it, and the paired gain over the step before."""
    tables = []
    for system, scores in steps.items():
        each, names = np.eye(len(scores)), list(scores)
        weights = dict(zip(names[1:], np.diff(each, axis=0), strict=True))
        settings = pairs["score"], weights, experiment.resamples, experiment.seed
        table = contrasts(list(scores.values()), *settings)
        reached = [rho(scores[name], pairs["score"]) for name in names[1:]]
        tables.append(table.assign(system=system, before=names[:-1], spearman=reached))
    table = pd.concat(tables, ignore_index=True)
    table = table.rename(columns={"name": "ingredient", "value": "difference"})
    table = table.assign(split="+".join(sorted(set(pairs["split"]))), n=len(pairs))
    return table["system ingredient before split n spearman difference low high p".split()]  # noqa: SIM905


def familiarity(experiment: Experiment) -> pd.DataFrame:
    """`supervised` with and without dev, and with and without the pairs that it has met."""
    known, pairs = experiment.training(), experiment.pairs
    learned = {" and ".join(known["split"].unique()): experiment.predict("supervised")}
    if supervised.can_teach(train := known[known["split"] == "train"]) and len(train) < len(known):
        system = systems.learn(
            systems.create("supervised", experiment.encoder, experiment.seed), train
        )
        every = experiment.load()
        learned["train"] = system.predict(*texts_of(every))[every["score"].notna()]
    met_pairs = set(unordered(known))
    met_texts = set().union(*met_pairs)
    own_pairs = unordered(pairs)
    subsets = {
        "all": np.ones(len(pairs), bool),
        "new pairs": np.array([pair not in met_pairs for pair in own_pairs]),
        "new sentences": np.array([pair.isdisjoint(met_texts) for pair in own_pairs]),
    }
    rows = []
    for source, scores in learned.items():
        for subset, kept in subsets.items():
            gold, row = pairs["score"][kept], (experiment.split, source, subset, kept.sum())
            if len(gold) >= FEWEST_SCORED and gold.nunique() > 1 and np.ptp(scores[kept]) > 0:
                found = spearman(scores[kept], gold, experiment.resamples, experiment.seed)
                row += (found.value, found.low, found.high)  # type: ignore[assignment]
            rows.append(dict(zip(FAMILIARITY, row, strict=False)))
    return pd.DataFrame(rows, columns=FAMILIARITY)


def coverage(experiment: Experiment) -> pd.DataFrame:
    """How often a label falls inside `supervised`'s predictive interval, and how wide those are."""
    rows = []
    for split in experiment.reported_splits:
        if experiment.applicable(["supervised"], split)[0]:
            pairs, system = experiment.load(split), experiment.fitted("supervised", split)
            _, low, high = system.predict_interval(*texts_of(pairs))  # type: ignore[attr-defined]
            scored = pairs["score"].notna()
            inside, width = pairs["score"].between(low, high)[scored], (high - low)[scored]
            rows.append((split, len(inside), supervised.LEVEL, inside.mean(), width.mean()))
    return pd.DataFrame(rows, columns=["split", "n", "level", "coverage", "width"])


def standings(scores: pd.DataFrame, language: str) -> pd.DataFrame:
    """Our test scores among the published ones of their tracks, best first."""
    theirs = published.read("scores")
    ours = scores[scores["system"].isin(list(TRACKS))].rename(columns={"system": "team"})
    ours = ours.assign(track=ours["team"].map(TRACKS), kind="ours")
    theirs = theirs[(theirs["language"] == language) & theirs["track"].isin(ours["track"])]
    table = pd.concat([theirs, ours[ours["track"].isin(theirs["track"])]])
    table = table.sort_values(["track", "spearman"], ascending=[True, False], ignore_index=True)
    return table[["track", "team", "kind", "spearman", "low", "high"]]


def track_means(scores: pd.DataFrame) -> pd.DataFrame:
    """From `scores.csv`: each system's mean over its track's languages, empty if one is missing."""
    table = scores.pivot_table("spearman", ["system", "language"], "split")
    means = {
        system: table.loc[system].reindex(TRACK_LANGUAGES[track].split()).mean(skipna=False)
        for system, track in TRACKS.items()
        if system in table.index
    }
    return pd.DataFrame(means).T.rename_axis("system")
