"""What every notebook does first and last: find its material, and save what it found."""

import os
import sys
import sysconfig
import traceback
from dataclasses import replace
from functools import cached_property
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, display
from matplotlib.text import Text

from strlib import plots
from strlib.corpora import BUILT_IN, Corpus
from strlib.corpora.predictions import Predictions
from strlib.errors import NotApplicable, check_choice
from strlib.evaluation import Experiment, Results, evaluate_on, latex
from strlib.evaluation.contenders import by_name, find_submissions
from strlib.evaluation.experiment import Run
from strlib.evaluation.results import PLACE
from strlib.files import DATA, FAILURES, IN_A_RUN, PACKAGE, resolve, write_text
from strlib.names import distinct_slugs, listed, slug
from strlib.plots.saving import SAMPLE_MARK
from strlib.reading.cells import arrow, strings
from strlib.reading.pairs import FIRST_PAIR
from strlib.reading.writing import as_csv, write_predictions
from strlib.registry import SYSTEMS
from strlib.sharing import allow, allow_file
from strlib.study import narrative
from strlib.study.narrative import plain, say
from strlib.study.parameters import Parameters

LIBRARIES = (str(PACKAGE), *map(sysconfig.get_path, ("stdlib", "purelib")))
FEWEST_TO_ANALYSE = 20  # Scored pairs.
NO_TEXTS = "it needs the texts, and this corpus has only scores"
TOO_FEW = f"it needs at least {FEWEST_TO_ANALYSE} pairs with varied gold scores"


class Study(Parameters):
    @cached_property
    def _recorded(self) -> dict[str, pd.DataFrame]:
        return {}

    @cached_property
    def experiments(self) -> list[Experiment]:
        """The notebook's language, or each of its languages."""
        corpus = Corpus(self.corpus, self.read_options)
        languages = listed(self.language) or self.languages or corpus.languages
        settings = self.split, self.encoder, self.resamples, self.seed, self.metric
        return [Experiment(corpus, language, *settings) for language in dict.fromkeys(languages)]

    @property
    def experiment(self) -> Experiment:
        """The material of a notebook of one language."""
        check_choice("language", self.language, self.experiments[0].corpus.languages)
        return self.experiments[0]

    @property
    def submitted(self) -> dict[str, Predictions]:
        return find_submissions(self.submissions)

    @property
    def own_systems(self) -> dict[str, Any]:
        """The user's systems and submissions, by name: they join every comparison."""
        named = by_name(self.systems, "test") if self.systems else {}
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

    def introduce(self, needs_scores: bool = True, needs_texts: bool = True) -> Experiment:
        """Say what a notebook of one language is about to analyse, or stop if it cannot."""
        experiment = self.experiment
        scored, total = len(experiment.pairs), len(experiment.load())
        if needs_texts and "text1" not in experiment.load():
            raise NotApplicable(NO_TEXTS)
        if needs_scores and not _can_analyse(experiment):
            raise NotApplicable(TOO_FEW)
        say(
            f"This is **{plain(experiment.title)}**:",
            f"{scored:,} scored pairs from {plain(self.source)}.",
            f"Another {total - scored:,} have no score, and are not evaluated."
            if total > scored
            else "",
        )
        self._say_what_was_read([experiment])
        return experiment

    def introduce_languages(self, fewest: int = 2, needs_texts: bool = True) -> list[Experiment]:
        """The same across languages. From here on, the study has those with enough scores."""
        if len(self.experiments[0].corpus.languages) < fewest:
            raise NotApplicable("it compares languages, and this corpus has only one")
        usable = list(filter(_can_analyse, self.experiments))
        if not usable:
            raise NotApplicable(TOO_FEW)
        if needs_texts and "text1" not in usable[0].load():
            raise NotApplicable(NO_TEXTS)
        others = [each.name for each in self.experiments if each not in usable]
        say(
            f"The pairs come from {plain(self.source)}:",
            f"{narrative.listing(each.title for each in usable)}.",
            f"There are too few scores in {narrative.listing(others)}." if others else "",
        )
        self._say_what_was_read(usable)
        self.experiments = usable
        return usable

    def check(self, exercise: str, answer: Any) -> None:
        """Mark an answer against a value that is worked out on fresh material."""
        if answer is not ...:
            from strlib.study import exercises

            fresh = replace(self, out=str(self.folder))
            narrative.check(answer, *getattr(exercises, exercise)(fresh))

    def evaluate(
        self, systems: Any, baseline: str | None = None, split: str = "", seeds: Any = None
    ) -> Results:
        """`strlib.evaluate` with this notebook's material. A system that fails is left out."""
        return evaluate_on(
            self.experiments, by_name(systems), baseline, split, self._note_failure, seeds
        )

    def run(self, name: str, system: Any, split: str = "") -> Run:
        """One system in the notebook's language. If it fails, there is nothing to analyse."""
        try:
            return self.experiment.run(system, split, name)
        except NotApplicable:
            raise
        except Exception as error:
            raise NotApplicable(self._note_failure(name, error)) from error

    def record(self, names: Any, baseline: str, with_own: bool = True) -> Results:
        """Evaluate these and the user's systems, and keep their scores and test predictions too."""
        experiment = self.experiment
        named = by_name(names) | (self.own_systems if with_own else {})
        results = self.evaluate(named, baseline)
        tables = [results.table]
        if experiment.split == "test" and "dev" in experiment.splits:
            tables.append(self.evaluate(named, baseline, "dev").table)
        columns = [*PLACE, self.metric, "low", "high", "signature"]
        kept = {
            "results/scores.csv": pd.concat(tables)[columns],
            # From these two, the report compares the systems of all notebooks.
            "evaluated.csv": results.predictions.assign(split=experiment.split),
            "left_out.csv": results.skipped,
        }
        for file, table in kept.items():
            earlier = self._recorded.get(file, table)
            self._recorded[file] = pd.concat([earlier[~earlier["system"].isin(named)], table])
            if len(self._recorded[file]):
                self._write_table(self._recorded[file], file)
        folders = distinct_slugs([*SYSTEMS, *self._recorded["evaluated.csv"]["system"], *named])
        for name, system in named.items():
            if not isinstance(system, Predictions):
                self._save_predictions(name, system, results, folders[name])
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
        self._write_table(table, f"results/{name}.csv")

    def tabulate(self, table: pd.DataFrame, name: str, digits: int = 3, **headings: str) -> None:
        """Save a table, and show it under plain headings with links to its CSV and its LaTeX."""
        self.save(table, name)
        self.save_latex(latex.plain_table(narrative.readable(table, digits, **headings)), name)
        narrative.table(table, digits, [f"results/{name}.csv", f"results/{name}.tex"], **headings)

    def report(self, results: Results, name: str) -> None:
        """Show results with a link to their LaTeX, and to the CSV if one was saved."""
        if len(results.table):
            self.save_latex(latex.as_shown(results), name)
        files = [f"results/{path.name}" for path in self.folder.glob(f"results/{name}.*")]
        display(results, metadata=allow(files=sorted(files)))

    def save_latex(self, text: str, name: str) -> None:
        allow([text])
        self._write(text, f"results/{name}.tex")

    def show(self, drawn: Any, name: str, caption: str | None = None) -> None:
        """Caption a figure with the material behind it, save it as PNG and PDF, and show it."""
        if caption is None:
            caption = f"Data: {self.source}"
            if self.language:
                experiment = self.experiment
                caption = f"{experiment.title}, {len(experiment.pairs):,} scored pairs. {caption}"
        if self.corpus == "sample" and self.source in caption:
            caption = f"{SAMPLE_MARK}. {caption}"
        figure, png = plots.figure_of(drawn), self.folder / "figures" / f"{name}.png"
        plt.close(figure)
        words = chain([name, caption], (text.get_text() for text in figure.findobj(Text)))
        links = allow(words, files=[f"figures/{name}.png", f"figures/{name}.pdf"])
        plots.save(figure, png, caption)
        for suffix in (".png", ".pdf"):
            allow_file(self.folder, png.with_suffix(suffix))
        width, alt = int(figure.get_figwidth() * 90), f"{name.replace('_', ' ')}. {caption}"
        display(Image(png.read_bytes(), width=width, alt=alt), metadata=links)
        self._say_where(png, png.with_suffix(".pdf"))

    def _say_what_was_read(self, experiments: list[Experiment]) -> None:
        if self.corpus not in BUILT_IN:
            lines = [
                line
                for each in experiments
                for part in each.splits
                for line in each.read_note(part)
            ]
            for line in dict.fromkeys(line.partition(FIRST_PAIR)[0] for line in lines):
                # A run could not cut this machine's folders out of the escaped text.
                say(plain(line.replace(f"{Path(self.corpus).parent}{os.sep}", "")) + ".")

    def _say_where(self, *files: Path) -> None:
        """A run links its files itself, once they have their places."""
        if IN_A_RUN not in os.environ:
            paths = [
                Path(os.path.relpath(file) if file.drive == Path.cwd().drive else file).as_posix()
                for file in files
            ]
            say("Saved", " and ".join(f"[{plain(path)}]({quote(path)})" for path in paths) + ".")

    def _write_table(self, table: pd.DataFrame, file: str) -> None:
        allow([file, *table], *narrative.words_of(table))
        # The others are for the runner, and keep their names.
        is_shown = file.startswith("results/")
        self._write(as_csv(table) if is_shown else table.to_csv(index=False), file)

    def _write(self, text: str, file: str) -> None:
        write_text(self.folder / file, text)
        allow_file(self.folder, self.folder / file)
        if file.startswith("results/"):
            self._say_where(self.folder / file)

    def _save_predictions(self, name: str, system: Any, results: Results, folder: str) -> None:
        scores = results.predictions.query("system == @name")["prediction"].to_numpy()
        try:
            ids = self.experiment.load("test")["pair_id"]
            if self.experiment.split != "test" or not len(scores):
                scores = self.run(name, system, "test").scores
        except NotApplicable:  # There is no test split, or the results have given the reason.
            return
        allow(ids)
        written = BytesIO()
        write_predictions(written, [{"PairID": strings(ids), "Pred_Score": arrow(scores)}])
        file = f"results/predictions/{folder}/pred_{slug(self.language)}.csv"
        self._write(written.getvalue().decode(), file)

    def _note_failure(self, name: str, error: Exception) -> str:
        """Name the user's own line. An error's words may quote a text, so no table gets them."""
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith(LIBRARIES)]
        where = f"at {Path(own[-1].filename).name}, line {own[-1].lineno}, " if own else ""
        reason = f"failed {where}with {type(error).__name__}"
        message = f"{name} {reason}: {' '.join(str(error).split())}"
        print(message, *(f"    {frame.line}" for frame in own[-1:]), sep="\n", file=sys.stderr)
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / FAILURES).open("a", encoding="utf-8") as file:  # For the runner.
            print(message, file=file)
        return f"it {reason}"


def _can_analyse(experiment: Experiment) -> bool:
    has_split = experiment.split in experiment.splits
    return has_split and experiment.is_scored() and len(experiment.pairs) >= FEWEST_TO_ANALYSE
