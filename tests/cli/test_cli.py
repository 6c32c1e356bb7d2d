import json
import subprocess
import sys

import pandas as pd
import pytest

import strlib
from strlib import corpora

GOLD = corpora.Corpus("sample").file("hin", "test")
STRLIB = [sys.executable, "-m", "strlib"]


def test_help_loads_no_scientific_library():
    log = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "strlib", "score", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in log.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"numpy", "pandas", "numba", "scipy", "pyarrow", "torch"}


def test_evaluate_joins_on_ids_and_ranks(cli):
    cli("score", GOLD, "--system", "overlap", "-o", "words.csv")
    cli("score", GOLD, "-o", "grams.csv")
    pd.read_csv("grams.csv", dtype=str)[::-1].to_csv("grams.csv", index=False)
    words, grams = json.loads(cli("evaluate", GOLD, "words.csv", "grams.csv", "--json")[1])
    pairs = strlib.read_pairs(GOLD)
    expected = strlib.spearman(strlib.relatedness(pairs.text1, pairs.text2), pairs.score)
    assert (grams["spearman"], grams["low"], grams["n"]) == (expected.value, expected.low, 120)
    assert (words["name"], words["rank"], grams["rank"]) == ("words.csv", 2, 1)
    assert words["difference"] == pytest.approx(words["spearman"] - grams["spearman"])
    assert cli("evaluate", GOLD, "words.csv", "grams.csv")[1].splitlines()[1].startswith("grams")


def test_evaluate_names_missing_and_unknown_ids_and_counts_unscored_rows(cli, tmp_path):
    rows = "007,a,b,1\nq,c,d,2\nr,e,f,4\ns,g,h,\n"
    (tmp_path / "gold.csv").write_text("id,text1,text2,score\n" + rows)
    (tmp_path / "good.csv").write_text("PairID,Pred_Score\n007,1\nq,3\nr,2\n")
    (tmp_path / "bad.csv").write_text("PairID,Pred_Score\n7,1\nq,3\nr,2\n")
    _, out, err = cli("evaluate", "gold.csv", "good.csv", "--json")
    assert json.loads(out)[0]["spearman"] == pytest.approx(0.5)
    assert "1 of 4 pairs have no gold score" in err
    status, _, err = cli("evaluate", "gold.csv", "bad.csv")
    assert status == 1
    assert "1 missing ('007'); 1 unknown ('7')" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "absent.csv"], "absent.csv"),
        (["score", GOLD, "--system", "nope"], "overlap, satlab"),
        (["score", GOLD, "--intervals"], "no predictive intervals"),
        (["score", GOLD, "-o", "x.xlsx"], "written as CSV"),
        (["score", GOLD, "--system", "supervised"], "--train"),
        (["run", "--languages", "eng,xx"], "arb, eng, hin"),
        (["run", "--notebooks", "42"], "02_ngram_distance"),
        (["run", "-p", "sede", "1"], "seed"),
        (["run", "-p", "seed", "one"], "whole number"),
        (["run", "-p", "resamples", "0"], "at least 1"),
        (["run", "-p", "split", "tset"], "train, dev, test"),
        (["run", "-p", "show_text", "maybe"], "true or false"),
        (["run", "-p", "language", "eng"], "--languages"),
        (["run", "--submission", "."], "NAME=FOLDER"),
        (["run", "--submission", "mine=."], "no pred_"),
        (["run", "--submission", "satlab_tfidf=."], "a name that no system has"),
    ],
)
def test_an_expected_error_is_one_line(cli, tmp_path, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert not list(tmp_path.iterdir())


def test_init_overwrites_nothing_and_can_leave_out_solutions(cli, tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "01_data.ipynb").write_text("mine")
    cli("init", "class", "--no-solutions", "--sample")
    cli("init", "teacher")
    assert (tmp_path / "class" / "01_data.ipynb").read_text() == "mine"
    handed_out = (tmp_path / "class" / "03_ablations.ipynb").read_text("utf-8")
    assert '"exercise"' in handed_out
    assert 'corpus = \\"sample\\"' in handed_out
    assert "Solution" not in handed_out
    assert "Solution" in (tmp_path / "teacher" / "03_ablations.ipynb").read_text("utf-8")


REAL = {
    "YSP": {"amh": 0.643, "arq": 0.402, "eng": 0.819, "hau": 0.387, "kin": 0.315},
    "IITK": {"amh": 0.550, "arq": 0.339, "hau": 0.219, "kin": 0.138},
}
REAL["YSP"] |= {"mar": 0.689, "tel": 0.643}


@pytest.mark.semrel
@pytest.mark.parametrize(("team", "language"), [(t, lang) for t in REAL for lang in REAL[t]])
def test_evaluate_reproduces_real_submissions(cli, shared, team, language):
    file = shared / "submissions" / team / f"pred_{language}_a.csv"
    out = cli("evaluate", corpora.Corpus("semrel").file(language, "test"), file, "--json")[1]
    assert json.loads(out)[0]["spearman"] == pytest.approx(REAL[team][language], abs=0.0005)
