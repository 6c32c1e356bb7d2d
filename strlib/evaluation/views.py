"""`Results` for reading, in a terminal or in Jupyter. Users' names stay text."""

import html
import textwrap
from typing import Any

import pandas as pd

from strlib.evaluation.comparison import MEAN
from strlib.stats import ALPHA, interval

NO_MATH = "tex2jax_ignore mathjax_ignore"  # Or MathJax would typeset between two dollar signs.


def as_text(results: Any) -> str:
    parts = []
    for table in tables(results):
        width = max(map(len, ["System", *table["System"]]))  # Names read best from the left.
        table = table.assign(System=table["System"].str.ljust(width))
        parts.append(table.rename(columns={"System": "System".ljust(width)}).to_string(index=False))
    wrapper = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False)
    return "\n\n".join([*parts, "\n".join(map(wrapper.fill, notes(results)))])


def as_html(results: Any) -> str:
    parts = "".join(table.to_html(index=False, border=0) for table in tables(results))
    return f'<div class="{NO_MATH}">{parts}<p>{html.escape(" ".join(notes(results)))}</p></div>'


def method(results: Any, legend: str, marks: str) -> list[str]:
    """Sentences that say what the numbers are, and how they were tested."""
    table, sentences = results.table, []
    splits = f" on {table['split'].mode()[0]}" if results.split_is_named else ""
    splits += " unless marked" if splits and table["split"].nunique() > 1 else ""
    sentences.append(f"{results.metric.title()} correlation with the gold scores{splits}{legend}.")
    if table.loc[table["system"] != table["baseline"], "p"].notna().any():
        correction = (
            "with the Holm correction within a language"
            if results.baseline
            else "corrected over all pairs of systems"
        )
        sentences.append(
            f"{marks} {results.baseline or 'the best'} at p < {ALPHA} in a two-sided paired "
            f"bootstrap test, {correction}."
        )
    if "runs" in table:
        several = table[table["runs"] > 1].drop_duplicates("system")
        listed = ", ".join(f"{row.system} of {row.runs}" for row in several.itertuples())
        sentences.append(
            f"Scores are means of runs ({listed}), "
            "and the intervals and tests allow for how those vary."
        )
    languages = [part for each in results.languages for part in each.pooled or [each]]
    if results.mean_languages:
        sentences.append(f"The mean is over {', '.join(results.mean_languages)}.")
    elif len(results.languages) > 1:
        sentences.append("There is no mean, because no system has all the languages of one split.")
    elif len(languages) > 1:
        sentences.append(
            f"The pairs of {', '.join(each.language for each in languages)} are pooled."
        )
    if copies := [
        f"{each.language} of {each.original}"
        for each in languages
        if each.original != each.language
    ]:
        sentences.append(
            f"Languages that hold the same pairs are resampled together ({', '.join(copies)})."
        )
    if results.is_sample:
        sentences.append("These come from the model-labelled sample, and are not results.")
    return sentences


def left_out(skipped: pd.DataFrame) -> list[str]:
    groups = skipped.groupby(["system", "reason"], sort=False)["language"]
    return [
        f"{name} is left out of {', '.join(each.unique())}: {why}." for (name, why), each in groups
    ]


def mean_heading(results: Any) -> str:
    return f"mean of {len(results.mean_languages)}" if results.mean_languages else MEAN


def grid(results: Any, cells: pd.Series) -> pd.DataFrame:
    """A cell for each row of the table, with systems down and languages across."""
    table = results.table
    is_usual = table["split"] == table["split"].mode()[0]
    languages = table["language"].replace(MEAN, mean_heading(results))
    languages = languages.where(is_usual, languages + " (" + table["split"] + ")")
    wide = cells.set_axis(pd.MultiIndex.from_arrays([table["system"], languages])).unstack()
    wide = wide.reindex(index=table["system"].unique(), columns=languages.unique())
    return wide.rename_axis(index="System", columns=None)


def notes(results: Any) -> list[str]:
    if results.table.empty:
        return results.omissions()
    legend = "; brackets hold 95% intervals"
    return method(results, legend, "A star marks a difference from") + results.omissions()


def tables(results: Any) -> list[pd.DataFrame]:
    """Every score in a grid, if there are several languages; then the only one, or the mean."""
    if (table := results.table).empty:
        return []
    stars, metric = (table["p"] < ALPHA).map({True: "*", False: " "}), results.metric
    if len(results.languages) == 1:
        return [_details(table, stars, metric, metric.title())]
    cells = table[metric].map("{:z.3f}".format).astype(str) + stars.astype(str)
    means = _details(
        table[table["language"] == MEAN],
        stars,
        metric,
        f"{metric.title()}, {mean_heading(results)}",
    )
    return [each for each in [grid(results, cells).fillna("").reset_index(), means] if len(each)]


def _details(table: pd.DataFrame, stars: pd.Series, metric: str, heading: str) -> pd.DataFrame:
    rows = []
    for row in table.itertuples():
        cells = {"System": row.system, "Pairs": f"{row.n:,}"}
        cells[heading] = interval(getattr(row, metric), row.low, row.high, "z.4f")
        if getattr(row, "runs", 1) > 1:
            cells |= {"Runs": str(row.runs), "SD": f"{row.sd:.4f}"}
        if row.system != row.baseline and pd.notna(row.difference):
            ends = row.difference_low, row.difference_high
            cells[f"Difference from {row.baseline}"] = interval(row.difference, *ends, "+z.4f")
            cells["p"] = "" if pd.isna(row.p) else f"{row.p:.2g}{stars[row.Index]}"
        rows.append(cells)
    return pd.DataFrame(rows).fillna("")
