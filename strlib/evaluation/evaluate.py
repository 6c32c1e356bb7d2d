"""Run each system in each language, and compare them."""

from collections.abc import Callable, Iterable, Mapping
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
from strlib.evaluation.experiment import Experiment, Run
from strlib.evaluation.results import Results
from strlib.names import listed
from strlib.stats import RESAMPLES
from strlib.stats.resampled import Resampled
from strlib.systems import takes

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
    experiments: list[Experiment],
    named: dict[str, Any],
    baseline: str | None,
    split: str = "",
    on_failure: Callable[[str, Exception], str] | None = None,
) -> Results:
    """The same on experiments at hand. `on_failure` turns an error into a reason to skip."""
    if baseline:
        check_choice("baseline", baseline, named)
    if len(experiments) > 1 and MEAN in (each.language for each in experiments):
        raise StrlibError(f"a language is called {MEAN}, as the mean over them is: rename it")
    runs: dict[Experiment, dict[str, Run]] = {experiment: {} for experiment in experiments}
    skipped = []
    for experiment, name in tqdm(
        list(product(experiments, named)), "Predicting", leave=False, delay=5
    ):
        try:
            if not experiment.is_scored(split):
                raise NotApplicable(NO_SCORES)
            experiment.of_scored(run := experiment.run(named[name], split, name), split)
            runs[experiment][name] = run
        except NotApplicable as reason:
            skipped.append((name, experiment.language, str(reason)))
        except Exception as error:
            if not on_failure:
                raise
            skipped.append((name, experiment.language, on_failure(name, error)))

    comparisons, predictions, accounts = [], [], []
    for experiment, own in runs.items():
        if own:
            comparisons.append(_compare(experiment, own, split))
            ids = experiment.load(split)["pair_id"]
            predictions += [(name, experiment.language, ids, own[name].scores) for name in own]
            accounts += [
                *experiment.account(split),
                *(run.account for run in own.values() if run.account),
            ]
    if len(comparisons) > 1 and (mean := mean_of(comparisons)):
        comparisons.append(mean)
    return Results(
        comparisons, baseline or None, predictions, skipped, list(dict.fromkeys(accounts))
    )


def _compare(experiment: Experiment, runs: dict[str, Run], split: str) -> Comparison:
    pairs = experiment.load(split).dropna(subset="score")
    resampled = Resampled.correlations(
        {name: experiment.of_scored(run, split) for name, run in runs.items()},
        pairs["score"].to_numpy(),
        experiment.resamples,
        experiment.seed,
        (pairs["text1"].tolist(), pairs["text2"].tolist()) if "text1" in pairs else None,
    )
    common = {"corpus": experiment.corpus.name, "resamples": experiment.resamples}
    settings = {
        name: {"seed": experiment.seed} | run.system.settings() | common
        for name, run in runs.items()
    }
    return Comparison(
        experiment.language,
        split or experiment.split,
        experiment.split_name(split),
        len(pairs),
        resampled,
        settings,
    )
