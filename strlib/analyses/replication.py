"""Every number in the two papers' tables, beside ours."""

import numpy as np
import pandas as pd

from strlib.analyses import published

COLUMNS = ["paper", "table", "row", "language", "published", "ours", "low", "high"]
HOLDS, DIFFERS, UNCHECKED = "holds", "differs", "cannot be checked here"
ROUNDING = {"SATLab": 0.0005, "YSP": 0.005}  # Half a unit of the last digit printed.
YSP_ROW = ["row", "language", "encoder", "spearman", "low", "high", "origin"]


def judge(table: pd.DataFrame) -> pd.DataFrame:
    """The one rule: a number holds if it lies in our 95% interval, allowing for its rounding.

    A row that has a `reason` cannot be checked, even where a stand-in gives a figure.
    """
    table = table.astype(dict.fromkeys(COLUMNS[4:], float))  # Also when it is empty.
    slack = table["paper"].map(ROUNDING).astype(float) + 1e-12
    inside = table["published"].between(table["low"] - slack, table["high"] + slack)
    verdict = np.where(table["reason"] != "", UNCHECKED, np.where(inside, HOLDS, DIFFERS))
    return table[COLUMNS].assign(verdict=verdict, reason=table["reason"])


def satlab(rows: pd.DataFrame) -> pd.DataFrame:
    """Table 1, for the languages of `ablations.paper_rows` that the paper has."""
    ours = rows.assign(row=rows["variant"], low=rows["ours_low"], high=rows["ours_high"])
    both = published.read("satlab_table1").merge(ours, on=["row", "language"])
    return judge(both.assign(paper="SATLab", table=1, reason=""))


def ysp(languages: list[str], table1: pd.DataFrame, table2: pd.DataFrame) -> pd.DataFrame:
    """Tables 1 and 2, from tables like `05_siamese`'s. The first row for a number counts."""
    tables = {1: table1.reindex(columns=YSP_ROW), 2: table2.reindex(columns=YSP_ROW)}
    rows = [
        number | _our_ysp(number["language"], number["row"], tables[number["table"]])
        for number in published.read("ysp_tables").to_dict("records")
        if number["language"] in languages
    ]
    return judge(pd.DataFrame(rows, columns=[*COLUMNS, "reason"]).assign(paper="YSP"))


def _our_ysp(language: str, row: str, ours: pd.DataFrame) -> dict[str, object]:
    if (language, row) == ("esp", "test"):
        return {"reason": "the test labels are withheld"}
    ours = ours[ours["language"] == language]
    found = ours[ours["row"] == row]
    if row == "USE" and found.empty:
        found = ours[ours["row"] == "distiluse"]
    if found.empty:
        return {"reason": "05_siamese has not been run with this encoder"}
    first = found.iloc[0]
    own_encoder = first["encoder"] == (row if row in ("BERT", "RoBERTa") else "USE")
    reason = "" if own_encoder else f"USE was not run; ours uses {first['encoder']}"
    return {"ours": first["spearman"], "low": first["low"], "high": first["high"], "reason": reason}
