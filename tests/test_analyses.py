import html
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import strlib
from strlib import StrlibError
from strlib.analyses import ablations, errors, languages, material, profiles, published, replication
from strlib.evaluation.experiment import Experiment
from strlib.ngrams import SATLAB, NgramConfig, similarity
from strlib.stats import partial_spearman, rho
from strlib.study.highlight import highlight, pair_table

PAIRS = strlib.load("sample", "eng", "dev")


def score(**settings):
    texts = PAIRS.text1.tolist(), PAIRS.text2.tolist()
    return rho(similarity(*texts, NgramConfig(**settings)), PAIRS.score)


def test_the_ablation_table_has_the_papers_ten_rows():
    table = ablations.ablate(SATLAB, PAIRS, resamples=200).set_index("variant")
    assert list(table.index) == list(published.satlab_table("eng"))
    assert table.difference["4-grams"] == score(longest=4) - score()
    assert table.loc["Best"].equals(table.loc["TF-IDF"].rename("Best"))
    assert table.loc["Cosinus", ["difference", "p"]].tolist() == [0, 1]


def test_a_factorial_interaction_is_a_difference_of_differences(monkeypatch):
    monkeypatch.setattr(ablations, "FACTORS", ["TF-IDF", "No L2"])
    terms = ablations.factorial(SATLAB, PAIRS, resamples=50).set_index("term").value
    with_l2 = score(weighting="tfidf") - score()
    without = score(weighting="tfidf", norm="none") - score(norm="none")
    assert terms["TF-IDF"] == pytest.approx((with_l2 + without) / 2)
    assert terms["TF-IDF × No L2"] == pytest.approx(without - with_l2)


def test_a_partial_correlation_is_that_of_the_ranks_residuals():
    rng = np.random.default_rng(0)
    z = rng.normal(size=200)
    x, y = z + rng.normal(size=(2, 200))
    rx, ry, rz = stats.rankdata([x, y, z], axis=1)
    left = [r - np.polyval(np.polyfit(rz, r, 1), rz) for r in (rx, ry)]
    partial = partial_spearman(x, y, z)
    assert partial.value == pytest.approx(np.corrcoef(left)[0, 1], abs=1e-12)
    assert partial.low < 0 < partial.high < rho(x, y)


def test_errors_are_signed_and_banded():
    gold = PAIRS.score.to_numpy()
    assert not errors.rank_errors(PAIRS, gold).error.any()
    backwards = errors.rank_errors(PAIRS, -gold)
    assert errors.worst(backwards, over_rated=True).score.max() < 0.1
    bands = errors.by_band(backwards).query("by == 'gold' and measure == 'signed'")
    assert bands.n.sum() == len(PAIRS)
    assert bands["mean"].tolist() == pytest.approx([80, 40, 0, -40, -80], abs=3)


def test_reuse_is_counted_within_and_across_splits(tmp_path):
    (tmp_path / "x_train.csv").write_text("text1,text2,score\none,two,1\n")
    (tmp_path / "x_test.csv").write_text("text1,text2,score\ntwo,one,1\nsix,ten,2\nsix,nine,\n")
    test = material.describe_splits(Experiment(str(tmp_path), "x")).iloc[-1]
    assert (test.pairs, test.scored, test.script) == (3, 2, "Latin")
    assert (test.sentences_reused, test.sentences_seen, test.pairs_seen) == (2 / 6, 2 / 6, 1 / 3)


@given(st.text(max_size=60) | st.text("ab<>&$ ", max_size=60), st.text("ab<>&$ "))
def test_highlighting_shows_the_text_as_typed(text, other):
    bare = re.sub("</?(mark|span)>", "", highlight(text, other))
    assert "<" not in bare
    assert bare == html.escape(text)


def test_highlighting_marks_shared_runs_and_never_splits_a_glyph():
    assert highlight("Gardens grow", "a garden") == "<mark>Garden</mark>s grow"
    assert highlight("किताबें", "किताब") == "<mark>किताबें</mark>"


def test_hidden_text_hides_the_gold_score_too():
    pairs = pd.DataFrame({"pair_id": ["<i>"], "text1": "مرحبا", "text2": "b", "score": 0.37})
    hidden, shown = (pair_table(pairs, show, private=("score",)).data for show in (False, True))
    assert re.sub("<.*?>", "", hidden) == "pair&lt;i&gt;"
    assert re.search('0.37.*dir="auto".*مرحبا', shown)


def test_punjabi_moves_the_published_profiles():
    table = profiles.by_track(profiles.leaderboard())
    pair = table.query("a == 'mBERT' and b == 'SATLab'")
    assert (pair.r.round(2).tolist(), pair.n.tolist()) == ([0.71, 0.46], [11, 10])
    assert table.n.min() == 6
    both = profiles.wide(profiles.leaderboard().query("track == 'B'"))[["mBERT", "SATLab"]].dropna()
    expected = stats.pearsonr(both.mBERT, both.SATLab).confidence_interval()
    assert pair[["low", "high"]].iloc[0].tolist() == pytest.approx(list(expected), abs=1e-4)


def test_profiles_take_neither_dev_nor_the_sample():
    earlier = pd.DataFrame({"system": "ysp", "language": ["esp", "eng"], "split": ["dev", "test"]})
    earlier = earlier.assign(spearman=0.5, origin="data/results")
    ours = profiles.our_scores([Experiment("sample", "eng")], ["satlab"], earlier)
    assert ours[["system", "language"]].to_numpy().tolist() == [["ysp", "eng"]]


@pytest.mark.parametrize(
    "content",
    [
        "team,language,spearman\nOwls,eng,0.5\nOWLS,esp,0.25\nOwls,amh,n/a\n",
        "Final results\n\nTrack;Team;English;SPA;hau\nb;Owls;0,5;0,25;\n",
    ],
)
def test_a_users_leaderboard_long_or_wide(tmp_path, content):
    (tmp_path / "board.csv").write_text(content)
    rows = profiles.leaderboard(tmp_path / "board.csv").to_numpy().tolist()
    assert rows == [["B", "Owls", "team", "eng", 0.5], ["B", "Owls", "team", "esp", 0.25]]


@pytest.mark.parametrize(
    ("row", "message"),
    [("xx,0.5", "not a SemRel language"), ("amh,85", "-1 and 1"), ("eng,0", "twice")],
)
def test_a_bad_leaderboard_says_why(tmp_path, row, message):
    (tmp_path / "board.csv").write_text(f"team,language,spearman\nOwls,eng,0.5\nOwls,{row}\n")
    with pytest.raises(StrlibError, match=f"line 3: .*{message}"):
        profiles.leaderboard(tmp_path / "board.csv")


def test_held_out_r2_equals_refitting_without_each_language():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((9, 10)), columns=[*languages.TRAITS, "satlab"])
    x, y = table.ceiling, table.satlab
    guesses = [np.polyval(np.polyfit(x.drop(i), y.drop(i), 1), x[i]) for i in table.index]
    expected = 1 - ((y - guesses) ** 2).sum() / ((y - y.mean()) ** 2).sum()
    assert languages.explained(table).r2_held_out[0] == pytest.approx(expected)


@pytest.mark.semrel
def test_the_ablations_stay_near_the_papers():
    paper = published.read("satlab_table1").rename(columns={"row": "variant"})
    experiments = [Experiment("semrel", name, resamples=1) for name in paper.language.unique()]
    both = ablations.across(experiments).merge(paper)
    gaps = (both.difference - both.published).abs().groupby(both.variant).mean()
    assert gaps[["No Lowercase", "4-grams", "6-grams"]].max() <= 0.005
    assert gaps[["Dice", "TF-IDF"]].max() <= 0.011
    assert gaps["No L2"] <= 0.02


def test_the_replication_rule():
    rows = [("SATLab", 0.601, ""), ("YSP", 0.605, ""), ("YSP", 0.61, ""), ("YSP", 0.55, "no model")]
    table = pd.DataFrame(rows, columns=["paper", "published", "reason"])
    table = table.assign(table=1, row="any", language="eng", ours=0.55, low=0.5, high=0.6)
    verdicts = replication.judge(table).verdict.tolist()
    assert verdicts == ["differs", "holds", "differs", "cannot be checked here"]
