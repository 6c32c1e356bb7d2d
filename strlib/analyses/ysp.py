"""The YSP paper's tables and claims, and what its dense unit can and cannot learn."""

from pathlib import PurePath

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from strlib.analyses import published
from strlib.analyses.material import percentiles, sentences
from strlib.errors import NotApplicable
from strlib.evaluation.experiment import Experiment
from strlib.neural import Encoder
from strlib.neural.encoder import unknown_share
from strlib.stats import rho, spearman
from strlib.systems import predict
from strlib.systems.ysp import YSP, head

# Short names for Table 2. distiluse was distilled from multilingual USE; it is not the paper's USE.
ENCODERS = {
    "BERT": "google-bert/bert-base-uncased",
    "RoBERTa": "FacebookAI/roberta-base",
    "distiluse": "sentence-transformers/distiluse-base-multilingual-cased-v2",
    "LaBSE": "sentence-transformers/LaBSE",
    "USE": "https://tfhub.dev/google/universal-sentence-encoder/4",
}
RIVALS = "BERT,RoBERTa,distiluse"
# Table 2 ranks held-out pairs, which the number of training pairs cannot change.
TABLE2_TRAINING_PAIRS = 64


def label(encoder: Encoder) -> str:
    short = {name: short for short, name in ENCODERS.items()}
    return short.get(encoder.name) or PurePath(encoder.name).name or encoder.name


def paper(experiment: Experiment, table: int) -> dict[str, float]:
    """This language's column of a published table, by row. Empty where the paper has none."""
    rows = published.read("ysp_tables")
    rows = rows[(rows["table"] == table) & (rows["language"] == experiment.language)]
    return rows.set_index("row")["published"].to_dict() if experiment.corpus == "semrel" else {}


def evaluated_pairs(experiment: Experiment, system: YSP) -> dict[str, pd.DataFrame]:
    """The scored pairs behind each row of Table 1."""
    splits = [s for s in ("dev", "test") if s in experiment.splits and experiment.is_scored(s)]
    later = {split: experiment.load(split).dropna(subset="score") for split in splits}
    return {"held-out": system.held_out} | later


def table1(experiment: Experiment, system: YSP) -> pd.DataFrame:
    """One fitted system on the held-out 20%, dev and test. The published figures are USE's."""
    parts = evaluated_pairs(experiment, system)
    table = pd.DataFrame(_row(experiment, row, system, pairs) for row, pairs in parts.items())
    return table.assign(published=table["row"].map(paper(experiment, 1)))


def table2(experiment: Experiment, own: Encoder, rivals: str) -> pd.DataFrame:
    """Each encoder on the held-out 20%, even one that cannot read the language."""
    names = [ENCODERS.get(name.strip(), name.strip()) for name in rivals.split(",") if name.strip()]
    rows = []
    for name in dict.fromkeys([*names, own.name]):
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
    return table.assign(published=table["row"].map(paper(experiment, 2)))


def _row(experiment: Experiment, row: str, system: YSP, pairs: pd.DataFrame) -> dict[str, object]:
    scores, gold = predict(system, pairs["text1"], pairs["text2"]), pairs["score"]
    figures = dict.fromkeys(["spearman", "low", "high"], np.nan)  # For what has no ranking.
    if np.ptp(scores) and np.ptp(gold):
        estimate = spearman(scores, gold, experiment.resamples, experiment.seed)
        figures = {"spearman": estimate.value, "low": estimate.low, "high": estimate.high}
    return {"row": row, "encoder": label(system.encoder), "n": len(pairs)} | figures


def preprocessing_effect(experiment: Experiment, system: YSP) -> pd.DataFrame:
    """`compare_all` of the system with and without its preprocessing, against without."""
    raw = YSP(system.encoder, system.seed, preprocessing=False).fit(experiment.training())
    texts = experiment.pairs["text1"], experiment.pairs["text2"]
    both = {"raw": predict(raw, *texts), "preprocessed": predict(system, *texts)}
    return experiment.compare(both, "raw")


def learning_curve(system: YSP) -> pd.DataFrame:
    """The dense unit, its errors and its held-out Spearman, at the start and after each epoch."""
    curve = pd.DataFrame(system.heads).rename_axis("epoch")
    for name, pairs in {"training": system.kept, "held_out": system.held_out}.items():
        distances, gold = _inputs(system, pairs)
        curve[f"{name}_mse"] = [np.mean((unit(distances) - gold) ** 2) for unit in system.heads]
    curve["spearman"] = [rho(unit(distances), gold) for unit in system.heads]
    return curve.reset_index()


def random_starts(system: YSP, count: int = 40, epochs: int = head.EPOCHS) -> pd.DataFrame:
    """Train as the authors' code does, from random starts: a row for each start and epoch."""
    generator = np.random.default_rng(system.seed)
    training, (distances, gold) = _inputs(system, system.kept), _inputs(system, system.held_out)
    rows = []
    for run in range(count):
        start = head.random_start(generator)
        for epoch, unit in enumerate(head.train(start, *training, run, epochs, keep_sign=False)):
            # The sigmoid keeps the order, but in floating point it can tie large distances.
            rows.append((run, epoch, unit.weight, rho(unit.weight * distances, gold)))
    return pd.DataFrame(rows, columns=["run", "epoch", "weight", "spearman"])


def _inputs(system: YSP, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    distances, gold = system.distances(pairs["text1"], pairs["text2"]), pairs["score"]
    if not (np.ptp(distances) and np.ptp(gold)):
        raise NotApplicable(f"{len(pairs)} of the training pairs all tie, so they have no ranking")
    return distances, system.scale.to_unit(gold)


def errors(gold: pd.Series, predicted: np.ndarray) -> dict[str, pd.Series]:
    """Absolute errors, in the score as the paper looked at them, and in rank as the task does."""
    scores = pd.Series(predicted, gold.index)
    return {"score": abs(scores - gold), "rank": abs(percentiles(scores) - percentiles(gold))}


def hardest(gold: pd.Series, predicted: np.ndarray) -> pd.DataFrame:
    """How much larger the error is on the least related fifth, with Welch's 95% interval.

    A system that hedges errs most at both ends, so the most related fifth is the fair control.
    """
    least = gold <= gold.quantile(0.2)
    controls = {"all other pairs": ~least, "the most related fifth": gold >= gold.quantile(0.8)}
    rows = []
    for measure, error in errors(gold, predicted).items():
        for against, control in controls.items():
            ours, theirs = error[least], error[control & ~least]
            if min(len(ours), len(theirs)) > 1:
                low, high = ttest_ind(ours, theirs, equal_var=False).confidence_interval()
                rows.append((measure, against, ours.mean() - theirs.mean(), low, high))
    return pd.DataFrame(rows, columns=["measure", "against", "difference", "low", "high"])


def likeness_to_overlap(experiment: Experiment) -> pd.DataFrame:
    """How closely each submission, and our `ysp`, ranks the test pairs as word overlap does."""
    overlap = experiment.predict_all("overlap", "test")
    rows = []
    for name in [*experiment.submissions, "ysp"]:
        scores = experiment.predict_all(name, "test")
        estimate = spearman(scores, overlap, experiment.resamples, experiment.seed)
        rows.append((name, len(scores), estimate.value, estimate.low, estimate.high))
    return pd.DataFrame(rows, columns=["system", "n", "spearman", "low", "high"])
