"""A run's main tables, shaped for reading: in the terminal, the report and LaTeX."""

from pathlib import Path

import pandas as pd

from strlib.registry import SYSTEMS


def read(results: Path, name: str) -> pd.DataFrame:
    """Empty if the run made no such table."""
    if not (path := results / f"{name}.csv").exists():
        return pd.DataFrame()
    names = dict.fromkeys(["language", "system"], str)
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])


def headline(scores: pd.DataFrame, intervals: bool = False) -> pd.DataFrame:
    """Spearman by language and system, on each language's last scored split."""
    order = scores["split"].map({"train": 0, "dev": 1, "test": 2})
    scores = scores[order == order.groupby(scores["language"]).transform("max")]
    form = "{spearman:.3f}" + " [{low:.2f}, {high:.2f}]" * intervals
    scores = scores.assign(cell=[form.format(**row) for row in scores.to_dict("records")])
    wide = scores.pivot(index=["language", "split", "n"], columns="system", values="cell")
    columns = [name for name in dict.fromkeys([*SYSTEMS, *scores["system"]]) if name in wide]
    return wide[columns].fillna("").rename_axis(columns=None).reset_index()


def dev_note(table: pd.DataFrame) -> str:
    stand_ins = table.loc[table["split"] != "test", "language"]
    return f"Not evaluated on test: {', '.join(stand_ins)}." if len(stand_ins) else ""


def latex_tables(results: Path) -> dict[str, str]:
    tables = {}
    if len(scores := read(results, "scores")):
        tables["scores"] = headline(scores)
    if len(effects := read(results, "ablations")):
        wide = effects.pivot(index=["language", "split"], columns="variant", values="difference")
        changes = effects["variant"].unique()[1:-1]
        tables["ablations"] = wide[changes].rename_axis(columns=None).reset_index()
    if len(checked := read(results, "replication")):
        counts = pd.crosstab(
            [checked["paper"], checked["table"], checked["row"]], checked["verdict"]
        )
        tables["replication"] = counts.rename_axis(columns=None).reset_index()
    return {
        name: table.to_latex(index=False, escape=True, float_format="%.3f", na_rep="")
        for name, table in tables.items()
    }
