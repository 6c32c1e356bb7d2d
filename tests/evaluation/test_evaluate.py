"""`strlib.evaluate`, its results, and the same from the command line."""

import json
import re
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import strlib
from strlib import StrlibError, corpora
from strlib.cli import main
from strlib.files import DATA
from strlib.stats import holm, rho
from strlib.systems import System

calibration = runpy.run_path(Path(__file__).parents[2] / "benchmarks/calibration.py")
PAIRS = strlib.load("sample", "eng", "test")
MODULE = """
def by_length(texts1, texts2, sign=-1):
    print("working")
    return [sign * abs(len(a) - len(b)) for a, b in zip(texts1, texts2)]

class Mix:
    def __init__(self, alpha=0.0):
        self.alpha = alpha
    def predict(self, texts1, texts2):
        return [len(a) + self.alpha * len(b) for a, b in zip(texts1, texts2)]
"""


def evaluate(systems, corpus="sample", **options):
    return strlib.evaluate(systems, corpus, **{"resamples": 500} | options)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "my_measures.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    return __import__("my_measures")


@pytest.fixture
def corpus(tmp_path):
    """The sample, without Hindi's training split."""
    shutil.copytree(DATA / "sample", tmp_path / "corpus")
    (tmp_path / "corpus/hin/hin_train.csv").unlink()
    return tmp_path / "corpus"


class Spy:
    met = []  # noqa: RUF012 (copies must share it)

    def fit(self, train):
        assert not hasattr(self, "fitted")
        self.fitted = True
        self.met.append((*train.language.unique(), *train.split.unique()))

    def predict(self, texts1, texts2):
        return strlib.relatedness(texts1, texts2, "lexical")


def test_the_table_holds_what_the_single_calls_give():
    table = evaluate(["satlab", "overlap", "satlab(longest=2)"], baseline="satlab").table
    columns = "system language split n spearman low high baseline difference difference_low"
    assert list(table) == [*columns.split(), "difference_high", "p", "signature"]
    rows = table.query("language == 'eng'").set_index("system")
    scores = {name: strlib.relatedness(PAIRS.text1, PAIRS.text2, name) for name in rows.index}
    alone = strlib.spearman(scores["overlap"], PAIRS.score, 500)
    assert rows.loc["overlap", ["spearman", "low", "high"]].tolist() == [
        alone.value,
        alone.low,
        alone.high,
    ]
    gaps = [
        strlib.compare(scores[name], scores["satlab"], PAIRS.score, 500) for name in rows.index[1:]
    ]
    assert rows.difference_low[1:].tolist() == [gap.low for gap in gaps]
    assert rows.p[1:].tolist() == holm([gap.p for gap in gaps]).tolist()
    assert "longest:2" in rows.signature["satlab(longest=2)"]


def test_every_way_of_naming_a_system(mine, tmp_path):
    strlib.fit("lexical", PAIRS).save("kept.model")
    Path("owls").mkdir()
    main(
        [
            "score",
            str(corpora.Corpus("sample").file("eng", "test")),
            "-o",
            "owls/pred_eng_a_test.csv",
        ]
    )
    ways = [
        ["my_measures:Mix(alpha=0.5)", mine.Mix(alpha=0.5)],
        ["my_measures:Mix", mine.Mix],
        ["my_measures:by_length", mine.by_length, "my_measures:by_length(sign=-2)"],
        ["lexical", "kept.model", tmp_path / "kept.model", strlib.fit("lexical", PAIRS)],
        ["satlab", "Owls=owls", Path("owls"), "owls/pred_eng_a_test.csv", "SAT=satlab"],
    ]
    names, values = [], []
    for same in ways:
        table = pd.concat(evaluate([each], languages=["eng"], resamples=1).table for each in same)
        assert table.spearman.nunique() == 1
        names, values = [*names, *table.system], [*values, table.spearman.iloc[0]]
    assert len(set(values)) == len(ways)
    assert {"Mix(alpha=0.5)", "Mix", "by_length", "Owls", "owls", "SAT"} < set(names)


@pytest.mark.parametrize(
    ("systems", "options", "message"),
    [
        (["satlab(longest=print(1))"], {}, "cannot read the settings"),
        (["satlab(longset=3)"], {}, "longest"),
        (["my_measures:Mix(beta=1)"], {}, "its settings are: alpha"),
        (["satlab", "satlab"], {}, "two systems are called satlab"),
        ([], {}, "at least one system"),
        (["absent.model"], {}, "does not exist"),
        ([lambda a, b: 0.5], {}, "two lists of texts"),
        (["satlab"], {"baseline": "lexical"}, "unknown baseline"),
        (["satlab"], {"languages": ["xx"]}, "arb, eng, hin"),
        (["satlab"], {"split": "tset"}, "train, dev, test"),
        (["satlab"], {"encoder": "any"}, "no effect"),
        ({"one": np.arange(120)}, {}, "predicts one language"),
        ([Spy], {"split": "train"}, "no earlier training split"),
    ],
)
def test_a_mistake_says_what_it_is(mine, systems, options, message):
    with pytest.raises(StrlibError, match=message):
        evaluate(systems, **options)


def test_a_learner_meets_earlier_splits_only_and_is_listed_where_it_cannot(corpus):
    Spy.met.clear()
    results = evaluate({"spy": (spy := Spy()), "satlab": "satlab"}, corpus)
    evaluate([Spy], corpus, languages="eng", split="dev")
    assert Spy.met == [("arb", "train", "dev"), ("eng", "train", "dev"), ("eng", "train")]
    assert not hasattr(spy, "fitted")
    assert results.skipped[["system", "language"]].to_numpy().tolist() == [["spy", "hin"]]
    assert results.mean_languages == ["arb", "eng"]
    rows = results.table.query("system == 'satlab'").set_index("language")
    assert rows.spearman["mean"] == pytest.approx(rows.spearman[["arb", "eng"]].mean())
    assert (rows.n["mean"], "languages:arb+eng" in rows.signature["mean"]) == (240, True)
    for view in (repr(results), results._repr_html_(), results.to_latex()):
        assert ("spy is left out of hin: the language has no earlier" in view) == ("\\" not in view)
        assert "The mean is over arb, eng." in view
        assert "mean of 2" in view


def test_a_system_for_all_languages_is_told_which_it_serves(corpus):
    met = []

    class Joint(System):
        needs_labels = all_languages = True

        def __init__(self, language=""):
            self.language = language

        def fit(self, train):
            met.append((self.language, *train.language.unique(), *train.split.unique()))

        predict = Spy.predict

    evaluate({"class": Joint, "instance": Joint()}, corpus, languages=["eng", "hin"], split="dev")
    assert met == [("eng", "arb", "eng", "train")] * 2


def test_a_language_on_another_split_stays_out_of_the_mean(corpus):
    unlabelled = strlib.load(corpus, "hin", "test").drop(columns="score")
    unlabelled.to_csv(corpus / "hin/hin_test.csv", index=False)
    results = evaluate(["satlab"], corpus)
    assert results.table.split.tolist() == ["test", "test", "dev", "test"]
    assert (results.mean_languages, "hin (dev)" in repr(results)) == (["arb", "eng"], True)
    assert "no varied gold scores" in evaluate(["satlab"], corpus, split="test").skipped.reason[0]


def test_a_table_is_a_corpus_and_predictions_are_a_system():
    whole = pd.concat(
        strlib.load("sample", language, split).assign(language=language, split=split)
        for language in ["eng", "hin"]
        for split in ["train", "test"]
    )
    first = evaluate(["satlab", Spy], whole)
    assert list(first.predictions) == ["system", "language", "pair_id", "prediction"]
    shuffled = first.predictions.sample(frac=1, random_state=0)
    again = evaluate(
        {name: shuffled[shuffled.system == name] for name in ["satlab", "Spy"]}, languages="eng,hin"
    )
    pd.testing.assert_frame_equal(
        again.table.drop(columns="signature"), first.table.drop(columns="signature")
    )


def test_a_constant_system_is_listed_with_its_reason():
    results = evaluate(
        {"flat": lambda a, b: [1] * len(a), "satlab": "satlab"}, PAIRS, baseline="flat"
    )
    assert "flat is left out of pairs: its scores are constant" in repr(results)
    assert results.table.difference.isna().all()


def test_the_mean_resamples_each_language_on_its_own():
    # The same ranks, but scores that do not show it.
    twins = pd.concat([PAIRS.assign(language=f"l{n}", score=PAIRS.score + n) for n in range(4)])
    widths = evaluate(["satlab"], twins, resamples=4000).table.eval("high - low")
    assert widths.iloc[-1] == pytest.approx(widths[0] / 2, rel=0.08)
    assert 0.88 < calibration["mean_coverage"](60) <= 1


def test_the_winner_is_judged_over_all_pairs():
    assert calibration["alarms_among"](15, 100) <= 0.08
    assert calibration["alarms_among"](40, 2, spoilt=1) == 1


def test_pairwise_and_best_agree_with_the_table():
    results = evaluate(["overlap", "satlab", "lexical", "satlab(norm='none')"], languages=["eng"])
    pairs, rows = (
        results.pairwise().set_index(["system", "baseline"]),
        results.table.set_index("system"),
    )
    assert (len(pairs), set(rows.baseline)) == (6, {"lexical"})
    assert (
        pairs.loc[("overlap", "lexical"), ["difference", "p"]].tolist()
        == rows.loc["overlap", ["difference", "p"]].tolist()
    )
    assert results.best()[["system", "level"]].to_numpy().tolist() == [["lexical", ["satlab"]]]


def test_names_stay_text_in_latex_and_html():
    name = r"[a_1] & 50% $x^2$ <b> \input{x} ~#"
    results = evaluate({name: "overlap", "lexical": "lexical"}, baseline="lexical")
    latex = results.to_latex()
    assert r"{[}a\_1{]} \& 50\% \$x\textasciicircum{}2\$ $<$b" in latex
    assert r"\input" not in latex
    assert re.search(r"lexical & .* \\textbf\{0\.\d{3}\} \\\\", latex)
    assert all(
        part in latex for part in [r"\toprule", r"$^\downarrow$", "paired bootstrap", "& mean"]
    )
    assert "<b>" not in results._repr_html_()


def test_the_command_line_prints_the_rows_and_writes_the_latex(mine, capsys):
    options = [
        "--languages",
        "eng,hin",
        "--split",
        "dev",
        "--baseline",
        "satlab",
        "--resamples",
        "500",
    ]
    names = ["satlab", "my_measures:by_length", "satlab(longest=3, shortest=2)"]
    assert main(["evaluate", "sample", *names, *options, "--json", "--latex", "out/t.tex"]) == 0
    out, err = capsys.readouterr()
    expected = evaluate(names, languages=["eng", "hin"], split="dev", baseline="satlab")
    assert json.loads(out) == expected.table.to_dict("records")
    assert Path("out/t.tex").read_text() == expected.to_latex()
    assert ("working" in err, "120 " in err) == (True, True)
    assert main(["evaluate", "sample", "satlab", "--latex", "my_measures.py"]) == 1


def test_too_few_pairs_give_null_and_a_reason(tmp_path, capsys):
    PAIRS.head(6).to_csv(tmp_path / "few.csv", index=False)
    main(["evaluate", str(tmp_path / "few.csv"), "satlab", "overlap", "--json"])
    out, err = capsys.readouterr()
    assert [(row["low"], row["p"]) for row in json.loads(out)] == [(None, None)] * 2
    assert "at least 10 scored pairs" in err


def test_fit_from_the_command_line_saves_a_model_that_scores(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    train = str(corpora.Corpus("sample").file("eng", "train"))
    assert main(["fit", train, "--system", "lexical", "-o", "eng.model"]) == 0
    expected = strlib.relatedness(PAIRS.text1, PAIRS.text2, "lexical", train=train)
    assert evaluate(["eng.model"], PAIRS).table.spearman[0] == rho(expected, PAIRS.score)
    Path("notes.txt").write_text("mine")
    for arguments, message in [
        (["--system", "lexical", "-o", "notes.txt"], "not a saved model"),
        (["--system", "satlab", "-o", "x.model"], "learns nothing"),
        (["--system", "a:B", "-o", "x.model"], "only built-in"),
    ]:
        assert main(["fit", train, *arguments]) == 1
        assert message in capsys.readouterr().err
    assert Path("notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "arguments",
    [
        {"encoder": "any", "system": "satlab"},
        {"seed": 1},
        {"train": PAIRS},
        {"system": Spy(), "seed": 1},
    ],
)
def test_an_argument_that_would_have_no_effect_is_refused(arguments):
    with pytest.raises(StrlibError, match="no effect"):
        strlib.relatedness(["a"], ["b"], **arguments)
