"""The YSP paper's two tables, and its claim about the least related pairs."""

from pathlib import PurePath

import numpy as np
import pandas as pd

from strlib import systems
from strlib.analyses import published
from strlib.analyses.material import percentiles, sentences, texts_of
from strlib.analyses.rank_errors import unbiased
from strlib.evaluation import Experiment
from strlib.names import listed
from strlib.neural import DEFAULT_ENCODER, Encoder
from strlib.neural.encoder import unknown_share
from strlib.stats import has_ranking, spearman
from strlib.stats.recurrence import standard_errors
from strlib.systems.ysp import YSP

# Short names for Table 2. distiluse was distilled from multilingual USE; it is not the paper's USE.
ENCODERS = {
    "BERT": "google-bert/bert-base-uncased",
    "RoBERTa": "FacebookAI/roberta-base",
    "distiluse": "sentence-transformers/distiluse-base-multilingual-cased-v2",
    "LaBSE": "sentence-transformers/LaBSE",
    "USE": "https://tfhub.dev/google/universal-sentence-encoder/4",
}
# Table 2 ranks held-out pairs, which the number of training pairs cannot change.
TABLE2_TRAINING_PAIRS = 64


def label(encoder: Encoder) -> str:
    short = {name: short for short, name in ENCODERS.items()}
    return short.get(encoder.name) or PurePath(encoder.name).name or encoder.name


def table1(experiment: Experiment, system: YSP) -> pd.DataFrame:
    """One fitted system on the held-out 20%, dev and test. The published figures are USE's."""
    reached = experiment.splits[1 : experiment.splits.index(experiment.split) + 1]
    parts = {split: experiment.load(split).dropna(subset="score") for split in reached}
    parts = {"held-out": system.held_out} | {k: pairs for k, pairs in parts.items() if len(pairs)}
    table = pd.DataFrame(_row(experiment, row, system, pairs) for row, pairs in parts.items())
    return table.assign(published=table["row"].map(_paper(experiment, 1)))


def table2(experiment: Experiment, rivals: str | list[str]) -> pd.DataFrame:
    """Each encoder on the held-out 20%, even one that cannot read the language."""
    rows, own = [], experiment.encoder or DEFAULT_ENCODER
    for name in dict.fromkeys(ENCODERS.get(name, name) for name in [*listed(rivals), own]):
        encoder = Encoder(name, strict=False)
        system = YSP(encoder, experiment.seed, most_pairs=TABLE2_TRAINING_PAIRS)
        system.fit(experiment.training())
        counts = encoder.tokens(system.prepare(sentences(system.held_out)))
        reading = {
            "tokens": counts["tokens"].mean(),
            "unknown": unknown_share(counts),
            "truncated": counts["truncated"].sum(),
        }
        rows.append(_row(experiment, label(encoder), system, system.held_out) | reading)
    table = pd.DataFrame(rows)
    return table.assign(published=table["row"].map(_paper(experiment, 2)))


def hardest(pairs: pd.DataFrame, predicted: np.ndarray, seed: int = 0) -> pd.DataFrame:
    """How much larger the absolute error is on the least related fifth, with its 95% interval.

    `unbiased` is the same for a system that is as good, but makes only random errors.
    """
    gold = pairs["score"]
    least = (gold <= gold.quantile(0.2)).to_numpy()
    most = (gold >= gold.quantile(0.8)).to_numpy() & ~least
    ranks = percentiles(pd.Series(predicted)).to_numpy()
    scales = {"score": (gold, predicted), "rank": (percentiles(gold), ranks)}
    rows = []
    for measure, (labels, scores) in scales.items():
        errors = abs(scores - labels.to_numpy())
        expected = abs(unbiased(gold, scores, seed) - labels.to_numpy()).mean(axis=0)
        for against, control in {"all other pairs": ~least, "the most related fifth": most}.items():
            if min(least.sum(), control.sum()) > 1:
                weights = least / least.sum() - control / control.sum()
                centres = np.where(least, errors[least].mean(), errors[control].mean())
                influences = weights * (errors - centres)
                half = 1.96 * standard_errors(influences[None], texts_of(pairs))[0]
                gap = weights @ errors
                rows.append((measure, against, gap, gap - half, gap + half, weights @ expected))
    return pd.DataFrame(
        rows, columns=["measure", "against", "difference", "low", "high", "unbiased"]
    )


def _paper(experiment: Experiment, table: int) -> dict[str, float]:
    """This language's column of a published table, by row. Empty where the paper has none."""
    rows = published.read("ysp_tables")
    rows = rows[(rows["table"] == table) & (rows["language"] == experiment.language)]
    is_semrel = experiment.corpus.source == "semrel"
    return rows.set_index("row")["published"].to_dict() if is_semrel else {}


def _row(experiment: Experiment, row: str, system: YSP, pairs: pd.DataFrame) -> dict[str, object]:
    texts, gold = texts_of(pairs), pairs["score"]
    scores = systems.predict(system, *texts)
    figures = dict.fromkeys(["spearman", "low", "high"], np.nan)
    if has_ranking(scores, gold):
        found = spearman(scores, gold, experiment.resamples, experiment.seed, texts=texts)
        figures = {"spearman": found.value, "low": found.low, "high": found.high}
    return {"row": row, "encoder": label(system.encoder), "n": len(pairs)} | figures
