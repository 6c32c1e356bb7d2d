"""The real notebooks: they run, their solutions run, and what is committed is fit to publish."""

import json
import re
import shutil
import subprocess
import sys

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import papermill
import pytest
import tiny_models
from running import notebook, run_here

import strlib
from strlib import corpora
from strlib.cli import main
from strlib.errors import NotApplicable, StrlibError
from strlib.files import NOTEBOOKS, write_text
from strlib.runner.copies import FOR_PEOPLE, has_tag
from strlib.runner.notebook import Notebook
from strlib.stats import rho
from strlib.study import Study

EVERY = sorted(NOTEBOOKS.glob("*.ipynb"))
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
    found, defaults = nbformat.read(path, 4), Notebook.read(path).defaults
    assert found.cells[0].source.splitlines()[0].endswith("?")
    assert not defaults.get("show_text")
    assert Notebook.read(path).is_bundled, "its code has changed: run make publish"
    assert papermill.inspect_notebook(path).keys() == defaults.keys()
    assert not any(has_tag(cell, "injected-parameters") for cell in found.cells)
    run = [c for c in found.cells if c.cell_type == "code" and not has_tag(c, *FOR_PEOPLE)]
    counts = [cell.execution_count for cell in run]
    assert counts == list(range(1, len(counts) + 1))
    assert "Saved [" not in path.read_text("utf-8")  # Those links lead into one run's folders.
    assert any(has_tag(cell, "findings") for cell in found.cells)


@pytest.mark.parametrize("path", EVERY, ids=lambda path: path.stem)
def test_an_exercise_has_a_start_a_check_and_a_solution_that_imports_nothing(path):
    cells = nbformat.read(path, 4).cells
    starts = [at for at, cell in enumerate(cells) if has_tag(cell, "exercise")]
    assert len(starts) >= 2
    for at in starts:
        parts = [(*cell.metadata.tags, cell.cell_type) for cell in cells[at + 1 : at + 4]]
        assert parts == [("answer", "code"), ("check", "code"), ("solution", "code")]
        assert "import " not in cells[at + 3].source


# What the solutions say in words, as conditions on the names that they leave behind.
CLAIMS = {
    "00": "place == 2 and change == 0 and abs(pearson_change) > 0.01",
    "01": "best > 0.99 and abs(by_length) < 0.35",
    "02": "(fives == 0).any() and (found.p < 0.05) == (language == 'hin')"
    " and (gain > 0 or language != 'eng') and (gain < 0 or language != 'hin')"
    " and times_as_wide > 1.4",
    "03": "abs(change) < 0.03 and link < -0.4",
    "03b": "abs(second - first - interaction) < 1e-9 < interaction"
    " and spread < (rows.difference_high - rows.difference_low).max()",
    "04": "at_the_bottom > 0 > at_the_top and agreement > 0.5",
    "05": "abs(inverted + table1.spearman[0]) < 1e-9 and agreement > 0.7",
    "06": "abs(loss) < 0.05 and np.allclose(frozen, together) and gain != after_idf",
    "07": "(round(r, 2), round(without, 2)) == (0.71, 0.46) and lowest > 0",
    "07b": "abs(median_r) < 0.15 and link < 0.5",
    "08": "abs(threshold - 0.55) < 0.02 and abs(left - rho(predicted, pairs.score)) < 0.1",
    "09": "changed > 0 and usual < gaps.abs().mean()",
    "10": "best > 0.1 and (both.table.difference[1:6:2] != 0).tolist() == [False, True, False]",
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::FutureWarning")
@pytest.mark.parametrize(
    ("path", "language"),
    [
        pytest.param(path, language, id=f"{path.stem}-{language}", marks=NEEDS.get(path.stem, ()))
        for path in EVERY
        for language in (
            ["eng", "arb", "hin"] if "language" in Notebook.read(path).defaults else [""]
        )
    ],
)
def test_a_notebook_runs_and_its_solutions_are_true(path, language, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("strlib.plots.save", lambda figure, png, caption: write_text(png, ""))
    wanted = {"corpus": "sample", "language": language, "resamples": 500, "out": str(tmp_path)}
    if path.stem == "05_siamese":
        wanted["encoder"] = "sentence-transformers/all-MiniLM-L6-v2"
    if path.stem == "09_replication":
        wanted |= {"corpus": "semrel", "languages": "amh,esp"}
    variables = run_here(path, **wanted)
    assert eval(CLAIMS[path.stem.partition("_")[0]], variables)
    assert re.findall("That is [^.]*", capsys.readouterr().out) == ["That is right"] * 2


@pytest.mark.neural
def test_each_ladder_ends_in_its_system_and_met_pairs_are_set_aside(tmp_path, monkeypatch):
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path / "cache"))
    train, dev, test = (strlib.load("sample", "eng", name).head(30) for name in corpora.SPLITS)
    test.loc[:3, ["text2", "text1"]] = train.loc[:3, ["text1", "text2"]].to_numpy()
    test.loc[10:14, "text1"] = dev.text2[:5].to_numpy()
    (tmp_path / "corpus").mkdir()
    for name, pairs in {"x_train": train, "x_dev": dev, "x_test": test, "y_train": dev}.items():
        pairs.to_csv(tmp_path / f"corpus/{name}.csv", index=False)
    options = {"language": "x", "neural": True, "encoder": tiny_models.bi_encoder(tmp_path / "m")}
    found = run_here(
        notebook("06"), corpus=str(tmp_path / "corpus"), out=str(tmp_path), resamples=50, **options
    )
    ends, pairs = found["ingredients"].groupby("system").spearman.last(), found["pairs"]
    assert (len(pairs), len(ends)) == (60, 4)
    for name in ("lexical", "unsupervised", "crosslingual"):
        scores = strlib.relatedness(pairs.text1, pairs.text2, found["experiment"].fitted(name))
        assert ends[name] == pytest.approx(rho(scores, pairs.score))
    familiarity = pd.read_csv(tmp_path / "results/supervised_familiarity.csv")
    assert familiarity.n.tolist() == [30, 30, 26, 26, 21, 21]
    assert familiarity.learned_from.unique().tolist() == ["train and dev", "train"]


def test_plain_papermill_takes_lists_and_a_students_names(tmp_path):
    copy = nbformat.read(notebook("10"), 4)
    copy.cells.insert(0, nbformat.v4.new_code_cell("results, neural, language = [], 1, None"))
    nbformat.write(copy, tmp_path / "in.ipynb")
    lists = {"languages": ["eng", "arb"], "systems": ["satlab(longest=3, shortest=2)", "lexical"]}
    done = papermill.execute_notebook(
        tmp_path / "in.ipynb", None, lists, cwd=tmp_path, progress_bar=False
    )
    assert "Warning:" not in json.dumps([cell.get("outputs") for cell in done.cells])
    (saved,) = tmp_path.glob("runs/sample/by_hand/10_my_system/*/results/my_system.csv")
    table = pd.read_csv(saved)
    assert (set(table.language), table.system.nunique()) == ({"eng", "arb", "mean"}, 4)


def test_runs_by_hand_and_like_named_systems_keep_their_files_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    variants = [{}, {"split": "dev"}, {"system": "m:Mine"}, {"system": "m:MINE"}, {"seed": 1}]
    folders = {str(Study("any", "sample", "eng", **each).folder).lower() for each in variants}
    assert len(folders) == len(variants)
    (tmp_path / "alike.py").write_text(OWN_SYSTEM + "A_b = A__b = a_B = Matcher")
    study = Study("any", "sample", "eng", systems="alike:A_b,alike:A__b,alike:a_B", resamples=9)
    study.record(["satlab"], "satlab")
    assert len({path.name.lower() for path in study.folder.glob("results/predictions/*")}) == 4


def test_the_documented_form_of_a_users_notebook(tmp_path):
    study = Study.begin(
        "mine", {"corpus": "sample", "language": "hin", "out": str(tmp_path), "x": 1}
    )
    experiment = study.introduce()
    study.save(experiment.pairs[["pair_id"]], "ids")
    study.show(plt.subplots()[1], "blank")
    assert list(pd.read_csv(tmp_path / "results/ids.csv")) == ["language", "pair_id"]
    assert (tmp_path / "figures/blank.pdf").is_file()


@pytest.mark.parametrize(
    "path", list(map(notebook, ["03", "03b", "04", "06"])), ids=lambda path: path.stem
)
def test_identical_texts_are_skipped_with_a_reason(path, tmp_path):
    same = pd.DataFrame({"text1": "A kite.", "text2": "A kite.", "score": range(30)})
    same.to_csv(tmp_path / "same.csv", index=False)
    with pytest.raises(NotApplicable, match=r"constant|the same score"):
        run_here(path, corpus=str(tmp_path / "same.csv"), language="same", out=str(tmp_path))


@pytest.mark.semrel
def test_a_dev_run_gives_a_users_system_no_test_score(tmp_path):
    options = {"split": "dev", "languages": "amh,kin", "systems": "satlab(longest=2)"}
    variables = run_here(notebook("07"), resamples=9, out=str(tmp_path), **options)
    assert set(variables["ours"].origin) == {"data/results"}
    assert not any("longest=2" in path.read_text() for path in tmp_path.glob("results/*"))


def test_parameters_of_the_wrong_type_are_refused():
    with pytest.raises(StrlibError, match="show_text must be True or False, not 'false'"):
        Study.begin("any", {"show_text": "false"})


def test_relative_paths_mean_the_same_from_the_root_and_from_notebooks(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    shutil.copy(corpora.Corpus("sample").file("eng", "dev"), tmp_path / "mine.csv")
    studies = []
    for folder in (tmp_path, tmp_path / "notebooks"):
        monkeypatch.chdir(folder)
        studies.append(Study("any", corpus="mine.csv", language="mine"))
    assert studies[0].folder == studies[1].folder
    assert [len(study.introduce().pairs) for study in studies] == [120, 120]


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
    for name in ["02_ngram_distance", "03_ablations", "06_stronger_systems"]:
        check_that_its_files_are_its_tables(out / "notebooks" / name / "my-pairs.html")


def check_that_its_files_are_its_tables(page):
    """Each number of a table stands in its LaTeX, and in its CSV before rounding."""
    linked = r'(?s)<table((?:(?!<table).)*?)</table>(?:(?!<table).)*?href="([^"]*)\.csv"'
    tables = re.findall(linked, page.read_text("utf-8"))
    assert tables
    for cells, name in tables:
        latex = (page.parent / f"{name}.tex").read_text("utf-8").replace("$-$", "-")
        values = pd.read_csv(page.parent / f"{name}.csv").select_dtypes("number").stack()
        for number in re.findall(r"(?<!&lt; )(?<![-\d])-?\d\.\d+(?![\de])", cells):
            assert number in latex
            digits = len(number.partition(".")[2])
            assert (abs(values - float(number)) <= 0.501 / 10**digits).any()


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
    table = pd.read_csv(tmp_path / "runs/semrel/results/profiles.csv")
    own = table.query("team == 'mine:Matcher (here)'")
    assert set(own.language) == {"afr", "amh", "arq", "hau", "kin"}
    (theirs,) = table.query("team == 'Theirs (here)' and language == 'amh'").itertuples()
    assert theirs.track == "A"
    assert theirs.spearman == pytest.approx(0.643, abs=0.0005)
