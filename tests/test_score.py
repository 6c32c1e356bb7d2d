import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import strlib
from strlib import corpora
from strlib.cli import main

GOLD = corpora.locate("sample", "hin", "test")
STRLIB = [sys.executable, "-m", "strlib"]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return call


@pytest.mark.parametrize("system", ["overlap", "satlab", "satlab-tfidf", "lexical"])
def test_score_writes_what_the_organisers_read_with_every_digit(cli, system):
    status, out, _ = cli("score", GOLD, "--system", system)
    written = pd.read_csv(io.StringIO(out), converters={"Pred_Score": float})
    pairs = strlib.read_pairs(GOLD)
    assert (status, list(written)) == (0, ["PairID", "Pred_Score"])
    assert written.PairID.tolist() == pairs.pair_id.tolist()
    assert (written.Pred_Score == strlib.relatedness(pairs.text1, pairs.text2, system)).all()


def test_odd_ids_stay_text_and_still_join(cli, tmp_path):
    ids = ["=1+1", "@SUM(A1)", "-7", 'a,"b"', "NA"]
    texts = ["abcde", "abcdx", "abcxx", "abxxx", "axxxx"]
    gold = pd.DataFrame({"id": ids, "text1": "abcde", "text2": texts, "score": [5, 4, 3, 2, 1]})
    gold.to_csv("gold.csv", index=False)
    cli("score", "gold.csv", "-o", "pred.csv")
    written = pd.read_csv("pred.csv", keep_default_na=False).PairID.tolist()
    assert written == ["'=1+1", "'@SUM(A1)", *ids[2:]]
    assert json.loads(cli("evaluate", "gold.csv", "pred.csv", "--json")[1])[0]["spearman"] == 1


def test_the_output_never_destroys_an_input_or_is_left_half_written(cli, tmp_path):
    good = "id,text1,text2\n" + "".join(f"{i},a cat,the cat\n" for i in range(60_000))
    (tmp_path / "in.csv").write_text(good)
    os.link("in.csv", "alias.csv")
    for target in ("in.csv", "./in.csv", "alias.csv"):
        assert "overwrite an input" in cli("score", "in.csv", "-o", target)[2]
    assert (tmp_path / "in.csv").read_text() == good
    (tmp_path / "late.csv").write_text(good + "5,a repeated,id\n")
    (tmp_path / "out.csv").write_text("earlier")
    assert cli("score", "late.csv", "-o", "out.csv")[0] == 1
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 4


def test_a_closed_pipe_is_not_an_error(tmp_path):
    (tmp_path / "in.csv").write_text("text1,text2\n" + "a cat,the cat\n" * 50_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*STRLIB, "score", tmp_path / "in.csv"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
