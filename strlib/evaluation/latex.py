"""Tables for a paper. They need booktabs, and users' names stay text."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from strlib.errors import StrlibError, check_choice
from strlib.evaluation import views
from strlib.evaluation.comparison import MEAN
from strlib.stats import ALPHA

PAGE_WIDTH = 345  # Points of text across an A4 page, with LaTeX's own margins.
PAGE_ROWS = 40
LETTER, GAP = 4.8, 8  # Points for a character, and between two columns.
WIDEST_CELL = 26  # Characters. A longer one is wrapped.
SYMBOLS = r"""
α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta ι\iota κ\kappa λ\lambda
μ\mu µ\mu ν\nu ξ\xi οo π\pi ρ\rho σ\sigma ς\varsigma τ\tau υ\upsilon φ\varphi ϕ\phi χ\chi ψ\psi
ω\omega Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega
ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX −- ×\times ±\pm ≤\leq ≥\geq ≠\neq ≈\approx →\to ←\gets
∞\infty √\surd ∆\Delta << >> ||
"""  # Each character, and then what stands for it in mathematics.
ESCAPES = {each[0]: f"${each[1:]}$" for each in SYMBOLS.split()}
ESCAPES |= {mark: f"\\{mark}" for mark in "&%$#_{}"} | {mark: f"{{{mark}}}" for mark in "[]*`"}
ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
ESCAPES |= {"'": r"\textquotesingle{}", '"': r"\texttt{\char34}"}


def escaped(text: object) -> str:
    plain = " ".join(str(text).split()).translate(str.maketrans(ESCAPES))
    # Two hyphens would become a dash, and one before a number is a minus sign.
    return re.sub(r"(?<![^ }])-(?=\d)", "$-$", plain.replace("--", "-{}-"))


def results_table(
    results: Any,
    digits: int = 3,
    scale: float = 1,
    intervals: bool = False,
    caption: str = "",
    label: str = "",
    published: Mapping[str, Mapping[str, float]] | None = None,
    width: float = PAGE_WIDTH,
) -> str:
    def number(value: float) -> str:
        return escaped(f"{scale * value:z.{digits}f}")

    table, metric, cells = results.table, results.metric, []
    best = table.groupby("language")[metric].max()
    for row in table.to_dict("records"):
        cell = number(row[metric])
        cell = rf"\textbf{{{cell}}}" if row[metric] == best[row["language"]] else cell
        if row["p"] < ALPHA:
            mark = r"$^\uparrow$" if row["difference"] > 0 else r"$^\downarrow$"
            cell += mark if intervals else rf"\rlap{{{mark}}}"
        if intervals and pd.notna(row["low"]):
            cell += f" [{number(row['low'])}, {number(row['high'])}]"
        cells.append(cell)
    grid = views.grid(results, pd.Series(cells))
    theirs, languages = pd.DataFrame(published or {}, dtype=float).T, table["language"].unique()
    for language in theirs:
        check_choice("language", language, list(languages))
    theirs = theirs.reindex(columns=languages)
    if results.mean_languages:
        means = theirs[results.mean_languages].mean(axis=1, skipna=False)
        theirs[MEAN] = theirs[MEAN].fillna(means)
    whole = pd.concat([grid, theirs.map(number, na_action="ignore").set_axis(grid.columns, axis=1)])
    whole = whole.rename(index=escaped, columns=escaped).rename_axis("System").reset_index()

    legend = f", times {scale:g}" if scale != 1 else ""
    legend += ", with 95% intervals" if intervals else ""
    legend += "; the best in each column is in bold"
    notes = views.method(results, legend, "An arrow marks a score above or below that of")
    if len(theirs):
        notes.append("The rows below the rule are published figures, and were not tested.")
    if whole.isna().any(axis=None):
        notes.append("A dash stands where there is no score.")
    return tables(
        whole.fillna("--"), escaped(" ".join([caption, *notes])), label, width, rule=len(grid)
    )


def as_shown(results: Any) -> str:
    """One language is shown with its differences and tests, and several as a grid of scores."""
    if len(results.languages) > 1:
        return results_table(results)
    return plain_table(views.tables(results)[0], " ".join(views.notes(results)))


def plain_table(cells: pd.DataFrame, caption: str = "") -> str:
    """Cells and headings that are text, and must stay so."""
    return tables(cells.map(escaped).rename(columns=escaped), escaped(caption))


def tables(
    cells: pd.DataFrame,
    caption: str = "",
    label: str = "",
    width: float = PAGE_WIDTH,
    rule: int = 0,
) -> str:
    """Cells that are LaTeX already, split so that each part fits a page and names its rows.

    A rule goes under the first `rule` rows. Without a caption there is no float, but only tabulars.
    """
    if re.search(r"[\\{}%#~\s]", label):
        raise StrlibError(
            f"the label {label!r} may hold only letters, digits and plain punctuation"
        )
    rows = [list(cells.columns), *cells.to_numpy().tolist()]
    sizes = [max(map(_printed_length, column)) for column in zip(*rows, strict=True)]
    wrapped = f"p{{{LETTER * WIDEST_CELL:.0f}pt}}"
    kinds = [wrapped if size > WIDEST_CELL else "r" if at else "l" for at, size in enumerate(sizes)]
    keys = 1 + (len(sizes) > 2 and cells.iloc[:, 0].duplicated().any())  # Columns that name a row.
    pages: list[list[str]] = [[]]
    for start in range(1, max(len(rows), 2), PAGE_ROWS):
        for part in _columns_that_fit(sizes, keys, width):
            lines = [rf"\begin{{tabular}}{{{''.join(kinds[at] for at in part)}}}", r"\toprule"]
            for number in [0, *range(start, min(start + PAGE_ROWS, len(rows)))]:
                if number in (start, rule + 1):
                    lines.append(r"\midrule")
                lines.append(" & ".join(rows[number][at] for at in part) + r" \\")
            if pages[-1] and len(pages[-1]) + len(lines) > PAGE_ROWS:
                pages.append([])
            pages[-1] += [*lines, r"\bottomrule", r"\end{tabular}\par\smallskip"]
    text, kind = "", "table" if len(sizes) < 4 else "table*"  # Across both columns of a page.
    below = rf"\caption{{{caption}}}" + (rf"\label{{{label}}}" if label else "")
    for lines in pages:
        lines.insert(0, r"\centering\small\setlength{\tabcolsep}{4pt}")
        floating = [rf"\begin{{{kind}}}", *lines, below, rf"\end{{{kind}}}"]
        text += "\n".join(floating if caption else ["{", *lines, "}"]) + "\n"
        below = r"\caption{Continued.}"
    return text


def _printed_length(cell: str) -> int:
    """A symbol counts as two characters, and other markup as none."""
    return len(re.sub(r"\\[a-z]+(?={)|[{}$^]", "", re.sub(r"\\\w+(?=[$ ]|{})", "xx", cell)))


def _columns_that_fit(sizes: list[int], keys: int, width: float) -> list[list[int]]:
    """The columns of each part, which begins with the first `keys`."""
    widths = [LETTER * min(size, WIDEST_CELL) + GAP for size in sizes]
    parts: list[list[int]] = []
    for at in range(keys, len(sizes)):
        if not parts or sum(widths[each] for each in [*parts[-1], at]) > width:
            parts.append(list(range(keys)))
        parts[-1].append(at)
    return parts or [[0]]
