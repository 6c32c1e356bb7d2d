"""What figures show, and how they are saved."""

import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
import seaborn as sns
from matplotlib.figure import Figure

import strlib
from strlib import plots
from strlib.study.narrative import readable

SCORES = pd.DataFrame(
    {"system": ["satlab", "mine"], "spearman": [0.5, 0.7], "low": [0.4, 0.5], "high": [0.6, 0.8]}
)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def results():
    return strlib.evaluate(["overlap", "lexical"], "sample", baseline="overlap", resamples=200)


def words(texts):
    return [text.get_text() for text in texts]


def test_a_heat_map_prints_each_number_in_its_own_cell():
    table = pd.DataFrame(
        [
            ("b", "y", 70.5, 0.01),
            ("a", "x", -0.5, 0.2),
            ("b", "x", -0.04, np.nan),
            ("a", "z", 10.0, 1),
            ("a", "y", np.nan, 0),
        ],
        columns=["system", "language", "difference", "p"],
    )
    ax = plots.heat_map(table, digits=1, legend="Gain")
    down, across = words(ax.get_yticklabels()), words(ax.get_xticklabels())
    cells = {
        (down[int(t.get_position()[1])], across[int(t.get_position()[0])]): t for t in ax.texts
    }
    assert (down, across) == (["b", "a"], ["y", "x", "z"])
    assert dict(zip(cells, words(cells.values()), strict=True)) == {
        ("b", "y"): "70.5*",
        ("b", "x"): ".0",
        ("a", "x"): "-.5",
        ("a", "z"): "10.0",
    }
    assert ax.figure.axes[-1].get_ylabel() == "Gain"


def test_a_heat_map_marks_another_split_and_takes_numbers_as_names():
    table = pd.DataFrame({"language": [*"xyz"], "split": ["test", "dev", "test"], "n": [1, 2, 3]})
    table = table.assign(system="a", difference=0.1)
    assert words(plots.heat_map(table).get_xticklabels()) == ["x", "y\ndev", "z"]
    assert words(plots.heat_map(table, columns="n").get_xticklabels()) == ["1", "2", "3"]


def test_dots_stand_at_their_values_with_intervals_and_a_legend():
    ax = plots.dots(SCORES.assign(paper=[np.nan, 0.9]), "system", marks={"paper": "Published"})
    lines, points, marks = ax.collections
    assert words(ax.get_yticklabels()) == ["satlab", "mine"]
    assert points.get_offsets().tolist() == [[0.5, 0], [0.7, 1]]
    assert [line[:, 0].tolist() for line in lines.get_segments()] == [[0.4, 0.6], [0.5, 0.8]]
    assert marks.get_offsets().compressed().tolist()[-2:] == [0.9, 1]
    assert (
        mpl.colors.to_hex(points.get_facecolor()[0]) == sns.color_palette("colorblind").as_hex()[0]
    )
    assert words(ax.figure.legends[0].texts) == ["Published"]


def test_profiles_name_their_lines_and_leave_a_gap_for_a_missing_language():
    table = pd.DataFrame({"Owls": [0.1, np.nan, 0.3], "satlab": 0.5}, ["eng", "amh", "xx"])
    ax = plots.profiles(table, ["satlab"])
    assert words(ax.get_legend().texts) == ["satlab", "Owls"]
    assert words(ax.get_xticklabels()) == ["English", "Amharic", "xx"]
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), table.Owls)


def test_the_figure_of_results_shows_their_table(results):
    figure, rows = results.plot(), results.table.set_index("language")
    scores, gaps, grid, _ = figure.axes
    assert isinstance(figure, Figure)
    assert scores.collections[1].get_offsets()[:, 0].tolist() == rows.spearman["mean"].tolist()
    assert gaps.get_title() == "Difference from overlap"
    printed = [float(word.rstrip("*")) for word in words(grid.texts)]
    assert printed == pytest.approx(rows.query("system == 'lexical'").difference.tolist(), abs=5e-4)
    assert results.plot("hin").axes[0].get_title() == "Hindi"


def test_a_notebook_shows_the_figure_once_whether_or_not_it_is_the_cells_value():
    cells = ["import strlib; r = strlib.evaluate(['satlab'], 'sample')", "r.plot()", "f = r.plot()"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    options = {"kernel_name": "python3", "language": "python", "progress_bar": False}
    done = papermill.execute_notebook(notebook, None, **options)
    images = [sum("image/png" in each.get("data", {}) for each in c.outputs) for c in done.cells]
    assert images == [0, 1, 1]


@pytest.mark.parametrize(
    ("path", "stem"),
    [("a0.5", "a0.5"), (Path("a0.7"), "a0.7"), ("new/a.png", "new/a"), ("a.1.PDF", "a.1")],
)
def test_a_figure_is_saved_under_its_whole_name(path, stem):
    axes = plots.panels(1, 2)
    for drawn in (axes, axes[0], axes[0].figure):
        plots.save(drawn, path)
    assert {each.as_posix() for each in Path().rglob("*.*")} == {f"{stem}.png", f"{stem}.pdf"}


def test_names_stay_text_and_a_users_own_figures_keep_their_style():
    before, name = dict(mpl.rcParams) | {"backend": None}, r"50% $\oops$"
    figure = strlib.evaluate({name: "overlap", "b": "lexical"}, "sample", resamples=50).plot()
    plots.save(figure, "figure")
    assert dict(mpl.rcParams) | {"backend": None} == before
    assert words(figure.axes[2].get_yticklabels())[0] == name
    pdf = Path("figure.pdf").read_bytes()
    assert (b"/FontFile2" in pdf, b"/Type3" in pdf) == (True, False)


def test_a_name_in_another_script_gets_a_font_that_has_it(monkeypatch):
    letter, fonts = "\N{SCRIPT SMALL G}", Path(mpl.get_data_path(), "fonts/ttf")
    monkeypatch.setattr("strlib.plots.saving._installed", lambda: [str(fonts / "STIXGeneral.ttf")])
    plots.save(plots.dots(SCORES.assign(system=[letter, "b"]), "system"), "figure")
    assert b"STIXGeneral" in Path("figure.pdf").read_bytes()


def test_plotting_is_imported_only_when_it_is_asked_for():
    script = """
import sys, strlib
print(strlib.evaluate(["satlab"], "sample", resamples=10))
assert not {"matplotlib", "seaborn"} & set(sys.modules)
strlib.plots.save
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("columns", "headings"),
    [
        ("band share_low share_mid", ["Band", "Share low", "Share mid"]),
        ("share_high", ["Share high"]),
        ("band share_low share_high", ["Band", "Share low", "Share high"]),
        ("low high", ["Low", "High"]),
        ("r low high gap gap_low gap_high n", ["r", "Gap", "Pairs"]),
    ],
)
def test_only_the_ends_of_an_interval_are_folded_into_its_value(columns, headings):
    table = readable(pd.DataFrame([dict.fromkeys(columns.split(), 0.5)]), 1)
    assert list(table) == headings
    assert table.get("Gap", ["0.5 [0.5, 0.5]"])[0] == "0.5 [0.5, 0.5]"
