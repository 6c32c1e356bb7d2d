"""What a run's jobs found together: their tables merged, and all their systems compared."""

import json
import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd

from strlib import plots
from strlib.errors import StrlibError
from strlib.evaluation import evaluate, latex, views
from strlib.files import write_text
from strlib.reading.writing import as_csv
from strlib.runner.job import is_merged, is_table
from strlib.runner.plan import Plan
from strlib.runner.store import Finished, Outcome
from strlib.study.narrative import readable

SCORE = ["system", "language", "split"]


def merge_tables(finished: Finished, folder: Path) -> dict[str, pd.DataFrame]:
    """Join the jobs' tables of each name, and write those of `results/` into `folder`."""
    parts = defaultdict(list)
    for _, outcome in finished:
        for name in filter(is_merged, outcome.files):
            with suppress(pd.errors.EmptyDataError):  # As text, so that no digit changes.
                parts[name].append(pd.read_csv(outcome.folder / name, dtype=str, na_filter=False))
    tables = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    if set(SCORE) <= set(scores := tables.get("results/scores.csv", pd.DataFrame())):
        scores = scores.drop_duplicates(SCORE)  # Several notebooks score the same systems.
        tables["results/scores.csv"] = scores.sort_values("language", kind="stable")
    for name in filter(is_table, tables):
        write_text(folder / name, tables[name].to_csv(index=False, lineterminator="\n"))
    return tables


def summarise(plan: Plan, finished: Finished, scratch: Path) -> Outcome:
    """Like a job, it leaves a folder. Its `summary.json` has what the index and terminal say."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    tables = defaultdict(pd.DataFrame, merge_tables(finished, folder))
    left_out = tables["left_out.csv"].reindex(columns=["system", "reason", "language"])
    left_out = left_out.astype("str")
    overview: dict[str, Any] = {"left_out": views.left_out(left_out)}
    if len(tables["evaluated.csv"]):
        try:
            overview |= _compare(plan, tables["evaluated.csv"], left_out, folder)
        except StrlibError as error:  # The jobs' own results are still worth showing.
            overview["left_out"].append(f"The systems could not be compared: {error}.")
    for name, table in _overviews(tables).items():
        cells = readable(table.rename_axis(columns=None))
        write_text(folder / "results" / f"{name}.tex", latex.plain_table(cells))
    write_text(folder / "summary.json", json.dumps(overview))
    return Outcome(folder, is_without_text=all(o.is_without_text for _, o in finished))


def _compare(plan: Plan, scored: pd.DataFrame, left_out: pd.DataFrame, folder: Path) -> dict:
    scored = scored.drop_duplicates([*SCORE, "pair_id"])
    scored = scored.assign(prediction=[float(cell or "nan") for cell in scored["prediction"]])
    splits = scored["split"].unique()
    given = plan.material.options.items()
    options = {name: value for name, value in given if not name.startswith("pred_")}
    method = plan.values.keys() & {"resamples", "seed", "metric"}
    results = evaluate(
        dict(list(scored.groupby("system", sort=False))),
        plan.corpus,
        sorted(scored["language"].unique()),
        splits[0] if len(splits) == 1 else plan.values.get("split"),
        read_options=options | {"pred_score": "prediction"},
        **{name: plan.values[name] for name in method},
    )
    # The jobs know better why a system has no predictions.
    known = results.skipped.merge(left_out, on=["system", "language"])
    results.skipped = results.skipped[~results.skipped["system"].isin(known["system"])]
    ranking = results.ranking()
    comparison = results.table.drop(columns="signature")  # Those are in scores.csv.
    write_text(folder / "results/comparison.csv", as_csv(comparison))
    write_text(folder / "results/ranking.csv", as_csv(ranking))
    write_text(folder / "results/scores.tex", results.to_latex())
    ranks = pd.Series(f"{r.rank} ({r.best_rank}–{r.worst_rank})" for r in ranking.itertuples())
    grid = views.grid(results, ranks).fillna("").reset_index()
    figure = results.plot()
    plots.save(figure, folder / "figures/comparison.png")
    plt.close(figure)
    return {
        "printed": repr(results),
        "scores": results._repr_html_(),
        "best": results.best().to_dict("records"),
        "mean_languages": results.mean_languages,
        "metric": results.metric,
        "ranking": grid.to_html(index=False, border=0),
    }


def _overviews(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Tables for a paper that span the languages, and so are no single job's."""
    found = {}
    if {"variant", "split", "difference"} <= set(effects := tables["results/ablations.csv"]):
        effects = effects.assign(difference=pd.to_numeric(effects["difference"]))
        wide = effects.pivot_table("difference", ["language", "split"], "variant", sort=False)
        found["ablations"] = wide.iloc[:, 1:-1]  # The first and last are whole systems.
    if {"paper", "table", "row", "verdict"} <= set(rows := tables["results/replication.csv"]):
        found["replication"] = pd.crosstab([rows.paper, rows.table, rows.row], rows.verdict)
    return found
