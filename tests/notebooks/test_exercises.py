"""Each check takes natural right answers, and turns down natural wrong ones with a hint."""

import nbformat
import numpy as np
import pandas as pd
import pytest
from running import notebook, run_here
from scipy import stats

import strlib
from strlib.files import write_text
from strlib.runner.copies import has_tag
from strlib.study.narrative import check

# For each exercise of a notebook: right answers, and wrong ones. Each follows the exercise's start.
ANSWERS = {
    "00": [
        (["place = 2", "others.sort(); place = 2.0"], ["others.sort(); place = 4", "place = 1"]),
        (
            ["change = 0", "estimate = cubed = None; change = 0.0"],
            [
                "change = np.corrcoef(cubed, pairs.score)[0, 1] - by_hand",
                "change = strlib.spearman(cubed, pairs.score)",
            ],
        ),
    ],
    "01": [
        (
            [
                "best = spearman(untied, pairs.score)",
                "rho = best = stats.spearmanr(untied, pairs.score)",
            ],
            ["untied = -untied; best = rho(untied, pairs.score)", "best = untied"],
        ),
        (
            [
                "by_length = spearman(first_length, pairs.score)",
                "pairs['score'] *= -1; by_length = -rho(first_length, pairs.score)",
            ],
            ["first_length = pairs.text2.str.len(); by_length = rho(first_length, pairs.score)"],
        ),
    ],
    "02": [
        (
            ["gain = strlib.compare(experiment.predict('satlab(shortest=5)'), usual, pairs.score)"],
            [
                "usual = usual * 0; gain = 0",
                "gain = rho(experiment.predict('satlab(shortest=5)'), pairs.score)",
            ],
        ),
        (
            [
                "paired = np.quantile([rho(a[i], gold[i]) - rho(b[i], gold[i]) for i in draws], "
                "[0.025, 0.975])\n"
                "gaps = [rho(a[i], gold[i]) - rho(b[j], gold[j]) for i, j in zip(draws, "
                "other_draws)]\n"
                "low, high = np.quantile(gaps, [0.025, 0.975])\n"
                "times_as_wide = (high - low) / np.diff(paired)"
            ],
            [
                "low, high = -0.1, 0.4; times_as_wide = (high - low) / (high - low)",
                "times_as_wide = 0.5",
            ],
        ),
    ],
    "03": [
        (
            [
                "variants['no marks'] = \"satlab(boundaries='none')\"\n"
                "change = strlib.evaluate(variants, experiment.pairs, "
                "baseline='marks').table.difference[1:]"
            ],
            ["change = 0", "change = results.table.difference"],
        ),
        (
            [
                "link = strlib.spearman(unscaled, length)",
                "rho = link = length.corr(pd.Series(unscaled), 'spearman')",
            ],
            ["length = pairs.score; link = rho(unscaled, length)"],
        ),
    ],
    "03b": [
        (
            ["second = first + interaction"],
            ["interaction = 0; second = first + interaction", "second = interaction"],
        ),
        (
            ["spread = np.ptp(found.table.difference[1:6:2])"],
            ["spread = found.table.difference.iloc[-1]"],
        ),
    ],
    "04": [
        (
            ["errors = noisy_errors; at_the_bottom = errors.nsmallest(24, 'gold').error.mean()"],
            [
                "noisy_errors.error *= -1; "
                "at_the_bottom = noisy_errors.error[noisy_errors.gold < 20].mean()"
            ],
        ),
        (
            [
                "gold = agreement = strlib.spearman(errors.error, rank_errors(experiment.pairs, "
                "word_overlap).error)"
            ],
            [
                "errors = rank_errors(experiment.pairs, word_overlap); "
                "agreement = rho(errors.error, errors.error)"
            ],
        ),
    ],
    "06": [
        (
            [
                "alone = [strlib.relatedness([a], [b], 'lexical')[0] for a, "
                "b in zip(some.text1, some.text2)]\n"
                "loss = strlib.compare(together, alone, some.score)"
            ],
            ["loss = rho(together, some.score)"],
        ),
        (
            [
                "ladder['folding'] = 'lexical(idf=False, co_occurrence=False)'\n"
                "gain = strlib.evaluate(ladder, experiment.pairs, "
                "baseline='bare').table.difference.sum()"
            ],
            ["gain = ingredients.difference[0]"],
        ),
    ],
    "07": [
        (
            ["without = stats.pearsonr(others.SATLab, others.mBERT)", "without = 0.46"],
            ["others = both; without = others.corr().iloc[0, 1]", "without = others.corr()"],
        ),
        (
            ["lowest = every[(every.a == 'SATLab') | (every.b == 'SATLab')].r.min()"],
            ["lowest = 'mBERT'", "lowest = every.r.max()"],
        ),
    ],
    "07b": [
        (
            ["median_r = profiles.correlations(pd.DataFrame(left.T)).r.median()"],
            ["left = models[:30].to_numpy(); median_r = describe(left)['Median r, the best 30']"],
        ),
        (["link = strlib.spearman(english, amharic)"], ["amharic = english; link = 1"]),
    ],
    "08": [
        (
            ["threshold = 0.55", "threshold = np.quantile(chance, 0.975)"],
            ["threshold = np.quantile(chance, 0.95)", "chance = [0]; threshold = 0"],
        ),
        (
            ["left = partial_spearman(predicted, pairs.score, pairs.length)"],
            ["left = partial_spearman(predicted, pairs.length, pairs.score)"],
        ),
    ],
    "10": [
        (
            [
                "lowered = lambda a, b: "
                "strlib.relatedness(*(pd.Series(x).str.lower() for x in (a, b)), 'overlap')\n"
                "mean = strlib.evaluate([lowered], 'sample', split='dev').table.spearman.tail(1)"
            ],
            ["mean = strlib.evaluate(['overlap'], 'sample', split='dev').table.spearman.iloc[-1]"],
        ),
        (
            ["best = max(strlib.spearman(row, pairs.score, 9).value for row in noise)"],
            ["noise = noise[:1]; best = rho(noise[0], pairs.score)"],
        ),
    ],
}


@pytest.mark.parametrize("number", ANSWERS)
def test_natural_answers_are_marked_fairly(number, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("strlib.plots.save", lambda figure, png, caption: write_text(png, ""))
    path = notebook(number)
    variables = run_here(
        path, ("answer", "check", "solution"), corpus="sample", resamples=100, out=str(tmp_path)
    )
    starts, checks = (
        [c.source for c in nbformat.read(path, 4).cells if has_tag(c, tag)]
        for tag in ("answer", "check")
    )
    for start, marking, (right, wrong) in zip(starts, checks, ANSWERS[number], strict=True):
        for answer in right + wrong:
            capsys.readouterr()
            exec(
                "\n".join([start, answer, marking]),
                variables | {"stats": stats, "pd": pd, "strlib": strlib},
            )
            verdict = "That is right." if answer in right else "That is not it yet. You gave"
            assert capsys.readouterr().out.startswith(verdict), answer


def test_a_wrong_answer_is_told_what_arrived_and_gets_the_hint(capsys):
    for answer in (0.6, "half", np.array([0.5, 0.5]), None, ..., 0.501):
        check(answer, 0.5, hint="Halve it.")
    assert capsys.readouterr().out.replace("That is not it yet. ", "").splitlines() == [
        "You gave 0.6, and another number is wanted. Halve it.",
        "You gave 'half', and one number is wanted. Halve it.",
        "You gave 2 values, and one number is wanted. Halve it.",
        "You gave None, and one number is wanted. Halve it.",
        "That is right.",
    ]


def test_the_labs_tables_show_what_the_plan_says():
    for language, is_clear in {"eng": True, "hin": True, "arb": False}.items():
        table = strlib.evaluate(["overlap", "satlab"], "sample", language, baseline="satlab").table
        assert table.high[0] > table.low[1]
        assert (table.p[0] < 0.025) == is_clear
