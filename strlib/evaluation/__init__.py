"""Compare systems over languages on one split: a headline table, an ablation or a sweep alike."""

from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from strlib import corpora
from strlib.corpora import Corpus
from strlib.corpora.predictions import Predictions
from strlib.errors import NotApplicable, StrlibError, check_choice
from strlib.evaluation.comparison import MEAN, Comparison, mean_of
from strlib.evaluation.contenders import by_name
from strlib.evaluation.experiment import Experiment
from strlib.evaluation.results import Results
from strlib.names import listed
from strlib.stats import RESAMPLES
from strlib.stats.resampled import Resampled
from strlib.systems import takes

__all__ = ["MEAN", "Experiment", "Results", "evaluate", "evaluate_on"]

NO_SCORES = "there are no varied gold scores"


def evaluate(
    systems: Any,
    corpus: str | Path | pd.DataFrame = "semrel",
    languages: str | Iterable[str] | None = None,
    split: str | None = None,
    baseline: str | None = None,
    *,
    encoder: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    read_options: Mapping[str, str] | None = None,
) -> Results:
    """Score each system in each language, with intervals and paired tests.

    `systems` is a list, or a dict that names them. A system is a name such as `satlab(longest=3)`,
    a class, an instance, a function, a saved model, or predictions in a file, a folder or a table.
    `corpus` is `semrel`, `sample`, a folder, a file or a table. Without a `split`, each language
    is evaluated on its last one with scores. Without a `baseline`, the best takes its place.
    """
    material = Corpus(corpus, read_options)
    if split:
        check_choice("split", split, corpora.SPLITS)
    experiments = [
        Experiment(material, language, split or "", encoder or "", resamples, seed)
        for language in dict.fromkeys(listed(() if languages is None else languages))
        or material.languages
    ]
    last = max((each.split for each in experiments), key=corpora.SPLITS.index)
    named = by_name(systems, last)
    scorers = [system for system in named.values() if not isinstance(system, Predictions)]
    # This finds every system now, so a mistake in the last name does not wait for the others.
    with_encoder = [system for system in scorers if takes(system, "encoder")]
    if encoder and not with_encoder:
        raise StrlibError("the encoder would have no effect on these systems: leave it out")
    results = evaluate_on(experiments, named, baseline)
    if results.table.empty:
        first = experiments[0]
        if first.split in first.splits and not first.is_scored():
            raise NotApplicable(
                f"{NO_SCORES} in {first.account()[0]}. "
                f"Pass {material.options.spell('score')} to choose them"
            )
        reasons = results.skipped.drop_duplicates("reason").head(3).itertuples()
        raise NotApplicable("; ".join(f"{row.system}: {row.reason}" for row in reasons))
    return results


def evaluate_on(
    experiments: list[Experiment], named: dict[str, Any], baseline: str | None, split: str = ""
) -> Results:
    """The same on experiments that are at hand, with what they have fitted and predicted."""
    if baseline:
        check_choice("baseline", baseline, named)
    if len(experiments) > 1 and MEAN in (each.language for each in experiments):
        raise StrlibError(f"a language is called {MEAN}, as the mean over them is: rename it")
    usable: dict[Experiment, list[str]] = {experiment: [] for experiment in experiments}
    skipped = []
    steps = list(product(experiments, named))
    for experiment, name in tqdm(steps, "Predicting", leave=False, delay=5):
        try:
            if not experiment.is_scored(split):
                raise NotApplicable(NO_SCORES)
            experiment.predict(named[name], split)
            usable[experiment].append(name)
        except NotApplicable as reason:
            skipped.append((name, experiment.language, str(reason)))

    comparisons, predictions, accounts = [], [], []
    for experiment, names in usable.items():
        if names:
            comparisons.append(_compare(experiment, {name: named[name] for name in names}, split))
            ids = experiment.load(split)["pair_id"]
            predictions += [
                (name, experiment.language, ids, experiment.predict_all(named[name], split))
                for name in names
            ]
            accounts += experiment.account(split)
    if len(comparisons) > 1 and (mean := mean_of(comparisons)):
        comparisons.append(mean)
    return Results(
        comparisons, baseline or None, predictions, skipped, list(dict.fromkeys(accounts))
    )


def _compare(experiment: Experiment, named: dict[str, Any], split: str) -> Comparison:
    pairs = experiment.load(split).dropna(subset="score")
    resampled = Resampled.correlations(
        {name: experiment.predict(system, split) for name, system in named.items()},
        pairs["score"].to_numpy(),
        experiment.resamples,
        experiment.seed,
        (pairs["text1"].tolist(), pairs["text2"].tolist()) if "text1" in pairs else None,
    )
    common = {"corpus": experiment.corpus.name, "resamples": experiment.resamples}
    settings = {
        name: {"seed": experiment.seed} | experiment.fitted(system, split).settings() | common
        for name, system in named.items()
    }
    return Comparison(
        experiment.language,
        split or experiment.split,
        experiment.split_name(split),
        len(pairs),
        resampled,
        settings,
    )
