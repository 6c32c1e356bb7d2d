"""The report's pages, and the copies that students get."""

import re
import sys
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import strlib
from strlib.cli import main

HOSTILE = "<i>Owls</i> & $1"
LANGUAGES = ["eng", "hau"]
SCORE = """
import csv, pathlib, shutil
shutil.copy(f"{language}.evaluated", pathlib.Path(out, "evaluated.csv"))
reason = f"system,language,reason\\nflat,{language},it gives every pair 0"
pathlib.Path(out, "left_out.csv").write_text(reason)
files = ["figures/plot.pdf", "results/table.csv", "results/table.tex"]
for file in files:
    pathlib.Path(out, file).parent.mkdir(exist_ok=True)
    pathlib.Path(out, file).write_text(f"language\\n{language}\\n")
display({"text/html": "<b>A table</b>"}, raw=True, metadata={"strlib": {"files": files}})
"""


def tagged(cell, tag):
    cell.metadata.tags = [tag]
    if tag == "solution":
        cell.metadata.jupyter = {"source_hidden": True}
    return cell


def lesson(*more):
    links = "[next](2_next.ipynb), [absent](9_absent.ipynb), [manual](../docs/method.md#tests)"
    cells = [
        new_markdown_cell(f"# Why?\n\nThe introduction: {links}"),
        tagged(new_code_cell('language = "eng"\nout = ""'), "parameters"),
        *more,
        tagged(new_markdown_cell("## What we found"), "findings"),
        tagged(new_code_cell("print('A finding in', language)"), "findings"),
        tagged(new_markdown_cell("Add up."), "exercise"),
        tagged(new_code_cell("total = ..."), "answer"),
        tagged(new_code_cell("assert total == 6 * 7"), "check"),
        tagged(new_code_cell("print(40 + 2)"), "solution"),
        tagged(new_markdown_cell("That is why."), "solution"),
    ]
    return new_notebook(cells=cells)


class Page(HTMLParser):
    """What a reader sees without unfolding anything, and where each link leads."""

    def __init__(self, path):
        super().__init__()
        self.folder, self.visible, self.links, self.folds = path.parent, "", {}, 0
        self.markup = path.read_text("utf-8")
        self.feed(self.markup.partition("<body>")[2])

    def handle_starttag(self, tag, attributes):
        self.folds += tag == "details"
        if address := dict(attributes).get("href") or dict(attributes).get("src"):
            self.links[(self.folder / unquote(urldefrag(address).url)).resolve()] = tag

    def handle_endtag(self, tag):
        self.folds -= tag == "details"

    def handle_data(self, text):
        self.visible += "" if self.folds else text


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """A run in which `good` is best in English, `twin` in Hausa, and a third is far behind."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "corpus").mkdir()
    random = np.random.default_rng(0)
    for language, swap in zip(LANGUAGES, (1, -1), strict=True):
        ids, gold = [f"{number:03}" for number in range(60)], np.arange(60.0)
        pairs = {"id": ids, "text1": [f"one {i}" for i in ids], "text2": [f"two {i}" for i in ids]}
        pd.DataFrame(pairs).assign(score=gold).to_csv(
            folder / f"corpus/{language}.csv", index=False
        )
        close = gold + random.normal(0, 8, 60)
        worse = np.r_[close[0] + 25, close[1:]]
        systems = dict(zip(["good", "twin"][::swap], [close, worse], strict=True))
        table = pd.DataFrame(systems | {HOSTILE: random.random(60), "pair_id": ids})
        table = table.melt("pair_id", var_name="system", value_name="prediction")
        table.assign(language=language, split="test").to_csv(folder / f"{language}.evaluated")
    nbformat.write(lesson(new_code_cell(SCORE)), folder / "1_first.ipynb")
    nbformat.write(lesson(), folder / "2_next.ipynb")
    with pytest.MonkeyPatch.context() as patch, (folder / "printed").open("w") as printed:
        patch.chdir(folder)
        patch.setattr(sys, "stdout", printed)
        assert main(["run", "corpus", "--notebooks", ".", "--out", "report"]) == 0
    return folder / "report"


def test_the_index_opens_with_the_best_and_those_level_with_it(out):
    seen = " ".join(Page(out / "index.html").visible.split("Every score")[0].split())
    assert re.search(
        r"Mean of 2 (good \S+ twin|twin \S+ good) English good \S+ twin Hausa twin", seen
    )
    assert "Owls" not in seen
    assert "figures/comparison.png" in Page(out / "index.html").markup.split("Every score")[0]


def test_the_comparison_is_that_of_evaluate(out):
    scored = pd.concat(
        pd.read_csv(file, dtype={"pair_id": str}) for file in out.glob("../*.evaluated")
    )
    direct = strlib.evaluate(dict(list(scored.groupby("system", sort=False))), out / "../corpus")
    saved = pd.read_csv(out / "results/comparison.csv")
    pd.testing.assert_frame_equal(saved, direct.table.drop(columns="signature"))
    assert (out / "results/scores.tex").read_text() == direct.to_latex()


def test_a_system_without_a_ranking_is_named_and_names_stay_text(out):
    for text in (Page(out / "index.html").visible, (out / "../printed").read_text()):
        assert "flat is left out of eng, hau: it gives every pair 0." in text
        assert HOSTILE in text


def test_a_page_opens_with_its_findings_and_folds_code_and_solutions(out):
    page = Page(out / "notebooks/1_first/hau.html")
    in_order = ["Why?", "What we found", "A finding in hau", "The introduction", "A table", "total"]
    assert re.findall("|".join(map(re.escape, in_order)), page.visible) == in_order
    for folded in ("shutil", "by_hand", "40", "That is why"):
        assert folded in page.markup
        assert folded not in page.visible


def test_a_page_leads_to_its_files_the_next_notebook_and_other_languages(out):
    page = Page(out / "notebooks/1_first/hau.html")
    assert {path.relative_to(out).as_posix() for path in page.links} == {
        *("index.html", "notebooks/1_first/eng.html", "notebooks/1_first/hau.ipynb"),
        *("notebooks/2_next/hau.html", "figures/1_first/hau/plot.pdf"),
        *("results/1_first/hau/table.csv", "results/1_first/hau/table.tex"),
    }
    assert "next, absent, manual" in page.visible
    assert (out / "results/1_first/hau/table.csv").read_text() == "language\nhau\n"
    assert (out / "results/table.csv").read_text() == "language\neng\nhau\n"


def test_a_run_leaves_the_exercises_to_people(out):
    cells = nbformat.read(out / "notebooks/2_next/eng.ipynb", 4).cells
    assert [cell.execution_count for cell in cells[-4:-1]] == [None] * 3
    assert [cell.metadata for cell in cells[-4:]] == [cell.metadata for cell in lesson().cells[-4:]]


def test_no_link_is_broken_and_no_page_needs_a_script_or_the_network(out):
    pages = list(map(Page, out.glob("*.html"))) + list(map(Page, out.glob("notebooks/*/*.html")))
    assert len(pages) == 5
    for page in pages:
        assert all(path.is_file() for path in page.links)
        assert not re.search("<script|<link|https?:", page.markup)


FIGURES = """
from strlib import plots
from strlib.study import Study
study = Study("x", "sample", out=out)
for name in ["first_plot", "second_plot"]:
    study.show(plots.panels(), name)
"""
SKIP = """
from strlib.errors import NotApplicable
if language == "hin":
    raise NotApplicable("not here")
"""


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    """By language, then for all languages, then skipped in Hindi, and then failing in Hindi."""
    folder = tmp_path_factory.mktemp("tour")
    for_all = lesson(tagged(new_code_cell(FIGURES), "unfolded"))
    for_all.cells[1].source = 'language_free = 1\nout = ""'
    for_all.cells[4].source = "pass"
    for_all.metadata.strlib = {"figures": {"first_plot": "One <b>.", "second_plot": "Two."}}
    notebooks = {
        "1_first": lesson(),
        "2_all": for_all,
        "3_skips": lesson(new_code_cell(SKIP)),
        "4_fails": lesson(new_code_cell("before = 1"), new_code_cell("1 / (language != 'hin')")),
    }
    for name, notebook in notebooks.items():
        nbformat.write(notebook, folder / f"{name}.ipynb")
    options = ["--notebooks", str(folder), "--languages", "eng,hin", "--out", str(folder / "out")]
    assert main(["run", "sample", *options]) == 1
    return folder / "out"


def test_the_language_is_kept_past_a_page_of_all_languages_and_a_skipped_one(tour):
    first = (tour / "notebooks/1_first/hin.html").read_text("utf-8")
    assert 'href="../2_all.html#in-hin" rel="next"' in first
    between = (tour / "notebooks/2_all.html").read_text("utf-8")
    chosen = re.search(r'"in-hin"\]:target ~ .steps .route:nth-of-type\((\d)\)', between)
    route = between.split('class="route"')[int(chosen[1])].partition("</span>")[0]
    assert re.findall('href="(.*?)"', route) == ["1_first/hin.html", "4_fails/hin.html"]


def test_a_failure_leads_to_its_page_and_its_unfolded_cell(tour):
    assert 'href="notebooks/4_fails/hin.html#failed"' in Page(tour / "index.html").markup
    page = Page(tour / "notebooks/4_fails/hin.html")
    (cell,) = re.findall('(?s)<div id="failed">(.*?)</div>', page.markup)
    assert re.sub("<.*?>", "", cell).startswith("1 / (language")
    assert "before" not in page.visible
    assert 'id="failed"' not in Page(tour / "notebooks/4_fails/eng.html").markup


def test_each_figure_has_its_own_caption_and_opens_at_full_size(tour):
    index, page = Page(tour / "index.html"), Page(tour / "notebooks/2_all.html")
    assert re.findall("<figcaption>(.*)", index.markup) == ["One &lt;b&gt;.", "Two."]
    for each in (index, page):
        assert re.search(r'<a href="[./]*figures/2_all/first_plot.png">\s*<img', each.markup)
    assert "second_plot" in page.visible  # Its cell is tagged `unfolded`.


@pytest.mark.parametrize("options", [[], ["--no-solutions"]])
def test_a_copy_gives_no_answer_away(tmp_path, monkeypatch, options):
    notebook = lesson()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [new_output("stream", text=f"shown by {cell.metadata.tags[0]}")]
    nbformat.write(notebook, tmp_path / "lesson.ipynb")
    monkeypatch.setattr("strlib.runner.copies.NOTEBOOKS", tmp_path)
    main(["init", str(tmp_path / "lab"), *options])
    copy = (tmp_path / "lab/lesson.ipynb").read_text()
    assert re.findall(r"shown by (\w+)", copy) == ["parameters", "findings"]
    assert "total = ..." in copy
    assert ("40 + 2" in copy) == ("That is why" in copy) == (not options)
    assert "](../docs" not in copy
