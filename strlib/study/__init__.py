"""What every notebook does first and last: check its parameters, and save what it found."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Image, display
from matplotlib.axes import Axes

from strlib import corpora
from strlib.errors import NotApplicable, StrlibError, check_choice
from strlib.evaluation.experiment import Experiment
from strlib.files import DATA, replacing, resolve, write_text
from strlib.names import slug
from strlib.plots.theme import add_caption
from strlib.reading import (
    as_text,
    find_submissions,
    parse_assignments,
    write_predictions,
)
from strlib.stats import RESAMPLES
from strlib.study.narrative import say

SCORE_COLUMNS = ["system", "language", "split", "n", "spearman", "low", "high", "signature"]
FEWEST_TO_ANALYSE = 20  # Scored pairs.
TOO_FEW_SCORES = (
    f"it needs at least {FEWEST_TO_ANALYSE} pairs with varied gold scores (see --score)"
)


def _can_analyse(experiment: Experiment) -> bool:
    return experiment.is_scored() and len(experiment.pairs) >= FEWEST_TO_ANALYSE


@dataclass
class Study:
    """A notebook's parameters. Each notebook declares the ones that it uses."""

    notebook: str
    corpus: str = "semrel"
    language: str = ""
    languages: str = ""
    split: str = ""
    system: str = "satlab"
    systems: str = ""
    submissions: str = ""
    neural: bool = False
    encoder: str = ""
    read_options: str = ""
    show_text: bool = False
    resamples: int = RESAMPLES
    seed: int = 0
    results: str = ""
    out: str = ""

    @classmethod
    def begin(cls, notebook: str, variables: Mapping[str, Any]) -> Self:
        """Read the parameters from the notebook's `globals()`."""
        given = {}
        for field in fields(cls)[1:]:
            value = given[field.name] = variables.get(field.name, field.default)
            # papermill passes `-p show_text false` as a string, and any such string is true.
            if type(value) is not (kind := type(field.default)):
                expected = {bool: "True or False", int: "a whole number", str: "text"}[kind]
                raise StrlibError(f"the parameter {field.name} must be {expected}, not {value!r}")
        return cls(notebook, **given)

    def __post_init__(self) -> None:
        if self.corpus not in corpora.BUILT_IN:
            self.corpus = str(resolve(self.corpus))
        by_hand = f"runs/{corpora.folder_name(self.corpus)}/by_hand/{self.notebook}/{self.language}"
        self.folder = resolve(self.out or by_hand)
        self.submitted = find_submissions(self.submissions)
        self._score_rows: list[pd.DataFrame] = []

    @property
    def extra_systems(self) -> list[str]:
        """The user's systems, and this language's submissions: they join every comparison."""
        submitted = self.experiment.submissions if self.language else {}
        return [*self.systems.replace(",", " ").split(), *submitted]

    @cached_property
    def experiment(self) -> Experiment:
        """The material of a per-language notebook."""
        return self._experiment(self.language)

    def _experiment(self, language: str) -> Experiment:
        check_choice("language", language, corpora.languages(self.corpus))
        own = self.submitted[self.submitted["language"] == language.lower()]
        return Experiment(
            *(self.corpus, language, self.split, self.encoder, self.resamples, self.seed),
            parse_assignments(self.read_options, "a reading option is NAME=VALUE"),
            dict(zip(own["name"], own["path"], strict=True)),
        )

    def introduce(self, needs_scores: bool = True) -> Experiment:
        """Say what a per-language notebook is about to analyse, or stop if it cannot."""
        experiment = self.experiment
        scored, total = len(experiment.pairs), len(experiment.load())
        if needs_scores and not _can_analyse(experiment):
            raise NotApplicable(TOO_FEW_SCORES)
        say(
            f"**{experiment.title}**: {scored:,} scored pairs from {self.source}.",
            f"{total - scored:,} more have no score: they are predicted but not evaluated."
            * (total > scored),
        )
        return experiment

    def introduce_languages(self) -> list[Experiment]:
        """The same across languages. Returns those with enough scores to analyse."""
        available = corpora.languages(self.corpus)
        if len(available) < 2:
            raise NotApplicable("it compares languages, and this corpus has only one")
        every = map(self._experiment, self.languages.replace(",", " ").split() or available)
        if not (experiments := list(filter(_can_analyse, every))):
            raise NotApplicable(TOO_FEW_SCORES)
        titles = (f"{e.title}, {len(e.pairs):,} pairs" for e in experiments)
        say(f"From {self.source}: {'; '.join(titles)}.")
        return experiments

    @property
    def source(self) -> str:
        names = {"semrel": "SemRel2024", "sample": "the model-labelled sample"}
        return names.get(self.corpus, corpora.folder_name(self.corpus))

    def evaluate(self, names: list[str], reference: str = "satlab") -> pd.DataFrame:
        """Score systems on the evaluated split and dev. Saves that, and their test predictions."""
        experiment = self.experiment
        names, reasons = experiment.applicable(names)
        for name, reason in reasons.items():
            say(f"`{name}` is left out: {reason}.")
        if "test" in experiment.splits:
            for name in experiment.applicable(names, "test")[0]:
                if name not in experiment.submissions:
                    self._save_predictions(name)
        tables = []
        for split in experiment.reported_splits:
            if usable := experiment.applicable(names, split)[0]:
                tables.append(
                    experiment.scores(usable, reference if reference in usable else None, split)
                )
        if not tables:
            return pd.DataFrame(columns=SCORE_COLUMNS)
        self._score_rows += tables
        rows = pd.concat(self._score_rows).drop_duplicates(["system", "split"])
        self.save(rows[SCORE_COLUMNS], "scores")
        return pd.concat(tables, ignore_index=True)

    def _save_predictions(self, name: str) -> None:
        path = self.folder / "results" / "predictions" / slug(name) / f"pred_{self.language}.csv"
        ids, scores = (
            self.experiment.load("test")["pair_id"],
            self.experiment.predict_all(name, "test"),
        )
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            write_predictions(file, [(ids, {"Pred_Score": scores})])

    def earlier(self, name: str) -> pd.DataFrame:
        """A table from this run, if it made one, then from `data/results`. `origin` says which."""
        paths = {"data/results": DATA / "results" / f"{name}.csv"}
        if self.results and self.corpus == "semrel":  # No other can stand beside published scores.
            paths = {"this run": resolve(self.results) / f"{name}.csv"} | paths
        tables = [
            pd.read_csv(path, keep_default_na=False, na_values=[""]).assign(origin=origin)
            for origin, path in paths.items()
            if path.is_file()
        ]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def save(self, table: pd.DataFrame, name: str) -> None:
        """Keep a table of ids and numbers. The runner joins the tables of all languages."""
        if self.language and "language" not in table:
            table = table.assign(language=self.language)[["language", *table.columns]]
        table = table.assign(**{c: as_text(table[c]) for c in table.select_dtypes("str")})
        text = table.to_csv(index=False, lineterminator="\n")
        write_text(self.folder / "results" / f"{name}.csv", text)

    def show(self, axes: Axes | np.ndarray, name: str, caption: str | None = None) -> None:
        """Caption a figure with the material behind it, save it as PNG and PDF, and show it."""
        figure = np.ravel(axes)[0].figure  # type: ignore[arg-type]
        if caption is None:
            caption = f"Data: {self.source}"
            if self.language:
                pairs = len(self.experiment.pairs)
                caption = f"{self.experiment.title}, {pairs:,} scored pairs. {caption}"
        if self.corpus == "sample" and self.source in caption:
            caption = f"SAMPLE, not a result. {caption}"
        add_caption(figure, caption)
        png = self.folder / "figures" / f"{name}.png"
        for path, undated in [
            (png, {"Software": None}),
            (png.with_suffix(".pdf"), {"CreationDate": None}),
        ]:
            with replacing(path) as scratch:
                figure.savefig(scratch, metadata=undated)
            figure.set_layout_engine("none")  # Laying out is slow, and once is enough.
        plt.close(figure)
        alt = f"{name.replace('_', ' ')}. {caption}"
        display(Image(png.read_bytes(), width=int(figure.get_figwidth() * 90), alt=alt))
