"""The real notebooks: they run, their solutions run, and what is committed is fit to publish."""

import json
import re
import shutil
import subprocess
import sys

import nbformat
import pandas as pd
import papermill
import pytest

import strlib
from strlib import corpora
from strlib.cli import main
from strlib.errors import StrlibError
from strlib.files import NOTEBOOKS
from strlib.runner.copies import has_tag
from strlib.runner.notebook import Notebook
from strlib.study import Study

EVERY = sorted(NOTEBOOKS.glob("*.ipynb"))
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NEEDS = {"05_siamese": pytest.mark.neural, "09_replication": pytest.mark.semrel}
HOSTILE = "<script>alert(1)</script> costs $x$ &amp; *more*"
OWN_SYSTEM = """
from difflib import SequenceMatcher

class Matcher:
    def predict(self, texts1, texts2):
        return [SequenceMatcher(None, a, b).quick_ratio() for a, b in zip(texts1, texts2)]
"""


def strlib_run(folder, *arguments):
    command = [sys.executable, "-m", "strlib", "run", "-p", "resamples", "200", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("path", EVERY, ids=lambda path: path.stem)
def test_a_committed_notebook_is_clean(path):
    notebook, defaults = nbformat.read(path, 4), Notebook.read(path).defaults
    assert notebook.cells[0].source.splitlines()[0].endswith("?")
    assert not defaults.get("show_text")
    assert papermill.inspect_notebook(path).keys() == defaults.keys()
    assert not any(has_tag(cell, "injected-parameters") for cell in notebook.cells)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert 2 <= sum(has_tag(cell, "solution") for cell in notebook.cells) <= 3


@pytest.mark.parametrize(
    "path", [pytest.param(path, id=path.stem, marks=NEEDS.get(path.stem, ())) for path in EVERY]
)
def test_a_notebook_runs_under_plain_papermill_with_its_solutions(path, tmp_path):
    notebook = nbformat.read(path, 4)
    solutions = "".join(cell.source for cell in notebook.cells if has_tag(cell, "solution"))
    blocks = re.findall("```python\n(.*?)```", solutions, re.DOTALL)
    assert len(blocks) >= 2
    notebook.cells += map(nbformat.v4.new_code_cell, blocks)
    nbformat.write(notebook, tmp_path / "in.ipynb")
    wanted = {"corpus": "sample", "resamples": 200, "encoder": SMALL_MODEL, "neural": False}
    if path.stem == "09_replication":
        wanted |= {"corpus": "semrel", "languages": "amh,esp"}
    parameters = {name: wanted[name] for name in wanted.keys() & Notebook.read(path).defaults}
    done = papermill.execute_notebook(
        tmp_path / "in.ipynb", None, parameters, cwd=tmp_path, progress_bar=False
    )
    assert all(cell.outputs for cell in done.cells[-len(blocks) :])
    assert "Warning:" not in json.dumps([cell.get("outputs") for cell in done.cells])


def test_parameters_of_the_wrong_type_are_refused():
    with pytest.raises(StrlibError, match="show_text must be True or False, not 'false'"):
        Study.begin("any", {"show_text": "false"})


def test_relative_paths_mean_the_same_from_the_root_and_from_notebooks(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    shutil.copy(corpora.locate("sample", "eng", "dev"), tmp_path / "mine.csv")
    studies = []
    for folder in (tmp_path, tmp_path / "notebooks"):
        monkeypatch.chdir(folder)
        studies.append(Study("any", corpus="mine.csv", language="mine"))
    assert studies[0].folder == studies[1].folder
    assert [len(study.experiment.pairs) for study in studies] == [120, 120]


def test_a_users_file_system_and_submission_get_the_whole_analysis(tmp_path):
    pairs = strlib.load("sample", "arb", "test")
    pairs.loc[pairs.score.idxmin(), ["text1", "text2"]] = HOSTILE, HOSTILE
    pairs.loc[pairs.score.idxmax(), "score"] = None
    pairs.assign(score=pairs.score * 5).to_csv(tmp_path / "my pairs.csv", sep=";", index=False)
    (tmp_path / "mine.py").write_text(OWN_SYSTEM)
    (tmp_path / "team").mkdir()
    submission = tmp_path / "team/pred_my-pairs.csv"
    main(["score", str(tmp_path / "my pairs.csv"), "--system", "lexical", "-o", str(submission)])

    said = strlib_run(
        tmp_path, "my pairs.csv", "--system", "mine:Matcher", "--submission", "Owls=team"
    )

    out = tmp_path / "runs/my-pairs"
    scores = pd.read_csv(out / "results/scores.csv").set_index("system")
    assert list(scores) == ["language", "split", "n", "spearman", "low", "high", "signature"]
    assert scores.n["mine:Matcher"] == 119
    assert scores.spearman["Owls"] == scores.spearman["lexical"]
    assert len(pd.read_csv(out / "results/predictions/mine-Matcher/pred_my-pairs.csv")) == 120
    assert set(pd.read_csv(out / "results/error_bands.csv").system) == {"mine:Matcher", "Owls"}
    assert "Skipped 05_siamese: it needs --neural" in said
    assert "Skipped 07_team_profiles: it compares languages" in said
    page = (out / "notebooks/04_error_analysis/my-pairs.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page
    for file in out.glob("**/*.html"):
        text = file.read_text("utf-8")
        assert not re.search('<script|src="http|<link', text), file
    links = re.findall('(?:href|src)="(.*?)"', (out / "index.html").read_text("utf-8"))
    assert len(links) > 10
    assert all((out / link).is_file() for link in links)
    assert (out / "figures/03_ablations/my-pairs/forest.pdf").is_file()
    assert "mine:Matcher" in (out / "results/scores.tex").read_text()


def test_awkward_small_files_run_or_are_skipped_with_a_reason(tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    pairs = strlib.load("sample", "eng", "test")
    pairs.drop(columns="score").to_csv(corpus / "unscored.csv", index=False)
    pairs.head(4).to_csv(corpus / "tiny.csv", index=False)
    # No spaces, as in Japanese, so that word overlap is constant; and scores of 0 or 1 only.
    joined = {side: pairs[side].str.replace(" ", "") for side in ("text1", "text2")}
    pairs.assign(score=pairs.score.round(), **joined).to_csv(corpus / "joined.csv", index=False)
    said = strlib_run(tmp_path, "corpus")
    assert "Skipped 03_ablations [tiny, unscored]: it needs at least 20" in said
    results = tmp_path / "runs/corpus/results"
    scored = pd.read_csv(results / "scores.csv").groupby("language").system.agg(set)
    assert "overlap" not in scored["joined"]
    assert "satlab-tfidf" not in scored["tiny"]
    assert (results / "predictions/satlab/pred_unscored.csv").is_file()


@pytest.mark.semrel
def test_a_users_system_and_a_real_team_join_the_profiles(tmp_path, shared):
    (tmp_path / "mine.py").write_text(OWN_SYSTEM)
    options = ["--system", "mine:Matcher", "--submission", f"Theirs={shared}/submissions/YSP"]
    languages = ["--languages", "afr,amh,arq,esp,hau,kin,mar,tel"]
    strlib_run(tmp_path, "semrel", "--notebooks", "07", *options, *languages)
    table = pd.read_csv(tmp_path / "runs/semrel/results/profiles.csv").set_index(
        ["team", "language"]
    )
    assert set(table.loc["mine:Matcher (here)"].index) == {"afr", "amh", "arq", "hau", "kin"}
    assert table.loc[("Theirs (here)", "amh"), "track"] == "A"
    assert table.loc[("Theirs (here)", "amh"), "spearman"] == pytest.approx(0.643, abs=0.0005)
