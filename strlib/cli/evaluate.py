"""`strlib evaluate`: systems, or files of predictions, against gold scores."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd

from strlib import corpora
from strlib.errors import StrlibError
from strlib.evaluation import evaluate
from strlib.evaluation.contenders import is_prediction_file
from strlib.files import write_text


def main(arguments: Namespace) -> None:
    corpus, given = arguments.corpus, arguments.systems
    if arguments.latex and (arguments.latex.suffix != ".tex" or arguments.latex.is_dir()):
        raise StrlibError(f"--latex {arguments.latex}: name a .tex file")
    with redirect_stdout(sys.stderr):  # What a user's system prints is no part of the table.
        results = evaluate(
            list(dict.fromkeys(given)),
            corpus,
            arguments.languages,
            arguments.split,
            arguments.baseline,
            metric=arguments.metric,
            seeds=arguments.seeds,
            encoder=arguments.encoder,
            resamples=arguments.resamples,
            seed=arguments.seed or 0,
            read_options=arguments.read_options,
        )
    for line in results.read_notes:
        print(line, file=sys.stderr)
    if arguments.latex:
        write_text(arguments.latex, results.to_latex())
    if arguments.figure:
        from strlib.plots import save

        save(results.plot(), arguments.figure)
    table = results.table
    of_files = corpus not in corpora.BUILT_IN and Path(corpus).is_file()
    of_files = of_files and all(map(is_prediction_file, given))
    if not arguments.json:
        if of_files:
            results.table = table.sort_values(results.metric, ascending=False, kind="stable")
        print(results)
        return
    for note in results.omissions():
        print(note, file=sys.stderr)
    if of_files:
        table = _ranked(table, results.metric, given)
    print(json.dumps(table.astype(object).where(table.notna(), None).to_dict("records"), indent=2))


def _ranked(table: pd.DataFrame, metric: str, files: list[str]) -> pd.DataFrame:
    """A row for each argument, in their order, with its rank."""
    table = table.assign(
        name=table["system"],
        rank=table[metric].rank(ascending=False, method="min").astype(int),
        reference=table["system"] == table["baseline"],
    )
    return pd.DataFrame({"name": files}).merge(table.astype(object), how="left")
