"""What a run's jobs found together: their tables merged, and all their systems compared."""

import json
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from strlib.files import write_text
from strlib.registry import SYSTEMS
from strlib.runner.job import Job, is_table
from strlib.runner.plan import Plan
from strlib.runner.store import Outcome

Finished = list[tuple[Job, Outcome]]
SCORED = ("evaluated.csv", "left_out.csv")


def table_digests(finished: Finished) -> list[tuple[str, str]]:
    every = (item for _, outcome in finished for item in outcome.files.items())
    return [(name, digest) for name, digest in every if is_table(name) or name in SCORED]


def merge_tables(finished: Finished, folder: Path) -> dict[str, pd.DataFrame]:
    """Join the jobs' tables of each name, and write those of `results/` into `folder`."""
    parts = defaultdict(list)
    for _, outcome in finished:
        for name in outcome.files:
            if is_table(name) or name in SCORED:  # As text, so that no digit changes on the way.
                parts[name].append(pd.read_csv(outcome.folder / name, dtype=str, na_filter=False))
    tables = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    if (scores := tables.get("results/scores.csv")) is not None and _has_scores(scores):
        scores = scores.drop_duplicates(["system", "language", "split"])  # Notebooks share systems.
        tables["results/scores.csv"] = scores.sort_values("language", kind="stable")
    for name in filter(is_table, tables):
        write_text(folder / name, tables[name].to_csv(index=False, lineterminator="\n"))
    return tables


def summarise(plan: Plan, finished: Finished, scratch: Path) -> Outcome:
    """Like a job, it leaves a folder. Its `summary.json` has what the index and terminal say."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    tables = defaultdict(pd.DataFrame, merge_tables(finished, folder))
    said: dict[str, Any] = {"left_out": _left_out(tables["left_out.csv"])}
    if _has_scores(scores := tables["results/scores.csv"]):
        headline = _headline(scores, "{spearman:.3f}")
        stand_ins = ", ".join(headline.loc[headline["split"] != "test", "language"])
        said["printed"] = headline.to_string(index=False)
        said["scores"] = _headline(scores, "{spearman:.3f} [{low:.2f}, {high:.2f}]").to_html(
            index=False, border=0
        )
        said["note"] = stand_ins and f"Not evaluated on test: {stand_ins}."
        write_text(folder / "results/scores.tex", headline.to_latex(index=False, escape=True))
    write_text(folder / "summary.json", plan.remove_paths(json.dumps(said, ensure_ascii=False)))
    return Outcome(folder, is_without_text=all(o.is_without_text for _, o in finished))


def _has_scores(table: pd.DataFrame) -> bool:
    """A user's notebook may save anything under that name."""
    return len(table) > 0 and {
        "system",
        "language",
        "split",
        "n",
        "spearman",
        "low",
        "high",
    } <= set(table)


def _headline(scores: pd.DataFrame, form: str) -> pd.DataFrame:
    """Spearman by language and system, on each language's last scored split."""
    order = scores["split"].map({"train": 0, "dev": 1, "test": 2})
    scores = scores[order == order.groupby(scores["language"]).transform("max")]
    numbers = scores[["spearman", "low", "high"]].apply(pd.to_numeric, errors="coerce")
    scores = scores.assign(cell=[form.format(**row) for row in numbers.to_dict("records")])
    wide = scores.pivot(index=["language", "split", "n"], columns="system", values="cell")
    columns = [name for name in dict.fromkeys([*SYSTEMS, *scores["system"]]) if name in wide]
    return wide[columns].fillna("").rename_axis(columns=None).reset_index()


def _left_out(table: pd.DataFrame) -> list[str]:
    grouped = table.groupby(["system", "reason"], sort=False)["language"] if len(table) else []
    return [
        f"Left out {name} [{', '.join(where.unique())}]: {why}" for (name, why), where in grouped
    ]
