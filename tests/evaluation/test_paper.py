"""What a paper needs: Pearson, runs, translations, slices, a ranking, and the table."""

import json
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import strlib
from strlib import StrlibError
from strlib.evaluation.latex import tables
from strlib.stats import holm
from strlib.stats.bootstrap import draw_counts, resampled_correlations
from strlib.stats.recurrence import pearson_influence

calibration = runpy.run_path(Path(__file__).parents[2] / "benchmarks/calibration.py")
PAIRS = strlib.load("sample", "eng", "test")
ALL = pd.concat(
    [strlib.load("sample", code).assign(language=code) for code in ("arb", "eng", "hin")],
    ignore_index=True,
).assign(genre=["news", "forum", "news"] * 120)
SCORES = {name: strlib.relatedness(ALL.text1, ALL.text2, name) for name in ("satlab", "overlap")}
SCIPY = {"spearman": stats.spearmanr, "pearson": stats.pearsonr}


def evaluate(systems, corpus=ALL, **options):
    return strlib.evaluate(systems, corpus, **{"resamples": 500} | options)


def widths(results):
    return results.table.set_index("language").eval("high - low")


@given(st.integers(0, 10**6), st.sampled_from([1e-200, 1, 1e200]), st.sampled_from([0, 1e9]))
def test_each_resamples_pearson_is_scipys(seed, scale, outlier):
    x, y = np.random.default_rng(seed).normal(size=(2, 30))
    x[0] += outlier
    found = resampled_correlations([scale * x], y, 5, seed, "pearson")[0]
    counts = draw_counts(30, seed, 0).T[:6]
    expected = [stats.pearsonr(x.repeat(each), y.repeat(each))[0] for each in counts]
    assert found == pytest.approx(expected, abs=1e-9)


def test_pearsons_influence_is_its_slope():
    x, y = np.random.default_rng(0).normal(size=(2, 40))
    more = stats.pearsonr(np.append(x.repeat(1000), x[3]), np.append(y.repeat(1000), y[3]))[0]
    slope = (more - stats.pearsonr(x, y)[0]) * 40_000
    assert pearson_influence(x, y)[3] == pytest.approx(slope, rel=1e-2)


@pytest.mark.parametrize("metric", SCIPY)
def test_scores_of_languages_pools_and_slices_are_scipys(metric):
    results = evaluate(list(SCORES), metric=metric, baseline="overlap")
    slices, pooled = results.slices("genre"), results.pooled()
    assert list(slices) == [*results.table, "slice"]
    assert (len(slices), pooled.table.language.tolist()) == (12, ["pooled"] * 2)
    rows = pd.concat([results.table[:-2], pooled.table, slices, pooled.slices("genre")])
    for row in rows.to_dict("records"):
        chosen = (ALL.language == row["language"]) | (row["language"] == "pooled")
        chosen &= (ALL.genre == row["slice"]) | pd.isna(row["slice"])
        expected = SCIPY[metric](SCORES[row["system"]][chosen], ALL.score[chosen])[0]
        assert (row[metric], row["n"]) == (pytest.approx(expected), chosen.sum())


def test_pearson_is_named_wherever_it_is_shown():
    results = evaluate(list(SCORES), metric="pearson")
    figure = results.plot()
    for view in (
        repr(results),
        results._repr_html_(),
        results.to_latex(),
        figure.axes[0].get_xlabel(),
    ):
        assert "Pearson" in view
        assert "spearman" not in view.lower()
    assert results.table.signature.str.contains("metric:pearson").all()
    assert "pearson" in results.best()
    plt.close(figure)
    with pytest.raises(StrlibError, match="spearman, pearson"):
        evaluate(["satlab"], metric="kendall")


def test_slices_are_corrected_together_and_keep_those_without_a_score():
    def label(pairs):
        return np.where(
            pairs.score == pairs.score.max(), "top", np.where(pairs.score < 0.5, "low", "high")
        )

    found = (
        evaluate(list(SCORES), PAIRS, baseline="overlap")
        .slices(label)
        .set_index(["system", "slice"])
    )
    raw = [
        strlib.compare(
            *(strlib.relatedness(part.text1, part.text2, name) for name in SCORES), part.score, 500
        ).p
        for part in (PAIRS[label(PAIRS) == each] for each in ("high", "low"))
    ]
    assert found.p["satlab"][["high", "low"]].tolist() == pytest.approx(holm(raw))
    assert np.isnan(found.spearman["satlab", "top"])
    assert found.n["satlab"].sum() == 120


def test_a_files_own_column_can_be_sliced_by(tmp_path):
    ALL.assign(year=[2012, 2013] * 180).to_csv(tmp_path / "all.csv", index=False)
    results = evaluate(["satlab"], tmp_path / "all.csv", languages="eng")
    assert results.slices("year").slice.tolist() == [2012, 2013]
    with pytest.raises(StrlibError, match="genre, year"):
        results.slices("domain")


def test_disagreements_are_the_pairs_whose_percentiles_differ_most():
    found = evaluate(list(SCORES)).disagreements("satlab", "overlap", n=3)
    assert list(found) == ["language", "pair_id", "satlab", "overlap", "gold", "text1", "text2"]
    ranks = 100 * (ALL.assign(**SCORES).groupby("language")[[*SCORES, "score"]].rank() - 0.5) / 120
    ranks = ranks.set_axis(ALL.pair_id)
    largest = (ranks.satlab - ranks.overlap).abs().groupby(ALL.language.array).nlargest(3)
    assert (found.satlab - found.overlap).abs().tolist() == pytest.approx(largest.tolist())
    assert found.gold.tolist() == pytest.approx(ranks.score[found.pair_id].tolist())


@pytest.mark.parametrize("how", ["in order", "by id", "with gaps", "without texts"])
def test_translations_are_resampled_together(how):
    copies = []
    for n in range(8):
        copy = PAIRS.assign(
            language=f"l{n}", text1=PAIRS.text1 + "!" * n, text2=PAIRS.text2 + "?" * n
        )
        copy["prediction"] = SCORES["satlab"][120:240]
        copies.append(
            copy
            if how == "in order"
            else copy.sample(120 - 5 * n * (how == "with gaps"), random_state=n)
        )
    table = pd.concat(copies, ignore_index=True)
    dropped = {"in order": ["pair_id"], "without texts": ["text1", "text2"]}.get(how, [])
    results = evaluate({"it": table.pop("prediction")}, table.drop(columns=dropped), resamples=2000)
    for each, name in [(results, "mean"), (results.pooled(), "pooled")]:
        assert widths(each)[name] == pytest.approx(widths(results)["l0"], rel=0.2)
        assert "resampled together" in " ".join(repr(each).split())


@pytest.mark.parametrize(
    "gold", [np.arange(120) / 9, [0, 1] * 60, [1, 0, 0] * 40, np.repeat(range(4), 30)]
)
def test_scores_that_agree_by_construction_are_no_translations(gold):
    table = ALL.assign(score=np.tile(gold, 3), pair_id=np.tile(range(120), 3))
    assert "together" not in repr(evaluate(["satlab"], table))


def test_several_runs_get_one_row_and_wider_intervals():
    def noisy(texts1, texts2, seed):
        return strlib.relatedness(texts1, texts2) + np.random.default_rng(seed).normal(
            0, 0.1 + seed / 10, len(texts1)
        )

    results = evaluate({"noisy": noisy, "satlab": "satlab"}, seeds=3, baseline="satlab")
    singles = np.array([evaluate([noisy], seed=seed).table.spearman for seed in range(3)])
    rows = results.table.query("system == 'noisy'")
    assert rows.spearman.tolist() == pytest.approx(singles.mean(axis=0))
    assert rows.sd.tolist() == pytest.approx(singles.std(axis=0, ddof=1))
    assert results.table.runs.tolist() == [3, 1] * 4
    assert "seed:0+1+2" in rows.signature.iloc[0]
    own = results.predictions.query("system == 'noisy'").drop(columns="system")
    runs = [part.drop(columns="run") for _, part in own.groupby("run")]
    again = evaluate({"noisy": runs, "satlab": "satlab"}, baseline="satlab")
    pd.testing.assert_frame_equal(
        again.table.drop(columns="signature"), results.table.drop(columns="signature")
    )
    # Every method allows for the runs, whose own spread is larger here than the pairs'.
    gap = rows.iloc[-1]
    assert gap.difference_high - gap.difference_low > 4 * gap.sd
    contrast = results.contrasts({"gap": {"noisy": 1, "satlab": -1}}).iloc[-1]
    assert contrast.low == results.pairwise().difference_low.iloc[-1] == gap.difference_low
    assert (
        results.pooled().table.runs.tolist() == results.slices("genre").runs.tolist()[:2] == [3, 1]
    )
    assert evaluate([noisy], seeds=[1, 2]).table.spearman.tolist() == pytest.approx(
        singles[1:].mean(axis=0)
    )
    for systems, seeds in [(["satlab"], 3), ([noisy], 0), ([noisy], [1, 1])]:
        with pytest.raises(StrlibError, match="seed"):
            evaluate(systems, seeds=seeds)


def test_runs_and_translations_are_calibrated():
    for coverage, alarms in (
        calibration["several_runs"](60, 5),
        calibration["translations"](40, 4),
    ):
        assert coverage > 0.85
        assert alarms < 0.15
    assert calibration["several_runs"](30, 5, gap=3)[1] > 0.75


def test_a_difference_stays_between_minus_two_and_two():
    rng, queries, ends = np.random.default_rng(1), np.repeat(range(3), 20), []
    for _ in range(100):
        gold, a, b = rng.normal(size=(3, 60)) / 2 + rng.normal(size=(3, 3))[:, queries]
        gap = strlib.compare(a, b, gold, 200, texts=(queries.tolist(), list(range(9, 69))))
        ends += [gap.low, gap.high]
    assert np.abs(ends).max() == 2


def test_a_mean_is_never_of_one_language():
    def only(*languages):
        return ALL.assign(prediction=SCORES["overlap"]).query("language in @languages")[
            ["pair_id", "language", "prediction"]
        ]

    results = evaluate({"satlab": "satlab", "english": only("eng")})
    assert results.table.query("language == 'mean'").system.tolist() == ["satlab"]
    assert "mean of 3" in repr(results)
    results = evaluate({"one": only("eng"), "other": only("hin")})
    assert "mean" not in set(results.table.language)
    assert "There is no mean" in repr(results)


@pytest.fixture(scope="module")
def task():
    """Five languages. Two teams are nearly alike, one is far ahead, and one far behind."""
    rng = np.random.default_rng(0)
    gold = pd.DataFrame(
        {"id": [*range(200)] * 5, "language": np.repeat([f"x{n}" for n in range(5)], 200)}
    )
    gold["score"], noise = (
        rng.normal(size=1000),
        rng.normal(size=(4, 1000)) * np.repeat([1, 2, 3, 4, 5], 200) / 3,
    )
    teams = {
        "far": 0.1 * noise[0],
        "A": noise[1],
        "B": noise[1] + noise[2] / 50,
        "poor": 9 * noise[3],
    }
    return gold, {
        name: gold.assign(prediction=gold.score + each).drop(columns="score")
        for name, each in teams.items()
    }


def test_the_ranking_gives_the_ranks_that_the_tests_allow_and_profiles_their_r(task):
    results = evaluate(task[1], task[0])
    ranks = results.ranking().query("language == 'mean'").set_index("system")
    assert list(ranks) == ["language", "rank", "best_rank", "worst_rank"]
    assert ranks[["best_rank", "worst_rank"]].to_numpy().tolist() == [
        [1, 1],
        [2, 3],
        [2, 3],
        [4, 4],
    ]
    assert sorted(ranks["rank"][["A", "B"]]) == [2, 3]
    wide = results.table[:-4].pivot(index="language", columns="system", values="spearman")
    for row in (profiles := results.profiles()).itertuples():
        expected = stats.pearsonr(wide[row.a], wide[row.b])
        assert (row.r, row.low, row.high) == pytest.approx(
            (expected[0], *expected.confidence_interval()), abs=1e-4
        )
    assert (list(profiles), len(profiles)) == (["a", "b", "n", "r", "low", "high"], 6)


def test_an_organisers_whole_report(task, cli):
    for language, rows in task[0].groupby("language"):
        Path("gold").mkdir(exist_ok=True)
        rows[["id", "score"]].to_csv(f"gold/{language}.csv", index=False)
        for team, table in task[1].items():
            Path(team).mkdir(exist_ok=True)
            if (team, language) != ("poor", "x4"):
                table.query("language == @language")[["id", "prediction"]].to_csv(
                    f"{team}/pred_{language}.csv", index=False
                )
    teams = [f"--submission={team}={team}" for team in task[1]]
    status, _, said = cli(
        "run", "gold", *teams, "-p", "resamples", "200", "-p", "metric", "pearson"
    )
    assert status == 0, said
    expected = evaluate(
        {team: Path(team) for team in task[1]}, "gold", resamples=200, metric="pearson"
    )
    pd.testing.assert_frame_equal(pd.read_csv("runs/gold/results/ranking.csv"), expected.ranking())
    found = pd.read_csv("runs/gold/results/profile_correlations.csv")
    assert found.r.tolist() == pytest.approx(expected.profiles().r.tolist())
    index = Path("runs/gold/index.html").read_text("utf-8")
    assert all(
        part in index
        for part in ["<h2>Ranking", "Mean of 4", "<th>Pearson", "07_team_profiles/profiles"]
    )


def test_the_table_for_a_paper_takes_its_options():
    results = evaluate(["overlap", "satlab", "satlab(norm='none')"], "sample", baseline="overlap")
    published = {"Theirs": {"arb": 0.5, "eng": 0.25, "hin": -0.15}, "Partial": {"eng": 0.99}}
    latex = results.to_latex(
        digits=1, scale=100, caption="Main & more.", label="tab:main", published=published
    )
    assert (
        "\\midrule\nTheirs & 50.0 & 25.0 & $-$15.0 & 20.0 \\\\\nPartial & -- & 99.0 & -- & -- "
        in latex
    )
    assert re.search(r"satlab & .*textbf.*uparrow.*\nsatlab\(.*downarrow", latex)
    assert r"\caption{Main \& more. Spearman" in latex
    assert all(part in latex for part in [r"\label{tab:main}", "times 100", "sample", "not tested"])
    row = results.table.iloc[0]
    assert f"{row.spearman:.2f} [{row.low:.2f}, {row.high:.2f}]" in results.to_latex(
        digits=2, intervals=True
    )
    for wrong in ({"published": {"Theirs": {"english": 1}}}, {"label": "a}b"}):
        with pytest.raises(StrlibError):
            results.to_latex(**wrong)


@pytest.mark.parametrize("intervals", [False, True])
def test_a_large_table_is_split_to_fit_a4_and_loses_nothing(tmp_path, intervals):
    rng = np.random.default_rng(0)
    gold = pd.DataFrame(
        {"score": rng.normal(size=600), "language": np.repeat([f"lg{n:02}" for n in range(20)], 30)}
    )
    names = ["α−β ΔΩ ≥ <1> [x]_%", "a very long name " * 5, *(f"system {n}" for n in range(10))]
    results = evaluate({name: rng.normal(size=600) for name in names}, gold, resamples=20)
    latex = results.to_latex(intervals=intervals)
    assert latex.isascii()
    assert all(latex.count(f"& {name} ") == 1 for name in [*gold.language.unique(), "mean of 20"])
    if not shutil.which("pdflatex"):
        pytest.skip("the rest needs pdflatex")
    (tmp_path / "a.tex").write_text(
        rf"\documentclass[a4paper]{{article}}\usepackage{{booktabs}}\begin{{document}}{latex}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|too large", done.stdout)


def test_the_command_takes_a_metric_seeds_and_a_figure(cli):
    Path("drawn.py").write_text(
        "import numpy\ndef f(a, b, seed): return numpy.random.default_rng(seed).random(len(a))"
    )
    options = ["--metric", "pearson", "--seeds", "2", "--figure", "main.png", "--resamples", "50"]
    rows = json.loads(cli("evaluate", "sample", "satlab", "drawn:f", "--json", *options)[1])
    assert [(row["runs"], "pearson" in row) for row in rows[:2]] == [(1, True), (2, True)]
    assert sorted(path.name for path in Path().glob("main.*")) == ["main.pdf", "main.png"]


def test_each_part_of_a_split_table_names_its_rows():
    cells = pd.DataFrame({"Track": "A", "Language": ["amh", "kin"], "x" * 25: "1", "y" * 25: "2"})
    lines = tables(cells, width=250).splitlines()
    assert [line for line in lines if "kin" in line] == [r"A & kin & 1 \\", r"A & kin & 2 \\"]


def test_a_figure_of_the_sample_is_marked_however_it_is_saved():
    assert "SAMPLE" in strlib.evaluate(["satlab"], "sample", "eng").plot().get_supxlabel()
    own = strlib.evaluate(["satlab"], strlib.load("sample", "eng"))
    assert not own.plot().get_supxlabel()
