"""Results for reading: in a terminal, in Jupyter and in a paper. Users' names stay text."""

import html
import re
import textwrap
from typing import Any

import pandas as pd

from strlib.evaluation.comparison import MEAN
from strlib.stats import ALPHA

NO_MATH = "tex2jax_ignore mathjax_ignore"  # Or MathJax would typeset between two dollar signs.
LATEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {mark: f"{{{mark}}}" for mark in "[]*`-"}
LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
LATEX |= {"'": r"\textquotesingle{}", '"': r"\texttt{\char34}"}


def as_text(results: Any) -> str:
    tables = []
    for table in _tables(results):
        width = max(map(len, ["System", *table["System"]]))  # Names read best from the left.
        table = table.assign(System=table["System"].str.ljust(width))
        tables.append(
            table.rename(columns={"System": "System".ljust(width)}).to_string(index=False)
        )
    return "\n\n".join([*tables, "\n".join(map(_wrapped, notes(results)))])


def as_html(results: Any) -> str:
    tables = "".join(table.to_html(index=False, border=0) for table in _tables(results))
    return f'<div class="{NO_MATH}">{tables}<p>{html.escape(" ".join(notes(results)))}</p></div>'


def as_latex(results: Any) -> str:
    table = results.table
    is_best = table["spearman"] == table.groupby("language")["spearman"].transform("max")
    figures = table["spearman"].map("{:z.3f}".format).str.replace("-", "$-$")
    cells = figures.mask(is_best, r"\textbf{" + figures + "}")
    grid = _grid(table, cells.mask(table["p"] < ALPHA, cells + r"\rlap{$^{*}$}")).fillna("--")
    grid["System"] = grid["System"].map(latex_text)
    size = r"\small" if grid.shape[1] < 9 else r"\scriptsize\setlength{\tabcolsep}{3pt}"
    environment = "table" if grid.shape[1] < 6 else "table*"  # Across both columns of a page.
    return (
        f"\\begin{{{environment}}}\n\\centering{size}\n"
        + latex_table(grid.rename(columns=latex_text))
        + f"\\caption{{{latex_text(' '.join(notes(results, in_paper=True)))}}}\n"
        + f"\\end{{{environment}}}\n"
    )


def latex_table(cells: pd.DataFrame) -> str:
    """A booktabs table of cells that are LaTeX already."""
    head, *rows = (" & ".join(row) + r" \\" for row in [cells.columns, *cells.to_numpy()])
    begin = rf"\begin{{tabular}}{{l{'r' * (cells.shape[1] - 1)}}}"
    lines = [begin, r"\toprule", head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def latex_text(text: str) -> str:
    # A hyphen is special only beside another.
    special = re.compile(r"[&%$#_{}\[\]*`\\~^<>|'\"]|-(?=-)")
    return special.sub(lambda found: LATEX[found[0]], " ".join(text.split()))


def notes(results: Any, in_paper: bool = False) -> list[str]:
    """Sentences that say what the numbers are, how they were tested, and which are missing."""
    table = results.table
    if table.empty:
        return results.omissions()
    usual = table["split"].mode()[0]
    splits = f" on {usual}" + (" unless marked" if table["split"].nunique() > 1 else "")
    splits = "" if usual == "test" and "" in results.splits else splits
    extra = "the best in each column is in bold" if in_paper else "brackets hold 95% intervals"
    said = [f"Spearman correlation with the gold scores{splits}; {extra}."]
    if table.loc[table["system"] != table["baseline"], "p"].notna().any():
        reference, correction = results.baseline, "with the Holm correction within a language"
        if not reference:
            reference, correction = "the best", "corrected over all pairs of systems"
        said.append(
            f"A star marks a difference from {reference} at p < {ALPHA} in a two-sided paired "
            f"bootstrap test, {correction}."
        )
    if results.mean_languages:
        said.append(f"The mean is over {', '.join(results.mean_languages)}.")
    elif table["language"].nunique() > 1:
        said.append("There is no mean, because no language has every system.")
    return said + results.omissions()


def _tables(results: Any) -> list[pd.DataFrame]:
    """Every score in a grid, if there are several languages; then the only one, or the mean."""
    if (table := results.table).empty:
        return []
    stars = (table["p"] < ALPHA).map({True: "*", False: " "})
    if table["language"].nunique() == 1:
        return [_details(table, stars)]
    cells = table["spearman"].map("{:z.3f}".format).astype(str) + stars.astype(str)
    means = table[table["language"] == MEAN]
    tables = [_grid(table, cells).fillna(""), _details(means, stars).rename(columns=_of_mean)]
    return [each for each in tables if len(each)]


def _of_mean(heading: str) -> str:
    return "Mean Spearman" if heading == "Spearman" else heading


def _details(table: pd.DataFrame, stars: pd.Series) -> pd.DataFrame:
    rows = []
    for row in table.itertuples():
        cells = {"System": row.system, "Pairs": f"{row.n:,}"}
        cells["Spearman"] = interval(row.spearman, row.low, row.high, "z.4f")
        if len(table) > 1 and row.system != row.baseline and pd.notna(row.difference):
            ends = row.difference_low, row.difference_high
            cells[f"Difference from {row.baseline}"] = interval(row.difference, *ends, "+z.4f")
            cells["p"] = "" if pd.isna(row.p) else f"{row.p:.2g}{stars[row.Index]}"
        rows.append(cells)
    return pd.DataFrame(rows).fillna("")


def interval(value: float, low: float, high: float, form: str = "z.3f") -> str:
    return f"{value:{form}}" + ("" if pd.isna(low) else f" [{low:{form}}, {high:{form}}]")


def _grid(table: pd.DataFrame, cells: pd.Series) -> pd.DataFrame:
    """Systems in rows and languages in columns. One that is on another split says so."""
    is_usual = table["split"] == table["split"].mode()[0]
    languages = table["language"].where(is_usual, table["language"] + " (" + table["split"] + ")")
    grid = cells.set_axis(pd.MultiIndex.from_arrays([table["system"], languages])).unstack()
    grid = grid.reindex(index=table["system"].unique(), columns=languages.unique())
    return grid.rename_axis(index="System", columns=None).reset_index()


def _wrapped(sentence: str) -> str:
    return textwrap.fill(sentence, 100, break_long_words=False, break_on_hyphens=False)
