import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import strlib
from strlib import corpora

GOLD = corpora.Corpus("sample").file("hin", "test")
STRLIB = [sys.executable, "-m", "strlib"]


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


@pytest.mark.parametrize("system", ["satlab", "lexical"])
def test_the_size_of_a_block_changes_nothing(cli, tmp_path, monkeypatch, system):
    rows = "".join(
        f'{i},"cafe\u0301 a\u0301\u0323, {i}\r\nof ""{i % 7}""",caf\u00e9 {i % 50}\r\n'
        for i in range(4000)
    )
    (tmp_path / "in.csv").write_bytes(f"item,text1,text2\r\n{rows}".encode())
    whole = cli("score", "in.csv", "--system", system)
    monkeypatch.setattr("strlib.reading.source.BLOCK_SIZE", 4099)
    assert cli("score", "in.csv", "--system", system) == whole
    pairs = strlib.read_pairs("in.csv")
    written = pd.read_csv(io.StringIO(whole[1]), converters={"Pred_Score": float})
    assert written.PairID.tolist() == list(range(4000))
    assert (
        written.Pred_Score.tolist() == strlib.relatedness(pairs.text1, pairs.text2, system).tolist()
    )


def test_labels_are_not_needed_but_still_show_a_shifted_row(cli, tmp_path):
    rows = "s1,s2,label,similarity\nA cat.,A dog.,3,1\nA cow.,A hen.,2?,1\nAn ox.,A ram.,1,1\n"
    (tmp_path / "in.csv").write_text(rows)
    status, out, err = cli("score", "in.csv")
    assert (status, out.count("\n")) == (0, 4)
    assert err.startswith("in.csv: 3 rows; header on line 1; texts in 's1' and 's2'")
    (tmp_path / "in.csv").write_text(
        rows.replace("similarity", "n") + "Well, no.,A pig.,1\na,b,1,1\n"
    )
    assert "line 5: 'A pig.' is among the scores" in cli("score", "in.csv")[2]


def test_what_a_users_system_prints_goes_to_standard_error(cli, tmp_path):
    (tmp_path / "chatty.py").write_text(
        "print('loading')\n"
        "class Chatty:\n"
        "    def fit(self, train): print('fitting')\n"
        "    def predict(self, a, b): return print('scoring') or [1] * len(a)\n"
    )
    _, out, err = cli("score", GOLD, "--system", "chatty:Chatty", "--train", GOLD)
    assert pd.read_csv(io.StringIO(out)).Pred_Score.tolist() == [1] * 120
    assert {"loading", "fitting", "scoring"} <= set(err.split())
    assert err.count("120 rows") == 2


def test_only_csv_is_written_and_permissions_are_kept(cli, tmp_path):
    for name in ["mine.py", "out.csv.gz", "out", "locked.csv", "private.csv"]:
        (tmp_path / name).write_text("earlier")
        (tmp_path / name).chmod(0o400 if name == "locked.csv" else 0o600)
        refused = name != "private.csv"
        assert cli("score", GOLD, "-o", name)[0] == refused
        assert ((tmp_path / name).read_text() == "earlier") == refused
    assert (tmp_path / "private.csv").stat().st_mode & 0o777 == 0o600


def test_sigterm_leaves_no_scratch_file(tmp_path):
    script = "import os, time\ndef stop(a, b):\n    os.kill(os.getpid(), 15)\n    time.sleep(60)\n"
    (tmp_path / "mine.py").write_text(script)
    command = [*STRLIB, "score", GOLD, "--system", "mine:stop", "-o", "out/a.csv"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 143
    assert not list((tmp_path / "out").iterdir())


def test_scoring_a_csv_does_not_import_pandas():
    script = "import sys; from strlib.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, "score", GOLD], text=True)
    assert {"pandas", "PairID,Pred_Score"} & set(printed.split()) == {"PairID,Pred_Score"}


def test_a_closed_pipe_is_not_an_error(tmp_path):
    (tmp_path / "in.csv").write_text("text1,text2\n" + "a cat,the cat\n" * 50_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*STRLIB, "score", tmp_path / "in.csv"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
