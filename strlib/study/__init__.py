"""What every notebook does first and last: find its material, and save what it found."""

from functools import cached_property
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, display

from strlib import plots
from strlib.corpora import Corpus
from strlib.corpora.predictions import Predictions
from strlib.errors import NotApplicable, check_choice
from strlib.evaluation import Experiment, Results, evaluate_on
from strlib.evaluation.contenders import by_name, find_submissions
from strlib.evaluation.results import SCORE
from strlib.evaluation.views import latex_table, latex_text
from strlib.files import DATA, replacing, resolve, write_text
from strlib.names import distinct_slugs, listed, parse_assignments, slug
from strlib.reading.cells import arrow, strings
from strlib.reading.writing import as_text, write_predictions
from strlib.registry import SYSTEMS
from strlib.study import narrative
from strlib.study.narrative import plain, say
from strlib.study.parameters import Parameters

FEWEST_TO_ANALYSE = 20  # Scored pairs.
TOO_FEW = f"it needs at least {FEWEST_TO_ANALYSE} pairs with varied gold scores"


class Study(Parameters):
    @cached_property
    def options(self) -> dict[str, str]:
        """The reading options."""
        return parse_assignments(self.read_options, "a reading option is NAME=VALUE")

    @cached_property
    def experiments(self) -> list[Experiment]:
        """The notebook's language, or each of its languages."""
        corpus = Corpus(self.corpus, self.options)
        return [
            Experiment(corpus, language, self.split, self.encoder, self.resamples, self.seed)
            for language in dict.fromkeys(
                listed(self.language or self.languages) or corpus.languages
            )
        ]

    @property
    def experiment(self) -> Experiment:
        """The material of a notebook of one language."""
        check_choice("language", self.language, self.experiments[0].corpus.languages)
        return self.experiments[0]

    @cached_property
    def submitted(self) -> dict[str, Predictions]:
        return find_submissions(self.submissions)

    @cached_property
    def own_systems(self) -> dict[str, Any]:
        """The user's systems and submissions, by name: they join every comparison."""
        named = by_name(listed(self.systems), "test") if self.systems else {}
        return named | self.submitted

    @property
    def subject(self) -> tuple[str, Any]:
        """The name of the notebook's one `system`, and what it stands for."""
        if self.system in self.own_systems:
            return self.system, self.own_systems[self.system]
        return next(iter(by_name(self.system, "test").items()))

    @property
    def source(self) -> str:
        names = {"semrel": "SemRel2024", "sample": "the model-labelled sample"}
        return names.get(self.corpus) or self.experiments[0].corpus.name

    def introduce(self, needs_scores: bool = True) -> Experiment:
        """Say what a notebook of one language is about to analyse, or stop if it cannot."""
        experiment = self.experiment
        scored, total = len(experiment.pairs), len(experiment.load())
        if needs_scores and not _can_analyse(experiment):
            raise NotApplicable(TOO_FEW)
        say(
            f"This is **{plain(experiment.title)}**:",
            f"{scored:,} scored pairs from {plain(self.source)}.",
            f"Another {total - scored:,} have no score, and are not evaluated."
            if total > scored
            else "",
        )
        return experiment

    def introduce_languages(self, fewest: int = 2) -> list[Experiment]:
        """The same across languages. From here on, the study has those with enough scores."""
        if len(self.experiments[0].corpus.languages) < fewest:
            raise NotApplicable("it compares languages, and this corpus has only one")
        usable = list(filter(_can_analyse, self.experiments))
        if not usable:
            raise NotApplicable(TOO_FEW)
        others = [each.name for each in self.experiments if each not in usable]
        say(
            f"The pairs come from {plain(self.source)}:",
            f"{narrative.listing(each.title for each in usable)}.",
            f"There are too few scores in {narrative.listing(others)}." if others else "",
        )
        self.experiments = usable
        return usable

    def evaluate(self, systems: Any, baseline: str | None = None, split: str = "") -> Results:
        """`strlib.evaluate` with this notebook's corpus, languages, split, encoder and seed."""
        return evaluate_on(self.experiments, by_name(systems), baseline, split)

    def record(self, names: list[str], baseline: str, with_own: bool = True) -> Results:
        """Evaluate these and the user's systems, and keep their scores and test predictions."""
        experiment = self.experiment
        named = by_name(names) | (self.own_systems if with_own else {})
        results = self.evaluate(named, baseline)
        tables = [results.table]
        if experiment.split == "test" and "dev" in experiment.splits:
            tables.append(self.evaluate(named, baseline, "dev").table)
        if len(scores := pd.concat(tables)):
            self.save(scores[[*SCORE, "signature"]], "scores")
        # The report compares the systems of all notebooks from these two.
        self._write(results.predictions.assign(split=experiment.split), "evaluated.csv")
        self._write(results.skipped, "left_out.csv")
        folders = distinct_slugs([*SYSTEMS, *named])
        for name, system in named.items():
            if not isinstance(system, Predictions):
                self._save_predictions(system, folders[name])
        return results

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
        self._write(table, f"results/{name}.csv")

    def tabulate(self, table: pd.DataFrame, name: str, digits: int = 3, **headings: str) -> None:
        """Save a table, and show it under plain headings with links to its CSV and its LaTeX."""
        self.save(table, name)
        cells = narrative.readable(table, digits, **headings).map(latex_text)
        self.save_latex(latex_table(cells.rename(columns=latex_text)), name)
        narrative.table(table, digits, [f"results/{name}.csv", f"results/{name}.tex"], **headings)

    def report(self, results: Results, name: str) -> None:
        """Show results with a link to the table for a paper, and to the CSV if one was saved."""
        if len(results.table):
            self.save_latex(results.to_latex(), name)
        files = [
            path.relative_to(self.folder).as_posix()
            for path in self.folder.glob(f"results/{name}.*")
        ]
        display(results, metadata={"strlib": {"files": sorted(files)}})

    def save_latex(self, text: str, name: str) -> None:
        write_text(self.folder / "results" / f"{name}.tex", text)

    def show(self, drawn: Any, name: str, caption: str | None = None) -> None:
        """Caption a figure with the material behind it, save it as PNG and PDF, and show it."""
        if caption is None:
            caption = f"Data: {self.source}"
            if self.language:
                experiment = self.experiment
                caption = f"{experiment.title}, {len(experiment.pairs):,} scored pairs. {caption}"
        if self.corpus == "sample" and self.source in caption:
            caption = f"SAMPLE, not a result. {caption}"
        figure, png = plots.figure_of(drawn), self.folder / "figures" / f"{name}.png"
        plots.save(figure, png, caption)
        plt.close(figure)
        width, alt = int(figure.get_figwidth() * 90), f"{name.replace('_', ' ')}. {caption}"
        links = {"strlib": {"files": [f"figures/{name}.pdf"]}}
        display(Image(png.read_bytes(), width=width, alt=alt), metadata=links)

    def _write(self, table: pd.DataFrame, file: str) -> None:
        write_text(self.folder / file, table.to_csv(index=False, lineterminator="\n"))

    def _save_predictions(self, system: Any, folder: str) -> None:
        experiment = self.experiment
        try:
            ids, scores = experiment.load("test")["pair_id"], experiment.predict_all(system, "test")
        except NotApplicable:  # There is no test split, or the results have given the reason.
            return
        path = self.folder / "results" / "predictions" / folder / f"pred_{slug(self.language)}.csv"
        with replacing(path) as scratch, scratch.open("wb") as file:
            write_predictions(file, [{"PairID": strings(ids), "Pred_Score": arrow(scores)}])


def _can_analyse(experiment: Experiment) -> bool:
    has_split = experiment.split in experiment.splits
    return has_split and experiment.is_scored() and len(experiment.pairs) >= FEWEST_TO_ANALYSE
