"""Run each system in each language, and compare them."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from strlib import corpora
from strlib.corpora import Corpus
from strlib.corpora.predictions import Predictions
from strlib.errors import NotApplicable, StrlibError, check_choice
from strlib.evaluation.comparison import MEAN, Method, Scored, link_translations
from strlib.evaluation.contenders import Runs, by_name
from strlib.evaluation.experiment import Experiment, Run
from strlib.evaluation.results import Results
from strlib.names import listed
from strlib.progress import progress
from strlib.stats import RESAMPLES
from strlib.systems.naming import check_effect, takes

NO_SCORES = "there are no varied gold scores"


def evaluate(
    systems: Any,
    corpus: str | Path | pd.DataFrame = "semrel",
    languages: str | Iterable[str] | None = None,
    split: str | None = None,
    baseline: str | None = None,
    *,
    metric: str = "spearman",
    seeds: int | Iterable[int] | None = None,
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

    `metric` is `spearman` or `pearson`. With `seeds`, a number or a list, each system that takes a
    seed has a run for each. In a dict, a list of predictions is several runs too.
    """
    material = Corpus(corpus, read_options)
    if split:
        check_choice("split", split, corpora.SPLITS)
    experiments = [
        Experiment(material, language, split or "", encoder or "", resamples, seed, metric)
        for language in dict.fromkeys(listed(() if languages is None else languages))
        or material.languages
    ]
    last = max((each.split for each in experiments), key=corpora.SPLITS.index)
    named = by_name(systems, last)
    scorers = [system for system in named.values() if not isinstance(system, Predictions | Runs)]
    for each in scorers:  # Find each now, so that a wrong name does not wait for the others.
        takes(each, "seed")
    check_effect(scorers, "these systems", encoder=encoder or None, seed=seeds)
    results = evaluate_on(experiments, named, baseline, seeds=seeds)
    if results.table.empty:
        first = experiments[0]
        if first.split in first.splits and not first.is_scored():
            raise NotApplicable(
                f"{NO_SCORES} in {first.read_note()[0]}. "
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
    seeds: int | Iterable[int] | None = None,
) -> Results:
    """The same on experiments at hand. `on_failure` turns an error into a reason to skip."""
    if baseline:
        check_choice("baseline", baseline, named)
    if len(experiments) > 1 and MEAN in (each.language for each in experiments):
        raise StrlibError(f"a language is called {MEAN}, as the mean over them is: rename it")
    first = experiments[0]
    each_seed = list(
        range(first.seed, first.seed + seeds) if isinstance(seeds, int) else seeds or []
    )
    if seeds is not None and not 0 < len(each_seed) == len(set(each_seed)):
        raise StrlibError("seeds must be a number from 1 up, or a list of different seeds")
    runs: dict[Experiment, dict[str, list[Run]]] = {experiment: {} for experiment in experiments}
    skipped = []
    tasks = list(product(experiments, named))
    for experiment, name in progress(tasks, desc="Predicting", leave=False):
        try:
            runs[experiment][name] = _runs(experiment, name, named[name], split, each_seed)
        except NotApplicable as reason:
            skipped.append((name, experiment.language, str(reason)))
        except Exception as error:
            if not on_failure:
                raise
            skipped.append((name, experiment.language, on_failure(name, error)))
    runs = {experiment: own for experiment, own in runs.items() if own}
    languages = [_scored(experiment, own, split) for experiment, own in runs.items()]
    link_translations(languages)
    read_notes = []
    for experiment, own in runs.items():
        read_notes += [
            *experiment.read_note(split),
            *(run.read_note for run in chain(*own.values())),
        ]
    return Results(
        languages,
        Method(first.metric, first.resamples, first.seed),
        baseline or None,
        _predictions(runs, split),
        pd.DataFrame(skipped, columns=["system", "language", "reason"]),
        list(filter(None, dict.fromkeys(read_notes))),
        all(experiment.split_name(split) for experiment in runs),
        first.corpus.source == "sample",
    )


def _runs(
    experiment: Experiment, name: str, system: Any, split: str, seeds: list[int]
) -> list[Run]:
    if not experiment.is_scored(split):
        raise NotApplicable(NO_SCORES)
    if isinstance(system, Runs):
        runs = [experiment.run(each, split, name) for each in system]
    elif seeds and not isinstance(system, Predictions) and takes(system, "seed"):
        runs = [experiment.run(system, split, name, seed) for seed in seeds]
    else:
        runs = [experiment.run(system, split, name)]
    for run in runs:
        experiment.of_scored(run, split)  # It refuses constant scores.
    return runs


def _scored(experiment: Experiment, runs: dict[str, list[Run]], split: str) -> Scored:
    language, split = experiment.language, split or experiment.split
    pairs = experiment.corpus.load(language, split, with_others=True).dropna(subset="score")
    sides = [
        pairs.get(side, f"{language} {side} " + pairs["pair_id"]) for side in ("text1", "text2")
    ]
    common: dict[str, object] = {
        "corpus": experiment.corpus.name,
        "resamples": experiment.resamples,
    }
    common |= {} if experiment.metric == "spearman" else {"metric": experiment.metric}
    scores, settings = {}, {}
    for name, own in runs.items():
        scores[name] = np.array([experiment.of_scored(run, split) for run in own])
        each = [{"seed": run.seed} | run.system.settings() for run in own]
        values = {key: dict.fromkeys(str(one.get(key)) for one in each) for key in each[0]}
        settings[name] = {key: "+".join(values[key]) for key in values} | common
        settings[name] |= {"runs": len(own)} if len(own) > 1 else {}
    return Scored(language, split, pairs, np.array(sides, object), scores, settings)


def _predictions(runs: dict[Experiment, dict[str, list[Run]]], split: str) -> pd.DataFrame:
    """Where a system has several runs, a column numbers them."""
    tables = [
        experiment.load(split)[["pair_id"]].assign(
            system=name, language=experiment.language, run=number, prediction=run.scores
        )
        for experiment, own in runs.items()
        for name in own
        for number, run in enumerate(own[name], 1)
    ]
    table = pd.concat(tables or [pd.DataFrame()], ignore_index=True)
    table = table.reindex(columns=["system", "language", "pair_id", "prediction", "run"])
    return table if (table["run"] > 1).any() else table.drop(columns="run")
