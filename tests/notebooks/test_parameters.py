"""Each notebook is right for other parameters than its own, and its findings follow its tables."""

import html
import json
import re
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pandas as pd
import papermill
import pytest
from running import notebook, run_here

import strlib
from strlib.errors import NotApplicable, StrlibError
from strlib.files import DATA, NOTEBOOKS, write_text
from strlib.runner.copies import FOR_PEOPLE
from strlib.runner.notebook import Notebook

OFFLINE = ["01", "02", "03", "03b", "04", "06", "07", "07b", "08", "10"]
FUNCTION = """
def letters(texts1, texts2):
    return [len(set(a) & set(b)) for a, b in zip(texts1, texts2)]

my_system, my_name, my_sweep = letters, "letters", {}
"""
CLASS = """
class Learner:
    def __init__(self, longest=5, lowercase=True):
        self.name = f"satlab(longest={longest}, lowercase={lowercase})"

    def fit(self, train):
        self.mean = train.score.mean()

    def predict(self, texts1, texts2):
        import strlib
        return self.mean + strlib.relatedness(texts1, texts2, self.name)

my_system, my_name = Learner, "learner"
my_sweep = {"longest": [1, 3], "lowercase": [True, False]}
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    def save(figure, png, caption):
        for suffix in (".png", ".pdf"):
            write_text(png.with_suffix(suffix), "")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("strlib.plots.save", save)
    for code, own in {"eng": "xx", "arb": "yy", "hin": "zz"}.items():
        for split in ("train", "test"):
            pairs = strlib.load("sample", code, split)
            pairs.loc[:2, "score"] = None
            write_text(Path(f"folder/{own}_{split}.csv"), pairs.to_csv(index=False))


def run(number, **parameters):
    return run_here(
        notebook(number), FOR_PEOPLE, **{"corpus": "sample", "resamples": 100} | parameters
    )


def findings(found):
    return " ".join(found["sections"]["Findings"])


@pytest.mark.parametrize("number", OFFLINE)
@pytest.mark.parametrize(
    "parameters",
    [
        {"language": "hin", "languages": "hin", "split": "dev"},
        {"language": "arb", "languages": "eng,arb", "metric": "pearson"},
        {"corpus": "folder", "language": "yy"},
        {"corpus": "folder/xx_test.csv", "language": "xx"},
    ],
    ids=["one on dev", "two", "folder", "file"],
)
def test_no_section_is_empty_and_what_was_read_and_saved_is_said(number, parameters):
    if parameters.get("corpus", "").endswith(".csv") and number in ("07", "07b", "08"):
        with pytest.raises(NotApplicable, match="only one"):
            run(number, **parameters)
        return
    sections = run(number, **parameters)["sections"]
    # A section by hand may only assert, and without show_text one says how to get its pairs.
    silent = [title for title, shown in list(sections.items())[1:] if not shown]
    assert [t for t in silent if not re.match("By hand|Why the cos|From unrel", t)] == []
    said = " ".join(words for shown in sections.values() for words in shown)
    linked = {Path(unquote(link)) for link in re.findall(r"\]\((runs/.*?)\)", said)}
    assert linked == {
        path for kind in ("results", "figures") for path in Path().glob(f"runs/**/{kind}/**/*.*")
    }
    if "corpus" in parameters:
        assert "test.csv" in said
        assert str(Path.cwd()) not in html.unescape(said)
        assert "3 of 120 pairs have no gold score" in said


def test_pairs_of_dev_are_not_called_test():
    assert "test" not in repr(run("03", split="dev")["library"]).replace("bootstrap test", "")


@pytest.mark.semrel
@pytest.mark.parametrize(
    ("languages", "flagged"), [("eng,amh", "no language"), ("amh,ary", "Moroccan Arabic")]
)
def test_the_audit_flags_only_what_its_table_does(languages, flagged):
    found = run("08", corpus="semrel", languages=languages, resamples=10_000)
    assert f"flags {flagged}." in findings(found)
    assert found["audits"].flagged.sum() == (flagged != "no language")
    assert findings(found).count("could not be tested") == 4


@pytest.mark.semrel
@pytest.mark.parametrize("languages", ["hin,afr", "pan", "esp", "amh,kin"])
def test_the_replications_counts_add_up_and_are_those_published(languages):
    found = run("09", corpus="semrel", languages=languages, resamples=10_000)
    counts = re.findall(
        r"Of the (\d+) .*?\*\*(\d+) hold\*\*, (\d+) differ and (\d+)", findings(found)
    )
    assert sum(int(total) for total, *_ in counts) == len(found["checked"])
    assert all(int(total) == sum(map(int, parts)) for total, *parts in counts)
    assert findings(found).count("The claim that") == 5
    kept = pd.read_csv(DATA / "results/replication.csv")
    assert (
        found["checked"].verdict.tolist()
        == kept.verdict[kept.language.isin(languages.split(","))].tolist()
    )


@pytest.mark.semrel
def test_a_system_that_lacks_languages_is_named():
    assert "lexical cannot be placed" in findings(run("07b", corpus="semrel", languages="amh,kin"))


def test_the_profiles_name_the_most_and_the_least_alike_teams():
    found = run("07")
    teams = ["IITK", "PEAR", "UMBCLU", "YSP", "UAlberta"]
    rows = found["correlations"].query("track == 'A' and languages == 'all'")
    rows = rows[rows.a.isin(teams) & rows.b.isin(teams)].sort_values("r")
    least, most = (f"**{row.a} and {row.b}**" for _, row in rows.iloc[[0, -1]].iterrows())
    assert f"In Track A, the most alike are {most}" in findings(found)
    assert f"the least alike {least}" in findings(found)


@pytest.mark.parametrize(
    ("cell", "name"), [(FUNCTION, "letters"), (CLASS, "learner")], ids=["function", "class"]
)
@pytest.mark.parametrize("corpus", ["sample", "folder"])
def test_the_template_follows_from_its_one_cell(cell, name, corpus, capsys):
    found = run_here(notebook("10"), own_system=cell, corpus=corpus, resamples=100)
    said = " ".join(words for shown in found["sections"].values() for words in shown)
    assert name in findings(found)
    assert "stems" not in said
    assert ("longest=3" in found["mine"]) == (name == "learner" and corpus == "sample")
    assert capsys.readouterr().out.count("That is right") == 2


def test_the_template_refuses_the_baselines_name():
    with pytest.raises(StrlibError, match="another my_name"):
        run("10", own_system=FUNCTION.replace('"letters"', '"satlab"'))


def test_copies_of_the_template_keep_their_files_apart(monkeypatch):
    folders = set()
    for name in ("mine.ipynb", "mine-Copy1.ipynb"):
        monkeypatch.setenv("JPY_SESSION_NAME", f"/somewhere/{name}")
        folders.add(run("10", own_system=FUNCTION, languages="eng")["study"].folder)
    assert len(folders) == 2


def test_copies_under_papermill_keep_their_files_apart_and_mark_nothing_unanswered():
    for letters in ("letters=4", "letters=5"):
        copy = nbformat.reads(notebook("10").read_text("utf-8").replace("letters=4", letters), 4)
        done = papermill.execute_notebook(copy, None, {"languages": "eng"}, progress_bar=False)
        assert [c.outputs for c in done.cells if "check" in c.metadata.tags] == [[], []]
    assert len(list(Path().glob("runs/**/my_system.csv"))) == 2


@pytest.mark.parametrize(
    ("number", "given", "message"),
    [
        ("10", {"language": "eng"}, "unknown parameter 'language'; choose from: .*languages"),
        ("02", {"languages": "eng"}, "unknown parameter 'languages'; choose from: .*language"),
        ("02", {"split": "tets"}, "unknown split 'tets'"),
    ],
)
def test_under_papermill_a_mistake_in_a_parameter_is_one_line(number, given, message):
    with pytest.raises(papermill.PapermillExecutionError) as error:
        papermill.execute_notebook(
            notebook(number), None, {"corpus": "sample"} | given, progress_bar=False
        )
    (line,) = error.value.traceback
    assert re.search(message, line)


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_says_when_its_saved_run_had_other_parameters(path):
    differs = bool(Notebook.read(path).metadata.get("publish_with"))
    opening = "".join(json.loads(path.read_bytes())["cells"][0]["source"])
    assert ("The saved outputs come from" in " ".join(opening.split())) == differs
